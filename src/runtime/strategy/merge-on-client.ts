import type { JsonObject } from "../../base/json.js";
import { hasStatus } from "../../cluster/refusals.js";
import { at, isEmptySet } from "../../fieldpath/field-set.js";
import { formatPath } from "../../fieldpath/path.js";
import type { ApiError } from "../../http/api-error.js";
import { readEntries } from "../../merge/managed-fields.js";
import { applyIntent, type Applied } from "../../merge/ownership.js";
import type { Kind } from "../../schema/kind.js";
import { sideManager } from "../intent/field-manager.js";
import type { Intent } from "../intent/intent.js";
import { withEntries } from "../ownership/entries.js";
import { holdsRefusedNull, refusesEmptiedContainer } from "../quirks/emptied-containers.js";
import { strayRollingUpdate, withoutStrayRollingUpdate } from "../quirks/rolling-update.js";
import type { Turn } from "../writer/turn.js";

/** Whether a server refused a sound intent because of its own merging. */
export function isRepairable(error: unknown, { body }: Intent): error is ApiError {
  if (!hasStatus(error, 422)) return false;
  const stray = strayRollingUpdate(body);
  return error.causes.some((cause) => refusesEmptiedContainer(cause) || (stray && cause.field === formatPath(stray)));
}

/** A forced apply to `stored`, as a server should have made it. */
export function mergeOnClient(kind: Kind, stored: JsonObject, intent: Intent, manager: string): Applied {
  const writer = { manager, subresource: intent.subresource };
  const applied = applyIntent(kind, { object: stored, entries: readEntries(stored) }, intent.body, writer, "empty");
  return { ...applied, object: withoutStrayRollingUpdate(applied.object, intent.body) };
}

/** A repair mends neither a `null` that the caller sent nor, without force, anything that another manager owns. */
export function mayRepair(kind: Kind, { body }: Intent, merged: Applied, force: boolean): boolean {
  if (kind.custom && holdsRefusedNull(kind.schema, body)) return false;
  const stray = strayRollingUpdate(body);
  const strayIsOwned = stray !== undefined && merged.entries.some(({ fields }) => !isEmptySet(at(fields, stray)));
  return force || (merged.conflicts.length === 0 && !strayIsOwned);
}

/**
 * Writes the whole result in one guarded patch, so that the object is never half way. The patch takes what it changes
 * for the repair manager, whose fields the next apply adopts, even after a crash.
 */
export async function writeMerged(
  turn: Turn,
  intent: Intent,
  stored: JsonObject,
  merged: Applied,
): Promise<JsonObject> {
  const via = { subresource: intent.subresource, fieldManager: sideManager(turn.manager, "repair") };
  const reply = await turn.replace(stored, withEntries(merged.object, merged.entries), via);
  return turn.dryRun ? withEntries(reply, merged.entries) : reply;
}
