import { printable } from "../../base/printable.js";
import { describeObject } from "../../cluster/identity.js";
import type { Written } from "../../cluster/objects.js";
import { withAdvice } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import { readEntries } from "../../merge/managed-fields.js";
import { withPreconditions, type Intent } from "../intent/intent.js";
import { ApplyConflictError, describeOwner, readConflicts } from "../ownership/conflicts.js";
import { versionFaultOf, type VersionFault } from "../quirks/entry-versions.js";
import type { Turn, Via } from "../writer/turn.js";

/** Sends one apply patch, and turns the refusals that a server words badly into errors that can be acted on. */
export function applyPatch(turn: Turn, intent: Intent, force: boolean, via = viaOf(intent)): Promise<Written> {
  const body = withPreconditions(intent.body, intent.preconditions);
  return turn.apply(body, force, via).catch(async (error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    const conflicts = readConflicts(error, intent.body);
    if (conflicts.length > 0) throw new ApplyConflictError(turn.ref, conflicts, error);
    const fault = versionFaultOf(error);
    throw fault ? withAdvice(error, await adviceOn(fault, turn)) : error;
  });
}

/** A status write can change a built-in object's labels and annotations, and who owns those of any object. */
function viaOf({ subresource, kind, body }: Intent): Via {
  if (subresource !== "status") return { subresource };
  const onlyNamed = Object.keys(body.metadata ?? {}).every((field) => field === "name" || field === "namespace");
  return { subresource, statusOnly: kind?.custom === true && onlyNamed };
}

async function adviceOn(fault: VersionFault, turn: Turn): Promise<string> {
  const stored = await turn.read().catch(() => undefined);
  const entries = readEntries(stored ?? {})
    .filter(({ apiVersion }) => apiVersion !== turn.ref.apiVersion)
    .map((entry) => `${describeOwner(entry)} at ${printable(entry.apiVersion)}`);
  const version = fault === "version dropped" ? "that its CRD no longer has" : "that lacks one of the object's fields";
  return (
    `The managedFields of ${describeObject(turn.ref)} name a version ${version}, so every apply fails` +
    `${entries.length > 0 ? `: ${entries.join(", ")}` : ""}. Repair it with applier.migrate(Kind, live, { from: [] }).`
  );
}
