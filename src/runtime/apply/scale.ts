import type { JsonObject } from "../../base/json.js";
import { metaText } from "../live-object.js";
import type { Written } from "../../cluster/objects.js";
import { retryRaces } from "../server/races.js";
import { hasStatus } from "../../cluster/refusals.js";
import { withPreconditions, type Preconditions } from "../wire/intent.js";
import { ApplyConflictError } from "./conflict-error.js";
import { canGuard, readChecked, restsOnUid } from "./preconditions.js";
import { targetOf, type ApplyRequest } from "./request.js";
import { sendApply } from "./send-apply.js";

/** Scales by merge patch: a server answers 500 to an apply that changes a custom resource's Scale. */
export function scaleByPatch(request: ApplyRequest): Promise<Written> {
  const { connection, intent, live, force, options } = request;
  const patch = (preconditions: Preconditions): Promise<Written> => {
    const body = withPreconditions({ metadata: {}, spec: intent.body.spec as JsonObject }, preconditions);
    return connection.objects.mergePatch(targetOf(request), body, options);
  };
  if (force && !restsOnUid(intent.preconditions)) return patch(intent.preconditions);

  return retryRaces(options.signal, async (first) => {
    const trusted = first && canGuard(live, intent.preconditions);
    const stored = trusted ? live : await readChecked(request, intent.preconditions);
    const seen = { resourceVersion: metaText(stored, "resourceVersion") };
    if (!force) await refuseConflicts(request, seen);
    return patch(seen);
  });
}

/** A patch never conflicts. A dry-run apply finds the conflicts before it runs into the 500. */
async function refuseConflicts(request: ApplyRequest, seen: Preconditions): Promise<void> {
  const { ref, options } = request;
  try {
    await sendApply({ ...request, options: { ...options, dryRun: true } }, seen);
  } catch (error) {
    if (hasStatus(error, 500)) return;
    if (!(error instanceof ApplyConflictError)) throw error;
    const foreign = error.conflicts.filter((it) => it.manager !== options.fieldManager || it.subresource !== "scale");
    if (foreign.length > 0) throw new ApplyConflictError(ref, foreign, error);
  }
}
