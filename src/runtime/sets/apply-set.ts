import { fieldStep } from "../../fieldpath/path.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { readEntries } from "../../merge/managed-fields.js";
import { member, type JsonObject } from "../../base/json.js";
import { controllerOf } from "../apply/controller-guard.js";
import { objectKey, type Connection } from "../connection.js";
import { metaText, type Identity } from "../live-object.js";
import { ownersAt } from "../ownership/owners.js";
import type { WriteOptions } from "../../cluster/objects.js";
import { retryRaces } from "../server/races.js";
import type { Intent } from "../wire/intent.js";
import { ApplySetParent, groupKindOf, PART_OF, uniteScopes, type Scope } from "./apply-set-parent.js";
import { definedBy, isCrd } from "./established.js";
import { inParallel } from "../../base/in-parallel.js";
import { isNamespace, type Member } from "./members.js";
import { survey, type Found } from "./survey.js";
import type { ApplyAllResult, PruneOptions, PrunedObject } from "./types.js";

/**
 * One run over a pruned set. The parent's scope is widened before any member is written, and narrowed only after the
 * last delete, so whenever a run stops, the next one finds every member.
 */
export class ApplySet {
  readonly #connection: Connection;
  readonly #options: WriteOptions;
  readonly #members: readonly Member[];
  readonly #parent: ApplySetParent;
  #searched = uniteScopes();
  #found: Found[] = [];

  constructor(connection: Connection, members: readonly Member[], prune: PruneOptions, options: WriteOptions) {
    for (const field of ["applySet", "namespace"] as const) {
      if (typeof prune[field] !== "string" || !prune[field])
        throw new InvalidConfigError(`prune.${field}`, "required.");
    }
    if (!prune.allowEmpty && members.every(({ intent }) => intent.subresource)) {
      throw new InvalidConfigError(
        "prune.allowEmpty",
        "the set is empty, so every member would be deleted. Set this to allow that.",
      );
    }
    this.#connection = connection;
    this.#options = options;
    this.#members = members;
    this.#parent = new ApplySetParent(connection, prune.applySet, prune.namespace, prune.owner, options);
    if (members.some(({ identity }) => objectKey(identity) === objectKey(this.#parent.ref))) {
      throw new InvalidConfigError("prune.applySet", "a Secret of this name is in the set. Choose another name.");
    }
  }

  /**
   * Finds the present members. It writes nothing. It also looks where the set is about to grow: a place that may not be
   * listed must never be recorded, or every later run would fail there.
   */
  async survey(concurrency: number): Promise<JsonObject[]> {
    const [parent, members, { signal }] = [this.#parent, this.#members, this.#options];
    const scope = (this.#searched = uniteScopes(await parent.read(), this.#scopeOf(this.#applied())));
    this.#found = await survey(this.#connection, { parent, scope, members, concurrency, signal });
    return this.#found.map(({ object }) => object);
  }

  widen(): Promise<void> {
    return this.#parent.update((recorded) => uniteScopes(recorded, this.#scopeOf(this.#applied())));
  }

  /** The member that makes the parent's namespace. */
  get home(): Member | undefined {
    return this.#members.find(({ identity }) => isNamespace(identity) && identity.name === this.#parent.ref.namespace);
  }

  labelled(intent: Intent): Intent {
    if (intent.subresource) return intent;
    const metadata = intent.body.metadata as JsonObject;
    const labels = { ...(metadata.labels as JsonObject | undefined), [PART_OF]: this.#parent.id };
    return { ...intent, body: { ...intent.body, metadata: { ...metadata, labels } } };
  }

  /** Deletes the members that have left. `uids` are those of the applied objects: one object can be served by two groups. */
  async prune(
    uids: ReadonlySet<string | undefined>,
    concurrency: number,
  ): Promise<Pick<ApplyAllResult, "pruned" | "errors">> {
    const keys = new Set(this.#members.map(({ identity }) => objectKey(identity)));
    const left = this.#found.filter(
      ({ ref, object }) => !keys.has(objectKey(ref)) && !uids.has(metaText(object, "uid")),
    );
    const leaving = new Set(left.filter((found) => !this.#isNeeded(found) && !this.#hasCopiedLabel(found)));
    const pruned: PrunedObject[] = [];
    const errors: Error[] = [];
    // Namespaces and CRDs take their content with them, so they go last.
    for (const containers of [false, true]) {
      const stage = [...leaving].filter(({ ref }) => (isNamespace(ref) || isCrd(ref)) === containers);
      await inParallel(stage, concurrency, async (found) => {
        try {
          const { plural, ...identity } = found.ref;
          if (await this.#delete(found)) pruned.push(identity);
        } catch (error) {
          this.#options.signal?.throwIfAborted();
          errors.push(error as Error);
        }
      });
    }
    if (errors.length === 0) await this.#narrow(this.#found.filter((found) => !leaving.has(found)));
    return { pruned: pruned.sort((a, b) => (objectKey(a) < objectKey(b) ? -1 : 1)), errors };
  }

  /** Deleting a namespace or a CRD that the set still uses would delete those members too. */
  #isNeeded({ ref, object }: Found): boolean {
    const identities = [this.#parent.ref, ...this.#members.map(({ identity }) => identity)];
    if (isNamespace(ref)) return identities.some(({ namespace }) => namespace === ref.name);
    if (!isCrd(ref)) return false;
    const { kind, group } = definedBy(object);
    return identities.some((identity) => groupKindOf(identity) === `${kind}.${group}`);
  }

  /** Many controllers copy an object's labels to its children. Those were never in the set. */
  #hasCopiedLabel({ object }: Found): boolean {
    if (!controllerOf(object)) return false;
    const ours = [this.#options.fieldManager, ...this.#connection.settings.migrateFrom];
    const owners = ownersAt(readEntries(object), ["metadata", "labels", PART_OF].map(fieldStep));
    return owners.length > 0 && !owners.some(({ manager }) => ours.includes(manager));
  }

  /** Deletes the object only as it was seen, so neither a namesake nor one that has since left the set is hit. */
  #delete({ ref, object }: Found): Promise<boolean> {
    const connection = this.#connection;
    const { dryRun, signal } = this.#options;
    const uid = metaText(object, "uid");
    const attempt = async (first: boolean): Promise<boolean> => {
      const stored = first ? object : await connection.objects.get(ref, signal);
      const stillOurs =
        metaText(stored, "uid") === uid && member(member(stored?.metadata, "labels"), PART_OF) === this.#parent.id;
      if (!stillOurs || metaText(stored, "deletionTimestamp") !== undefined) return false;
      return connection.delete(ref, { uid, resourceVersion: metaText(stored, "resourceVersion"), dryRun, signal });
    };
    return connection.queue.run(objectKey(ref), () => retryRaces(signal, attempt));
  }

  /** What another run has recorded since our survey stays, as we have not looked there. */
  #narrow(staying: readonly Found[]): Promise<void> {
    const needed = this.#scopeOf([...this.#applied(), ...staying.map(({ ref }) => ref)]);
    return this.#parent.update((recorded) => {
      const unseen = (field: keyof Scope): string[] =>
        recorded[field].filter((it) => !this.#searched[field].includes(it));
      return uniteScopes(needed, { groupKinds: unseen("groupKinds"), namespaces: unseen("namespaces") });
    });
  }

  #applied(): Identity[] {
    return this.#members.filter(({ intent }) => !intent.subresource).map(({ identity }) => identity);
  }

  #scopeOf(identities: readonly Identity[]): Scope {
    const namespaces = identities.flatMap(({ namespace }) =>
      namespace && namespace !== this.#parent.ref.namespace ? [namespace] : [],
    );
    return uniteScopes({ groupKinds: identities.map(groupKindOf), namespaces });
  }
}
