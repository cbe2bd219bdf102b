import { ApiError } from "../../http/api-error.js";
import { describeObject } from "../live-object.js";
import type { Written } from "../../cluster/objects.js";
import { hasStatus, withAdvice } from "../../cluster/refusals.js";
import { withPreconditions, type Preconditions } from "../wire/intent.js";
import { ApplyConflictError, readConflicts } from "./conflict-error.js";
import { targetOf, type ApplyRequest } from "./request.js";

/** Sends one apply patch, and turns the refusals that a server words badly into errors that can be acted on. */
export async function sendApply(request: ApplyRequest, preconditions: Preconditions): Promise<Written> {
  const { connection, intent, ref, force, options } = request;
  try {
    return await connection.objects.apply(
      targetOf(request),
      withPreconditions(intent.body, preconditions),
      force,
      options,
    );
  } catch (error) {
    if (hasStatus(error, 415)) throw connection.support.switchedOff();
    if (!(error instanceof ApiError)) throw error;
    const conflicts = readConflicts(error, intent.body);
    if (conflicts.length > 0) throw new ApplyConflictError(ref, conflicts, error);
    if (!error.message.includes("request to convert CR to an invalid group/version")) throw error;
    const fault = `The managedFields of ${describeObject(ref)} name a version that its CRD no longer has`;
    throw withAdvice(
      error,
      `${fault}, so every apply fails. Repair it with applier.migrate(Kind, live, { from: [] }).`,
    );
  }
}
