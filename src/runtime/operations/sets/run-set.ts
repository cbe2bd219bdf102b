import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { isNamespace, metaText, objectKey } from "../../../cluster/identity.js";
import { isAbsent } from "../../../cluster/refusals.js";
import type { WriteSettings } from "../../intent/options.js";
import { checkOwnerScope } from "../../intent/owner-references.js";
import type { Turn } from "../../writer/turn.js";
import { apply, type ApplyParts } from "../apply.js";
import type { Parts } from "../parts.js";
import { applyMembers, type Method, type Outcome } from "./apply-members.js";
import { ApplySet } from "./apply-set.js";
import { matchCopies } from "./live-copies.js";
import { readMembers, type Given, type Member } from "./members.js";
import { warnOfTakenMembers } from "./other-sets.js";
import { reporterOf } from "./progress.js";
import { acceptedByKeep, removeMembers, sortOut } from "./pruning.js";
import { recordRef } from "./record.js";
import type { ApplyAllOptions, DeleteSetResult, PruneOptions } from "./types.js";
import { waitUntilReady } from "./wait-until-ready.js";

export type RunParts = ApplyParts & Parts<"reader" | "locator" | "schemas" | "support">;

/** The options of a call on a set, settled. */
export interface SetSettings extends WriteSettings, Omit<ApplyAllOptions, keyof WriteSettings | "wait"> {
  readonly concurrency: number;
  readonly wait: { readonly timeout: number } | undefined;
}

export interface SetResult<Extra> extends DeleteSetResult {
  readonly outcomes: readonly Outcome<Extra>[];
}

/** The course that `applyAll` and `diffAll` share: place the configs, survey the set, apply, wait, prune. */
export async function runSet<Extra>(
  parts: RunParts,
  given: readonly Given[],
  method: Method<Extra>,
  settings: SetSettings,
): Promise<SetResult<Extra>> {
  const { prune } = settings;
  if (prune && !prune.allowEmpty && given.every(({ intent }) => intent.subresource)) {
    const problem = "the set is empty, so every member would be deleted. Set this to allow that, or use deleteSet.";
    throw new InvalidConfigError("prune.allowEmpty", problem);
  }
  const report = reporterOf(settings.onProgress, parts.warn);

  const run = async (recordTurn?: Turn): Promise<SetResult<Extra>> => {
    const members = await readMembers(parts, given, settings);
    await parts.strategy.requireApply(settings.force, settings.signal);
    const copies = matchCopies(parts, members, settings.live ?? []);
    const objects = members.filter(({ intent }) => !intent.subresource);
    const applied = objects.map(({ identity }) => identity);

    const set = prune && recordTurn && (await openSet(parts, recordTurn, prune, members, settings));
    const keys = new Set(members.map(({ key }) => key));
    const left = set?.survey.found.filter(({ ref }) => !keys.has(objectKey(ref))) ?? [];
    const keeping = acceptedByKeep(left, prune ?? {});
    const createdAhead = set ? await widen(parts, set, objects, settings) : [];
    // The survey is fresh, so a member that it lacks has been deleted or has left the set, whatever `live` shows.
    if (set) for (const { key } of objects) copies.delete(key);
    for (const { ref, object } of set?.survey.found ?? []) copies.set(objectKey(ref), object);

    const migrateFrom = set?.formerManagers ?? settings.migrateFrom;
    const partOf = set?.record.id;
    let outcomes = await applyMembers(parts, members, method, {
      ...settings,
      migrateFrom,
      partOf,
      copies,
      createdAhead,
      report,
    });
    const errors = outcomes.flatMap(({ error }) => error ?? []);
    if (settings.wait && !settings.dryRun && errors.length === 0) {
      const waited = await waitUntilReady(parts, outcomes, {
        ...settings.wait,
        signal: settings.signal,
        report,
        surveyed: set !== undefined,
      });
      outcomes = waited.outcomes;
      errors.push(...waited.errors);
    }
    if (!set || errors.length > 0) return { outcomes, pruned: [], kept: [], errors };

    // One object can be served by two groups, so a member may have been applied under another name.
    const uids = new Set(outcomes.map(({ result }) => metaText(result?.object, "uid")));
    const leaving = left.filter(({ object }) => !uids.has(metaText(object, "uid")));
    const inUse = [set.record.ref, ...members.map(({ identity }) => identity)];
    const departures = await sortOut(parts, set, leaving, keeping, inUse, settings);
    const removed = await removeMembers(parts, set, departures, { ...settings, wait: undefined, report });
    if (removed.errors.length === 0 && !settings.dryRun) {
      const leavers = new Set(leaving);
      const stillThere = [...set.survey.found.filter((found) => !leavers.has(found)), ...departures.staying];
      await set.narrow([...applied, ...stillThere.map(({ ref }) => ref)], settings.signal);
    }
    return { outcomes, ...removed };
  };
  // Two runs over one set would each prune what the other has just applied, so a run holds its record's turn.
  return prune ? parts.writer.at(recordRef(prune), settings, run) : run();
}

async function openSet(
  parts: RunParts,
  turn: Turn,
  prune: PruneOptions,
  members: readonly Member[],
  settings: SetSettings,
): Promise<ApplySet> {
  if (members.some(({ key }) => key === turn.key)) {
    throw new InvalidConfigError("prune.applySet", "a Secret of this name is in the set. Choose another name.");
  }
  if (prune.owner) await checkOwnerScope(parts, turn.ref, prune.owner, settings.signal);
  const objects = members.filter(({ intent }) => !intent.subresource);
  const applied = objects.map(({ identity }) => identity);
  const set = await ApplySet.open(parts, turn, prune, applied, settings);
  await warnOfTakenMembers(parts, set.record.id, objects, set.survey, settings);
  return set;
}

/** Records where the members will be. It gives the member that had to be created first, as the record's namespace. */
async function widen(
  parts: RunParts,
  set: ApplySet,
  objects: readonly Member[],
  settings: SetSettings,
): Promise<Member[]> {
  const applied = objects.map(({ identity }) => identity);
  try {
    await set.widen(applied);
    return [];
  } catch (error) {
    const namespace = objects.find(
      ({ identity }) => isNamespace(identity) && identity.name === set.record.ref.namespace,
    );
    if (!isAbsent(error) || !namespace) throw error;
    if (settings.dryRun) return [];
    // It goes without the label until the record exists.
    const { fieldManager, force, migrateFrom, signal } = settings;
    await apply(parts, namespace.intent, { fieldManager, force, migrateFrom, signal });
    await set.widen(applied);
    return [namespace];
  }
}
