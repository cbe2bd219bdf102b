import { abortable } from "../../../base/abort.js";
import { withDeadline } from "../../../base/clock.js";
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { describeObject } from "../../../cluster/identity.js";
import { ApiError } from "../../../http/api-error.js";
import { ApplyAllError } from "../apply-all-error.js";
import { askAbout } from "../departure.js";
import type { Given, Group, GroupParts, GroupSettings } from "../group.js";
import { prune } from "../prune.js";
import type { ApplyAllOptions, ApplyAllResult, DeleteSetResult, PruneOptions } from "../types.js";
import { ApplySet, LAST_WRITE } from "./apply-set.js";
import { OvertakenError, recordRef } from "./record.js";

export type SetSettings = GroupSettings & Pick<ApplyAllOptions, "prune">;

type Call<Result> = (
  parts: GroupParts,
  set: Group | undefined,
  given: readonly Given[],
  settings: GroupSettings,
) => Promise<Result>;

/** Runs `applyAll` or `diffAll`, on the set that `prune` names if there is one. */
export function onSet<Result>(
  parts: GroupParts,
  given: readonly Given[],
  settings: SetSettings,
  call: Call<Result>,
): Promise<Result> {
  const { prune } = settings;
  if (!prune) return call(parts, undefined, given, settings);
  if (!prune.allowEmpty && given.every(({ intent }) => intent.subresource)) {
    const problem = "the set is empty, so every member would be deleted. Set this to allow that, or use deleteSet.";
    throw new InvalidConfigError("prune.allowEmpty", problem);
  }
  return withSet(parts, prune, settings, (set) => call(set.parts, set, given, set.settings));
}

/** Deletes a set's members, and its record only once none is left, so that running it again finishes the job. */
export async function deleteSet(
  parts: GroupParts,
  options: PruneOptions,
  settings: GroupSettings,
): Promise<DeleteSetResult> {
  const result = await withSet(parts, options, settings, async (set) => {
    const { leaving } = await set.survey([]);
    if (!set.record.stored) return { pruned: [], kept: [], errors: [] };
    const unsearched = await set.unsearchedKinds();
    if (unsearched.length > 0) {
      const problem = `${describeObject(set.parent)} records ${unsearched.join(", ")}, of which no version is served`;
      const message = `${problem}, so those members cannot be found. Nothing was deleted.`;
      throw new ApiError(message, { status: 404, reason: "NotFound" });
    }
    const { staying, ...done } = await prune(set.parts, set, askAbout(leaving, set.settings), undefined, set.settings);
    if (done.errors.length === 0) await (staying.length === 0 ? set.deleteRecord() : set.afterPruning(staying));
    return done;
  });
  if (result.errors.length === 0) return result;
  const noConfigs = { results: { value: [] }, waiting: { value: [] }, get: { value: () => undefined } };
  throw new ApplyAllError("deleteSet", Object.defineProperties(result, noConfigs) as ApplyAllResult);
}

/** Within one process, the record's turn keeps runs apart. Between processes, its lock does. */
function withSet<Result>(
  parts: GroupParts,
  prune: PruneOptions,
  settings: GroupSettings,
  task: (set: ApplySet) => Promise<Result>,
): Promise<Result> {
  let latest: { readonly set: ApplySet; readonly run: Promise<Result> } | undefined;
  const ended = parts.writer.at(recordRef(prune), settings, async (turn) => {
    for (;;) {
      const set = new ApplySet(parts, turn, prune, settings);
      try {
        latest = { set, run: task(set).finally(() => set.close()) };
        return await latest.run;
      } catch (error) {
        // What it had found is out of date, but it has done nothing yet, so it can start again.
        if (!(error instanceof OvertakenError) || set.hasWritten) throw error;
      }
    }
  });
  return ended.catch(async (error: unknown) => {
    // A process often ends as soon as its call is aborted, and would leave the record locked.
    if (settings.signal?.aborted && latest?.set.hasWritten) {
      const { run } = latest;
      await withDeadline(parts.api.clock, LAST_WRITE, undefined, (signal) => abortable(run, signal)).catch(
        () => undefined,
      );
    }
    throw error;
  });
}
