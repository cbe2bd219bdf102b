// A kind in `reads` is watched as metadata, of which nothing is kept. Only what a reconcile has read is held, and for as
// long as some owner's last reconcile read it.
import { abortable } from "../../base/abort.js";
import { backoffDelay, type Backoff } from "../../base/clock.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { deepFreeze, type JsonObject } from "../../base/json.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { collectionOf } from "../../cluster/discovery.js";
import type { TypeMeta } from "../../cluster/identity.js";
import { nameSelector, Objects } from "../../cluster/objects.js";
import type { WatchApi } from "../../cluster/watch.js";
import type { Observer, Write } from "../../runtime/writer/observer.js";
import { isSameType, typed, type AnyKind } from "../objects.js";
import type { Cache, Interest } from "./cache.js";
import { HeldResult, type Listed, type Sighting } from "./held-result.js";
import { Query, QueryIndex, type Reader, type Selection } from "./query.js";

const REFRESHING: Backoff = { first: 500, longest: 30_000 };

/** Every kind that some controller has in `reads`. */
export class Reads implements Observer {
  readonly #api: WatchApi;
  readonly #cache: Cache;
  readonly #kinds: KindReads[] = [];

  constructor(api: WatchApi, cache: Cache) {
    this.#api = api;
    this.#cache = cache;
  }

  /** Only before `start`. */
  add(kind: AnyKind): KindReads {
    const reads = this.#of(kind) ?? new KindReads(this.#api, this.#cache, kind);
    if (!this.#kinds.includes(reads)) this.#kinds.push(reads);
    return reads;
  }

  /** Call it before the cache's. */
  async start(): Promise<void> {
    await Promise.all(this.#kinds.map((reads) => reads.start()));
  }

  wrote({ ref, uid, after }: Write): void {
    if (ref.subresource === "scale") return;
    const { apiVersion, kind, name, namespace = "" } = ref;
    this.#of(ref)?.learn(
      after ? "reply" : "gone",
      after ?? { apiVersion, kind, metadata: { name, uid, ...(namespace && { namespace }) } },
    );
  }

  read(before: JsonObject | undefined, after: JsonObject | undefined): void {
    const object = after ?? before;
    if (object) this.#of(typed(object))?.learn(after ? "reply" : "gone", object);
  }

  #of(type: TypeMeta): KindReads | undefined {
    return this.#kinds.find(({ kind }) => isSameType(kind, type));
  }
}

/** Who has read what of one kind. */
export class KindReads {
  readonly kind: AnyKind;
  readonly #api: WatchApi;
  readonly #cache: Cache;
  readonly #queries = new Map<string, Query>();
  readonly #index = new QueryIndex();
  readonly #results = new Map<Query, HeldResult>();
  /** Those whose result may have missed a change. */
  readonly #unsure = new Set<Query>();
  #isRefreshing = false;
  /** The cache holds all of this kind anyway, so it answers and announces. */
  #isCached = false;

  constructor(api: WatchApi, cache: Cache, kind: AnyKind) {
    this.#api = api;
    this.#cache = cache;
    this.kind = kind;
  }

  async start(): Promise<void> {
    const { kind } = this;
    this.#isCached = this.#cache.holdsAllOf(kind);
    if (this.#isCached) return this.#cache.add({ kind, selector: "", onChange: this.#onCachedChange });
    await this.#cache.watches.follow({
      kind,
      options: { onGap: () => this.#results.forEach((result) => result.doubt()) },
      onChange: (object) => this.#tell({ type: "event", object }),
      onDelete: (object) => this.#tell({ type: "gone", object }),
    });
  }

  /** Notes the reader, and gives frozen objects. Undefined if they are to be taken from the cache. */
  async read(reader: () => Reader, selection: Selection, signal: AbortSignal): Promise<ClusterObject[] | undefined> {
    signal.throwIfAborted();
    const { watches } = this.#cache;
    if (!watches.covers(selection.namespace)) {
      const problem = `${this.kind.kind} is in "reads", but this namespace is not watched, so a change there would be missed.`;
      throw new InvalidConfigError("namespace", `${problem} Add it to "namespaces", or use context.applier.`);
    }
    const namespaces = selection.namespace === undefined ? watches.namespacesOf(this.kind) : [selection.namespace];
    const queries = namespaces.toSorted().map((namespace) => this.#queryFor({ ...selection, namespace }));
    for (const query of queries) reader().note(query);
    if (this.#isCached) return undefined;
    const lists = Promise.all(queries.map((query) => this.#resultOf(query).read()));
    return (await abortable(lists, signal)).flat();
  }

  /** From the reply to a request of ours, which stays its caller's. */
  learn(type: "reply" | "gone", object: JsonObject): void {
    if (this.#isCached || this.#index.concernedBy(typed(object)).size === 0) return;
    this.#tell({ type, object: typed(deepFreeze(structuredClone(object))) });
  }

  #tell(sighting: Sighting): void {
    for (const query of this.#index.concernedBy(sighting.object)) this.#results.get(query)?.notice(sighting);
  }

  readonly #onCachedChange: Interest["onChange"] = (before, after, change) => {
    for (const query of this.#index.concernedBy(before, after)) {
      if ([before, after].some((object) => object && query.selects(object))) query.wake(change);
    }
  };

  #queryFor(selection: Selection): Query {
    const { namespace, name, labelSelector, fieldSelector } = selection;
    const id = JSON.stringify([namespace, name, labelSelector, fieldSelector]);
    const known = this.#queries.get(id);
    if (known) return known;
    const query = new Query(selection, () => this.#drop(id, query));
    this.#queries.set(id, query);
    this.#index.add(query);
    return query;
  }

  #drop(id: string, query: Query): void {
    const result = this.#results.get(query);
    this.#queries.delete(id);
    this.#results.delete(query);
    this.#index.remove(query);
    this.#unsure.delete(query);
    for (const key of result?.keys ?? []) this.#index.setHolds(query, key, false);
  }

  #resultOf(query: Query): HeldResult {
    const result =
      this.#results.get(query) ??
      new HeldResult({
        query,
        fetch: () => this.#list(query.selection),
        onListing: (isListing) => this.#index.setListing(query, isListing),
        // A list may still be under way when its last reader leaves.
        onHolds: (key, holds) => this.#index.setHolds(query, key, holds && this.#results.has(query)),
        onUnsure: () => this.#refreshLater(query),
      });
    this.#results.set(query, result);
    return result;
  }

  /** One object is listed too: only a list says as of which version an object is absent. */
  async #list({ namespace, name, labelSelector, fieldSelector }: Selection): Promise<Listed> {
    const { signal } = this.#cache.watches;
    const query = { labelSelector, fieldSelector: name === undefined ? fieldSelector : nameSelector(name), signal };
    const objects: ClusterObject[] = [];
    let version = "0";
    for await (const page of new Objects(this.#api).pages(collectionOf(this.kind["~kind"], namespace), query)) {
      objects.push(...page.items.map((item) => typed(deepFreeze(item))));
      version = page.resourceVersion ?? version;
    }
    return { objects, version };
  }

  #refreshLater(query: Query): void {
    this.#unsure.add(query);
    if (!this.#isRefreshing) void this.#refresh();
  }

  /** One at a time, so that a server which has just come back is not flooded. The watch warns of an outage. */
  async #refresh(): Promise<void> {
    const { signal } = this.#cache.watches;
    this.#isRefreshing = true;
    let failures = 0;
    for (const query of this.#unsure) {
      if (signal.aborted) break;
      this.#unsure.delete(query);
      try {
        // Its last reader may have left.
        await this.#results.get(query)?.refresh();
        failures = 0;
      } catch {
        this.#unsure.add(query);
        await this.#api.pause(backoffDelay(REFRESHING, failures++), signal);
      }
    }
    this.#isRefreshing = false;
  }
}
