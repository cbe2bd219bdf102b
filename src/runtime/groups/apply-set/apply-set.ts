import { withDeadline } from "../../../base/clock.js";
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { canonicalJson, type JsonObject } from "../../../base/json.js";
import {
  annotationOf,
  describeObject,
  isNamespace,
  labelOf,
  metaText,
  objectKey,
  type Identity,
} from "../../../cluster/identity.js";
import type { ObjectRef } from "../../../cluster/objects.js";
import { isAbsent } from "../../../cluster/refusals.js";
import { encodeFieldsV1 } from "../../../fieldpath/fields-v1.js";
import { fieldsOf } from "../../../merge/fields-of.js";
import { nameDigest, sideManager } from "../../intent/field-manager.js";
import { withPreconditions } from "../../intent/intent.js";
import { checkOwnerScope } from "../../intent/owner-references.js";
import { apply } from "../../operations/apply.js";
import { waitForOne } from "../../operations/wait.js";
import { CREATE_ONLY } from "../../ownership/deletion.js";
import { preconditionsOf } from "../../writer/guard.js";
import type { Observer, Write } from "../../writer/observer.js";
import type { Turn } from "../../writer/turn.js";
import { claimFor } from "../claim.js";
import type { Found, Group, GroupParts, GroupSettings, Member, Membership, Standing, Survey } from "../group.js";
import { ADOPTED, managersOfAnnotation, managersOfLabel, PART_OF } from "../marks.js";
import type { PruneOptions } from "../types.js";
import { Lock, untilUnlocked } from "./lock.js";
import { SetRecord, uniteScopes, type Scope } from "./record.js";
import { listMembers, mayHaveCrd, ofOtherSet, refuseOtherSetsMembers, type Listing } from "./survey.js";

/** The names under which kubectl applies, on the server and on the client. */
const KUBECTL = ["kubectl", "kubectl-client-side-apply"];

/**
 * On a member: `owned`, or `shared` and a digest of the fields that the set last applied. It is written by the same
 * request as the object, so no crash can make our own look foreign. It is stored, so it must never change.
 */
const MEMBERSHIP = "gen-applyconfig/set-member";

/** Timestamps have whole seconds, and come from several servers. */
const CLEARLY_OLDER = 2000;
/** How long a run that has failed tries to unlock its record. */
export const LAST_WRITE = 5000;

/**
 * A set as one run finds it. The record's scope is widened before any member is written, and narrowed only after the
 * last delete, so whenever a run stops, the next one finds every member.
 */
export class ApplySet implements Group, Observer {
  readonly parent: ObjectRef;
  readonly label: readonly [string, string];
  readonly markKeys = [PART_OF, MEMBERSHIP, CREATE_ONLY];
  readonly record: SetRecord;
  /** Each write through these waits for the lock. */
  readonly parts: GroupParts;
  /** When adopting, kubectl is among the former managers. The signal aborts if the lock cannot be had. */
  readonly settings: GroupSettings;
  readonly #unlocked: GroupParts;
  readonly #prune: PruneOptions;
  readonly #ownManagers: readonly string[];
  readonly #lock: Lock;
  readonly #aborting = new AbortController();
  #listing: Listing | undefined;
  #applied: readonly Identity[] = [];
  #scope: Scope = uniteScopes();
  /** As they were before this run. */
  #recordedKinds: readonly string[] = [];
  #finished = false;

  /** `turn` is the record's. */
  constructor(parts: GroupParts, turn: Turn, prune: PruneOptions, settings: GroupSettings) {
    const { keep, deleteData, adopt } = prune;
    this.record = new SetRecord(turn, prune);
    this.parent = turn.ref;
    this.label = [PART_OF, this.record.id];
    this.parts = { ...parts, writer: parts.writer.observedBy(this) };
    const signal = AbortSignal.any([this.#aborting.signal, ...(turn.signal ? [turn.signal] : [])]);
    const migrateFrom = [...turn.formerManagers, ...(adopt ? KUBECTL : [])];
    this.settings = { ...settings, keep, deleteData, migrateFrom, signal };
    this.#unlocked = parts;
    this.#prune = prune;
    this.#ownManagers = [turn.manager, sideManager(turn.manager, "repair"), ...turn.formerManagers];
    this.#lock = new Lock(parts.api.clock, (count) => this.record.write({ scope: this.#scope, state: String(count) }));
  }

  /** kubectl's label makes a member only in a set that is still kubectl's: later it is on someone's copy. */
  get managers(): readonly string[] {
    return this.record.isKubectls ? [...this.#ownManagers, ...KUBECTL] : this.#ownManagers;
  }

  get parentObject(): JsonObject | undefined {
    return this.record.stored;
  }

  get hasWritten(): boolean {
    return this.#lock.wasTaken;
  }

  /** It also looks where the set is about to grow: a place that may not be listed must never be recorded. */
  async survey(members: readonly Member[]): Promise<Survey> {
    const { record, parts, settings, parent } = this;
    const { owner, adopt } = this.#prune;
    const keys = new Set(members.map(({ key }) => key));
    if (keys.has(objectKey(parent))) {
      throw new InvalidConfigError("prune.applySet", "a Secret of this name is in the set. Choose another name.");
    }
    if (owner) await checkOwnerScope(parts, parent, owner, settings.signal);
    await record.read();
    if (record.isKubectls) await parts.strategy.require("prune.adopt", settings.signal);
    if (!settings.dryRun) await untilUnlocked(parts, record, settings.signal);
    record.begin();
    this.#applied = members.filter(({ intent }) => !intent.subresource).map(({ identity }) => identity);
    this.#recordedKinds = record.scope.groupKinds;
    this.#scope = uniteScopes(this.#scope, record.scope, record.scopeOf(this.#applied));
    const listing = await listMembers(parts, record, this.#scope, this.#applied, settings);
    if (!this.#mayTakeRecord(listing)) record.refuseOtherManager();
    record.takeOver();
    const copies = new Map(listing.found.map(({ ref, object }) => [objectKey(ref), object]));
    if (await this.#outwaitedHome(members, listing)) return this.survey(members);
    const isNew = (identity: Identity): boolean => labelOf(copies.get(objectKey(identity)), PART_OF) !== record.id;
    if (!adopt) await refuseOtherSetsMembers(parts, record.id, this.#applied.filter(isNew), listing, settings);
    this.#takeStock(listing);
    // A member of which only a status or a scale is applied stays, so it must stay on record.
    const partly = members.filter(({ intent, key }) => intent.subresource && copies.has(key));
    this.#applied = [...this.#applied, ...partly.map(({ identity }) => identity)];
    const leaving = listing.found.filter(({ ref }) => !keys.has(objectKey(ref)));
    return { leaving, copyOf: ({ key }) => copies.get(key) ?? null, isFresh: true };
  }

  /** Controllers and people copy labels, so only the label's owner tells. */
  isMember(object: JsonObject): boolean | undefined {
    const label = labelOf(object, PART_OF);
    if (label === "") return this.#isUnmarkedMember(object);
    if (label !== this.record.id) return false;
    const managers = managersOfLabel(object, PART_OF);
    if (managers.length > 0) return managers.some((manager) => this.managers.includes(manager));
    return this.parts.strategy.showsApplyBy(object, this.settings.fieldManager) || undefined;
  }

  standingOf(object: JsonObject): Standing {
    const mark = annotationOf(object, MEMBERSHIP);
    const listed = mark ? undefined : this.record.inventory.get(object);
    const createOnly = annotationOf(object, CREATE_ONLY) !== "" || listed?.createOnly === true;
    return { shared: mark ? mark !== "owned" : (listed?.shared ?? this.#isOlderThanSet(object)), createOnly };
  }

  claim({ identity, intent, createOnly }: Member, stored: JsonObject | undefined): Promise<Membership> {
    const { id } = this.record;
    const { adopt = false } = this.#prune;
    const label = labelOf(stored, PART_OF);
    if (!adopt && label !== "" && label !== id) throw ofOtherSet(identity);
    const isMember = stored !== undefined && this.isMember(stored) !== false;
    const wasShared = stored !== undefined && (!isMember || this.standingOf(stored).shared);
    const shared = wasShared && !adopt;
    const mark = annotationOf(stored, MEMBERSHIP);
    // What an earlier release applied has only the label, and is not written just to gain the other mark.
    const staysUnmarked = isMember && label === id && mark === "" && shared === wasShared;
    const fields = (): string => nameDigest(canonicalJson(encodeFieldsV1(fieldsOf(intent.schema, intent.body))));
    const wanted = !shared ? "owned" : createOnly ? "shared" : `shared ${fields()}`;
    return Promise.resolve({
      marks: { labels: { [PART_OF]: id }, annotations: staysUnmarked ? {} : { [MEMBERSHIP]: wanted } },
      shared,
      // Fields that it has not applied before may hold another's values.
      force:
        adopt ||
        (shared && !staysUnmarked && (!isMember || mark !== wanted) ? this.settings.forceIsExplicit : undefined),
      versionedTries: isMember ? 0 : Infinity,
      prepare: wasShared && adopt ? markAdopted : undefined,
    });
  }

  /** Records where the members will be. If the record's own namespace is a member, that may have to be created first. */
  async beforeApplying(members: readonly Member[]): Promise<Member[]> {
    if (!this.record.differsFrom({ scope: this.#scope })) return [];
    try {
      await this.#lock.hold();
      return [];
    } catch (error) {
      const namespace = members.find(({ identity }) => this.#isHome(identity));
      if (!isAbsent(error) || !namespace) throw error;
      if (this.settings.dryRun) return [];
      const settings = { ...this.settings, createOnly: false, recreate: false, live: null };
      await apply(this.#unlocked, namespace.intent, { ...settings, claim: claimFor(this.#unlocked, this, namespace) });
      await this.#lock.hold();
      return [namespace];
    }
  }

  willWrite(): Promise<void> {
    return this.#lock.hold().catch((error: unknown) => {
      this.#aborting.abort(error);
      throw error;
    });
  }

  wrote({ verb, ref, uid, after }: Write): void {
    if (verb === "delete") this.record.inventory.remove(uid);
    else if (!ref.subresource) this.read(undefined, after);
  }

  read(_before: JsonObject | undefined, object: JsonObject | undefined): void {
    if (!object || metaText(object, "deletionTimestamp") || !this.isMember(object)) return;
    this.record.inventory.put(object, this.standingOf(object));
  }

  /** After a crash, what the inventory lists and has no marks would pass for a member that was plainly applied. */
  async beforeReleasing(leaving: readonly Found[]): Promise<void> {
    const marked = leaving.filter(({ object }) => labelOf(object, PART_OF));
    for (const found of marked) this.released(found);
    if (marked.length > 0) await this.#lock.renewNow();
  }

  released({ object }: Found): void {
    this.record.inventory.remove(metaText(object, "uid"));
  }

  /** Narrows the scope to the members, and to what could not be searched. */
  async afterPruning(staying: readonly Found[]): Promise<void> {
    const unserved = await this.unsearchedKinds();
    const forbidden = [...(this.#listing?.forbidden ?? [])];
    const hidden = this.record.inventory.all.filter(({ namespace }) => forbidden.includes(namespace));
    this.#scope = uniteScopes(
      this.record.scopeOf([...this.#applied, ...staying.map(({ ref }) => ref)]),
      { groupKinds: unserved, namespaces: unserved.length > 0 ? this.#scope.namespaces : [] },
      { groupKinds: hidden.map(({ groupKind }) => groupKind), namespaces: hidden.map(({ namespace }) => namespace) },
    );
    this.#finished = true;
  }

  /** The recorded kinds that no version serves now, but which may have members when one does again. */
  async unsearchedKinds(): Promise<string[]> {
    const unserved = this.#recordedKinds.filter((groupKind) => !this.#listing?.resources.has(groupKind));
    const defined = await Promise.all(
      unserved.map((kind) => mayHaveCrd(this.parts.reader, kind, this.settings.signal)),
    );
    return unserved.filter((_, index) => defined[index]);
  }

  async deleteRecord(): Promise<void> {
    await this.#lock.stopRenewing();
    await this.record.delete();
  }

  /** Stores the inventory, and unlocks the record. After a failure that is only tried, since the next run can do without. */
  async close(): Promise<void> {
    await this.#lock.stopRenewing();
    if (this.settings.dryRun || !this.record.stored) return;
    const state = { scope: this.#scope, state: "done", finished: this.#finished };
    if (this.#finished && (this.hasWritten || this.record.differsFrom(state))) await this.record.write(state);
    if (this.#finished || !this.hasWritten) return;
    const write = (signal: AbortSignal): Promise<void> => this.record.write(state, signal);
    await withDeadline(this.parts.api.clock, LAST_WRITE, undefined, write).catch(() => undefined);
  }

  /** No record can be made in a namespace that is being deleted, and none lasts there. True if it was waited for. */
  async #outwaitedHome(members: readonly Member[], { found }: Listing): Promise<boolean> {
    const { wait, signal } = this.settings;
    const home = found.find(({ ref }) => this.#isHome(ref));
    if (!wait || !home || !metaText(home.object, "deletionTimestamp")) return false;
    if (!members.some(({ identity }) => this.#isHome(identity))) return false;
    const target = { ref: home.ref, until: "deleted" as const, uid: metaText(home.object, "uid") };
    await waitForOne(this.parts.api, target, { ...wait, signal });
    return true;
  }

  /** Whether it is the record's own namespace. */
  #isHome(identity: Identity): boolean {
    return isNamespace(identity) && identity.name === this.parent.namespace;
  }

  /** Brings the inventory in line with what was found, wherever that could be searched. */
  #takeStock(listing: Listing): void {
    const { found, resources, forbidden } = (this.#listing = listing);
    const { inventory } = this.record;
    const present = found.filter(({ object }) => !metaText(object, "deletionTimestamp") && this.isMember(object));
    const uids = new Set(present.map(({ object }) => metaText(object, "uid")));
    for (const { groupKind, namespace, uid } of inventory.all) {
      const wasSearched = resources.has(groupKind) || !this.#scope.groupKinds.includes(groupKind);
      if (wasSearched && !forbidden.has(namespace) && !uids.has(uid)) inventory.remove(uid);
    }
    for (const { object } of present) inventory.put(object, this.standingOf(object));
    for (const namespace of forbidden) {
      const problem = `The namespace ${namespace}, where ${describeObject(this.parent)} has had members, may not be listed.`;
      this.parts.warn(`${problem} Unless it has been deleted, they are left there.`);
    }
  }

  /** A plain apply removes both of the set's marks. Whoever removes only the label means to take the object out. */
  #isUnmarkedMember(object: JsonObject): boolean {
    if (this.record.inventory.get(object)?.adopted !== annotationOf(object, ADOPTED)) return false;
    if (!annotationOf(object, MEMBERSHIP)) return true;
    // The set from which it was adopted may still own the annotation.
    const managers = managersOfAnnotation(object, MEMBERSHIP);
    return managers.length > 0 && !managers.some((manager) => this.managers.includes(manager));
  }

  /** Earlier releases did not say which members they had created. The record is made before any member is. */
  #isOlderThanSet(object: JsonObject): boolean {
    const createdAt = (each: JsonObject | undefined): number => Date.parse(metaText(each, "creationTimestamp") ?? "");
    return !this.record.stored || createdAt(this.record.stored) - createdAt(object) >= CLEARLY_OLDER;
  }

  /** A record that another manager made is ours if that is a former name, or if the set has gone on under ours. */
  #mayTakeRecord({ found }: Listing): boolean {
    const { otherManagers, isKubectls, run } = this.record;
    if (isKubectls || otherManagers.every((manager) => this.settings.migrateFrom.includes(manager))) return true;
    const labellers = found.map(({ object }) => managersOfLabel(object, PART_OF));
    const isAmong = (managers: readonly string[]) => (own: string[]) =>
      own.some((manager) => managers.includes(manager));
    // The first release let a new manager apply a set, and both then own the label.
    return labellers.some(isAmong(this.managers)) && (run === "" || !labellers.some(isAmong(otherManagers)));
  }
}

/** Another set's inventory may list the object. That set must not take it for its own again, should it lose our marks. */
async function markAdopted(turn: Turn, stored: JsonObject): Promise<JsonObject> {
  const metadata = { annotations: { [ADOPTED]: turn.environment.random.uuid() } };
  return (await turn.mergePatch(withPreconditions({ metadata }, preconditionsOf(stored)))).object;
}
