import { inParallel } from "../../../base/in-parallel.js";
import type { JsonObject } from "../../../base/json.js";
import {
  describeObject,
  groupKindOf,
  isNamespace,
  metaText,
  objectKey,
  type Identity,
} from "../../../cluster/identity.js";
import type { Collection } from "../../../cluster/objects.js";
import { readEntries } from "../../../merge/managed-fields.js";
import type { UnstructuredObject } from "../../helpers/unstructured.js";
import { identityOf } from "../../intent/live-object.js";
import type { WriteSettings } from "../../intent/options.js";
import { ownerReferencesOf } from "../../intent/owner-references.js";
import { isRace, retryRaces } from "../../writer/races.js";
import { isAbsent } from "../../../cluster/refusals.js";
import type { Turn } from "../../writer/turn.js";
import type { Parts } from "../parts.js";
import { waitForAll } from "../wait.js";
import type { ApplySet } from "./apply-set.js";
import { findWithin } from "./contents.js";
import { definedBy } from "./crds.js";
import { verdictOf } from "./members.js";
import { inStages, isContainer } from "./order.js";
import { otherSetWithin } from "./other-sets.js";
import type { Report } from "./progress.js";
import { ID, PART_OF } from "./record.js";
import type { Found, Pace } from "./survey.js";
import type { DeleteSetResult, PrunedObject, PruneOptions } from "./types.js";

export type PruneParts = Parts<"api" | "reader" | "writer" | "warn">;

/** What becomes of the objects that have the set's label but no config. */
export interface Departures {
  readonly toDelete: readonly Found[];
  /** They lose the label, and their references to owners that are deleted. */
  readonly toKeep: readonly Found[];
  /** They cannot go yet, so they stay on record. */
  readonly staying: readonly Found[];
}

/** The user's `keep`, and the members that it has accepted. */
export interface Keeping extends Pick<PruneOptions, "keep"> {
  readonly accepted: ReadonlySet<Found>;
}

/** Asks the user's `keep` about the members that are leaving. It comes before any write, since it may throw. */
export function acceptedByKeep(leaving: readonly Found[], { keep }: Pick<PruneOptions, "keep">): Keeping {
  return { keep, accepted: new Set(leaving.filter(({ object }) => isKept(object, keep))) };
}

function isKept(object: JsonObject, keep: Keeping["keep"]): boolean {
  return verdictOf("prune.keep", keep?.(object as UnstructuredObject));
}

/** Decides, and writes nothing. `remaining` are the objects that the set still has. */
export async function sortOut(
  parts: PruneParts,
  set: ApplySet,
  leaving: readonly Found[],
  { keep, accepted }: Keeping,
  remaining: readonly Identity[],
  pace: Pace,
): Promise<Departures> {
  const ours = leaving.filter(({ object }) => set.hasApplied(object));
  const doubtful = leaving.filter(({ object }) => set.hasApplied(object) === undefined);
  for (const { ref } of doubtful) {
    parts.warn(
      `${describeObject(ref)} has the set's label, but no managedFields to show who wrote it, so it is not pruned.`,
    );
  }
  const kept = ours.filter((found) => accepted.has(found)).map(({ ref }) => ref);
  const inUse = [...remaining, ...doubtful.map(({ ref }) => ref)];
  const [toDelete, toKeep, staying]: [Found[], Found[], Found[]] = [[], [], doubtful];
  for (const found of ours) {
    if (accepted.has(found) || holdsAny(found, kept)) toKeep.push(found);
    else if (holdsAny(found, inUse) || (await isHeldByOtherSet(parts, set, found, pace))) staying.push(found);
    else if (await holdsFormerMember(parts, set, found, keep, pace)) toKeep.push(found);
    else toDelete.push(found);
  }
  return { toDelete, toKeep, staying };
}

/** Whether deleting a Namespace or a CRD would delete one of these objects too. */
function holdsAny({ ref, object }: Found, objects: readonly Identity[]): boolean {
  if (!isContainer(ref)) return false;
  if (isNamespace(ref)) return objects.some(({ namespace }) => namespace === ref.name);
  const { groupKind } = definedBy(object);
  return objects.some((identity) => groupKindOf(identity) === groupKind);
}

async function isHeldByOtherSet(parts: PruneParts, set: ApplySet, found: Found, pace: Pace): Promise<boolean> {
  const held = isContainer(found.ref) ? await otherSetWithin(parts, set.record.id, found, pace) : undefined;
  if (!held) return false;
  const content = describeObject(identityOf(held));
  parts.warn(`${describeObject(found.ref)} is not deleted, since ${content}, of another set, would go with it.`);
  return true;
}

/** What an earlier run kept has no label. It is known by our manager's entry, and by `keep` accepting it again. */
async function holdsFormerMember(
  parts: PruneParts,
  set: ApplySet,
  found: Found,
  keep: Keeping["keep"],
  pace: Pace,
): Promise<boolean> {
  if (!keep || !isContainer(found.ref)) return false;
  const accepts = async (item: JsonObject, { plural }: Collection): Promise<boolean> => {
    if (!readEntries(item).some(({ manager }) => set.isOurs(manager))) return false;
    const object = await parts.reader.get({ ...identityOf(item), plural }, pace.signal);
    return object !== undefined && isKept(object, keep);
  };
  const labelSelectors = (): string[] => [`!${PART_OF},!${ID}`];
  return (await findWithin(parts, found, { labelSelectors, accepts }, pace)) !== undefined;
}

export interface Removal extends WriteSettings, Pace {
  readonly report: Report;
  /** Each stage must be gone before the next is deleted, and all within this time. */
  readonly wait?: { readonly timeout: number } | undefined;
}

/** Lets the kept objects go, then deletes the others in the reverse of the order of applying. */
export async function removeMembers(
  { api, writer }: PruneParts,
  set: ApplySet,
  { toDelete, toKeep }: Departures,
  removal: Removal,
): Promise<DeleteSetResult> {
  const { concurrency, signal, report, dryRun, wait } = removal;
  const giveUpAt = performance.now() + (wait?.timeout ?? 0);
  const done = { pruned: [] as PrunedObject[], kept: [] as PrunedObject[] };
  const errors: Error[] = [];
  const fail = (ref: Identity, error: Error): void => {
    errors.push(error);
    report("failed", ref, error);
  };
  const doomed = new Set(toDelete.map(({ object }) => metaText(object, "uid")));
  const letGo = (turn: Turn, stored: JsonObject): Promise<boolean> => detach(turn, stored, doomed);
  const remove =
    (type: "pruned" | "kept") =>
    async ({ ref, object }: Found) => {
      try {
        const write = type === "pruned" ? deleteAsSeen : letGo;
        if (!(await writer.at(ref, removal, (turn) => whileMember(turn, set, object, write)))) return;
        const { plural, ...identity } = ref;
        done[type].push(identity);
        report(type, ref);
      } catch (error) {
        signal?.throwIfAborted();
        fail(ref, error as Error);
      }
    };

  // Containers lose the label first, so that a crash in between cannot leave one to be pruned with what was kept in it.
  for (const stage of inStages(toKeep, ({ ref }) => ref)) {
    if (errors.length === 0) await inParallel(stage, concurrency, remove("kept"));
  }
  for (const stage of inStages(toDelete, ({ ref }) => ref).reverse()) {
    if (errors.length > 0 && (wait || stage.some(({ ref }) => isContainer(ref)))) break;
    // Deleting the record's own namespace takes the record, so that must be the very last.
    const holdsRecord = (found: Found): boolean => holdsAny(found, [set.record.ref]);
    await inParallel(
      stage.filter((found) => !holdsRecord(found)),
      concurrency,
      remove("pruned"),
    );
    if (errors.length === 0) await inParallel(stage.filter(holdsRecord), 1, remove("pruned"));
    if (!wait || dryRun || errors.length > 0) continue;
    const targets = stage.map(({ ref, object }) => ({ ref, until: "deleted" as const, uid: metaText(object, "uid") }));
    const timeout = Math.max(giveUpAt - performance.now(), 1);
    const labelSelector = `${PART_OF}=${set.record.id}`;
    for (const [{ ref }, error] of await waitForAll(api, targets, { timeout, signal, labelSelector })) fail(ref, error);
  }
  const byKey = (a: Identity, b: Identity): number => (objectKey(a) < objectKey(b) ? -1 : 1);
  return { pruned: done.pruned.sort(byKey), kept: done.kept.sort(byKey), errors };
}

/** Writes only to the object as it was seen, so neither a namesake nor one that has since left the set is hit. */
function whileMember(
  turn: Turn,
  set: ApplySet,
  seen: JsonObject,
  write: (turn: Turn, stored: JsonObject) => Promise<boolean>,
): Promise<boolean> {
  const attempt = async (first: boolean): Promise<boolean> => {
    const stored = first ? turn.saw(seen) : await turn.read();
    const isMember = stored && metaText(stored, "uid") === metaText(seen, "uid") && set.hasApplied(stored);
    return isMember && !metaText(stored, "deletionTimestamp") ? write(turn, stored) : false;
  };
  return retryRaces(turn.signal, attempt, (error) => isRace(error) || isAbsent(error));
}

function deleteAsSeen(turn: Turn, stored: JsonObject): Promise<boolean> {
  return turn.delete({ uid: metaText(stored, "uid"), resourceVersion: metaText(stored, "resourceVersion") });
}

/** The garbage collector would delete a kept object after its owner. */
async function detach(turn: Turn, stored: JsonObject, doomed: ReadonlySet<string | undefined>): Promise<boolean> {
  const resourceVersion = metaText(stored, "resourceVersion") ?? "";
  const owners = ownerReferencesOf(stored);
  const ownerReferences = owners.filter(({ uid }) => !doomed.has(uid));
  const orphaned = ownerReferences.length < owners.length && { ownerReferences };
  await turn.mergePatch({ metadata: { resourceVersion, labels: { [PART_OF]: null }, ...orphaned } });
  return true;
}
