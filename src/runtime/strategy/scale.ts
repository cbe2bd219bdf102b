import type { JsonObject } from "../../base/json.js";
import { metaText } from "../../cluster/identity.js";
import type { Preconditions, Written } from "../../cluster/objects.js";
import { hasStatus } from "../../cluster/refusals.js";
import { withPreconditions, type Intent } from "../intent/intent.js";
import { ApplyConflictError } from "../ownership/conflicts.js";
import { retryRaces } from "../writer/races.js";
import type { Turn } from "../writer/turn.js";
import { canGuard, readChecked, restsOnUid } from "./preconditions.js";
import { sendApply } from "./send-apply.js";
import type { ApplyRequest } from "./strategy.js";

/** Scales by merge patch: a server answers 500 to an apply that changes a custom resource's Scale. */
export function scaleByPatch(turn: Turn, { intent, live, force }: ApplyRequest): Promise<Written> {
  const patch = (preconditions: Preconditions): Promise<Written> => {
    const body = withPreconditions({ metadata: {}, spec: intent.body.spec as JsonObject }, preconditions);
    return turn.mergePatch(body, { subresource: "scale" });
  };
  if (force && !restsOnUid(intent.preconditions)) return patch(intent.preconditions);

  return retryRaces(turn.signal, async (first) => {
    const stored = first && canGuard(live, intent.preconditions) ? live : await readChecked(turn, intent);
    const seen = { resourceVersion: metaText(stored, "resourceVersion") };
    if (!force) await refuseConflicts(turn, intent, seen);
    return patch(seen);
  });
}

/** A patch never conflicts. A dry-run apply finds the conflicts before it runs into the 500. */
async function refuseConflicts(turn: Turn, intent: Intent, seen: Preconditions): Promise<void> {
  try {
    await sendApply(turn, intent, false, seen, { subresource: "scale", dryRun: true });
  } catch (error) {
    if (hasStatus(error, 500)) return;
    if (!(error instanceof ApplyConflictError)) throw error;
    const foreign = error.conflicts.filter((it) => it.manager !== turn.manager || it.subresource !== "scale");
    if (foreign.length > 0) throw new ApplyConflictError(turn.ref, foreign, error);
  }
}
