import { deepFreeze } from "../../base/json.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { collectionOf } from "../../cluster/discovery.js";
import { groupKindOf, type Identity, type TypeMeta } from "../../cluster/identity.js";
import type { ListOptions } from "../../runtime/applier.js";
import type { CallOptions } from "../../runtime/intent/options.js";
import type { Cache } from "../cache/cache.js";
import type { Selection } from "../cache/query.js";
import type { KindReads } from "../cache/reads.js";
import { placeOf } from "../children/marks.js";
import { isSameType, typed, type AnyKind } from "../objects.js";
import type { ObjectName } from "../types.js";
import type { Reconcile } from "./reconcile.js";

/** What `context.get` and `context.list` do, for one reconcile: they ask `reads`, then the cache, then the server. */
export class Lookups {
  readonly #run: Reconcile;
  readonly #cache: Cache;
  readonly #reads: readonly KindReads[];

  constructor(run: Reconcile, cache: Cache, reads: readonly KindReads[]) {
    this.#run = run;
    this.#cache = cache;
    this.#reads = reads;
  }

  async get(kind: AnyKind, { name, namespace }: ObjectName, options: CallOptions): Promise<ClusterObject | undefined> {
    const { core, activity } = this.#run;
    const { signal } = core.settings(options);
    const ref = await core.parts.discovery.locate(
      { apiVersion: kind.apiVersion, kind: kind.kind, name, namespace },
      kind["~kind"],
      signal,
    );
    activity.seen.add(placeOf(kind, ref));
    if (this.#cache.watches.isMissing(kind)) return undefined;
    const known = await this.known(ref, signal);
    const object = known === undefined ? deepFreeze(await core.parts.reader.get(ref, signal)) : (known ?? undefined);
    return object as ClusterObject | undefined;
  }

  /** An object that is watched: `null` if it is absent, and undefined if only the server can tell. */
  async known(identity: Identity, signal: AbortSignal | undefined): Promise<ClusterObject | null | undefined> {
    const held = await this.#read(identity, { name: identity.name, namespace: identity.namespace }, signal);
    return held ? (held[0] ?? null) : this.#cache.lookUp(identity, identity);
  }

  isTracked({ namespace, ...type }: Identity): boolean {
    return this.#cache.watches.covers(namespace) && this.#reads.some(({ kind }) => isSameType(kind, type));
  }

  async list(kind: AnyKind, namespace: string | undefined, options: ListOptions): Promise<ClusterObject[]> {
    const { core, activity, log } = this.#run;
    const settings = core.settings(options);
    const { labelSelector, fieldSelector, signal } = settings;
    const namespaces = namespace === undefined ? this.#cache.watches.namespacesOf(kind) : [namespace];
    const collections = namespaces.map((each) => collectionOf(kind["~kind"], each));
    activity.seen.add(groupKindOf(kind));
    if (this.#cache.watches.isMissing(kind)) return [];
    let objects = await this.#read(kind, { namespace, labelSelector, fieldSelector }, signal);
    if (!fieldSelector) objects ??= this.#cache.list(kind, namespace, labelSelector);
    if (!objects) {
      objects = [];
      for (const collection of collections) {
        for await (const object of core.parts.reader.list(collection, settings))
          objects.push(deepFreeze(typed(object)));
      }
    }
    for (const object of objects) log.saw(object);
    return objects;
  }

  #read(
    type: TypeMeta,
    selection: Selection,
    signal = this.#run.signal,
  ): Promise<ClusterObject[] | undefined> | undefined {
    return this.#reads.find(({ kind }) => isSameType(kind, type))?.read(this.#run.reader, selection, signal);
  }
}
