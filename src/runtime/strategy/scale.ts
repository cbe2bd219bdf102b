import type { JsonObject } from "../../base/json.js";
import type { Preconditions, Written } from "../../cluster/objects.js";
import { hasStatus } from "../../cluster/refusals.js";
import { withPreconditions, type Intent } from "../intent/intent.js";
import { ApplyConflictError } from "../ownership/conflicts.js";
import { guarded, preconditionsOf } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";
import { applyPatch } from "./apply-patch.js";
import { readStored } from "./read-stored.js";
import type { ApplyRequest } from "./strategy.js";

/** Scales by merge patch: a server answers 500 to an apply that changes a custom resource's Scale. */
export function scaleByPatch(turn: Turn, { intent, live, force }: ApplyRequest): Promise<Written> {
  const patch = (preconditions: Preconditions): Promise<Written> => {
    const body = withPreconditions({ metadata: {}, spec: intent.body.spec as JsonObject }, preconditions);
    return turn.mergePatch(body, { subresource: "scale" });
  };
  const { preconditions } = intent;
  if (force) return patch(preconditions);
  return guarded(turn, { known: live, preconditions, read: () => readStored(turn, intent) }, async (stored) => {
    await refuseConflicts(turn, { ...intent, preconditions: preconditionsOf(stored) });
    return patch(preconditionsOf(stored));
  });
}

/** A patch never conflicts. A dry-run apply finds the conflicts before it runs into the 500. */
async function refuseConflicts(turn: Turn, intent: Intent): Promise<void> {
  try {
    await applyPatch(turn, intent, false, { subresource: "scale", dryRun: true });
  } catch (error) {
    if (hasStatus(error, 500)) return;
    if (!(error instanceof ApplyConflictError)) throw error;
    const foreign = error.conflicts.filter((it) => it.manager !== turn.manager || it.subresource !== "scale");
    if (foreign.length > 0) throw new ApplyConflictError(turn.ref, foreign, error);
  }
}
