import { describeObject } from "../../../cluster/identity.js";
import { ApiError } from "../../../http/api-error.js";
import { ApplySet, type SetParts } from "./apply-set.js";
import { reporterOf } from "./progress.js";
import { acceptedByKeep, removeMembers, sortOut, type PruneParts } from "./pruning.js";
import { recordRef } from "./record.js";
import type { SetSettings } from "./run-set.js";
import type { DeleteSetResult, PruneOptions } from "./types.js";

/** Deletes a set's members, and its record only once none is left, so that running it again finishes the job. */
export function deleteSet(
  parts: SetParts & PruneParts,
  prune: PruneOptions,
  settings: SetSettings,
): Promise<DeleteSetResult> {
  return parts.writer.at(recordRef(prune), settings, async (turn) => {
    const set = await ApplySet.open(parts, turn, prune, [], settings);
    if (!set.record.exists) return { pruned: [], kept: [], errors: [] };
    const unsearched = await set.unsearchedKinds(settings.signal);
    if (unsearched.length > 0) {
      const fault = `${describeObject(turn.ref)} records ${unsearched.join(", ")}, of which no version is served`;
      throw new ApiError(`${fault}, so those members cannot be found. Nothing was deleted.`, {
        status: 404,
        reason: "NotFound",
      });
    }

    const { found } = set.survey;
    const { toDelete, toKeep, staying } = await sortOut(parts, set, found, acceptedByKeep(found, prune), [], settings);
    // With the record gone there is no set to stay in.
    const departures = { toDelete, toKeep: [...toKeep, ...staying], staying: [] };
    const report = reporterOf(settings.onProgress, parts.warn);
    const result = await removeMembers(parts, set, departures, { ...settings, report });
    if (result.errors.length === 0) await set.record.delete();
    return result;
  });
}
