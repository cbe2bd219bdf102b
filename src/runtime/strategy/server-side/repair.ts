import { isEmpty, jsonEqual, type JsonObject } from "../../../base/json.js";
import { hasStatus } from "../../../cluster/refusals.js";
import { at, isEmptySet } from "../../../fieldpath/field-set.js";
import { formatPath } from "../../../fieldpath/path.js";
import { valueAt, withValueAt } from "../../../fieldpath/value-at.js";
import type { ApiError } from "../../../http/api-error.js";
import { readEntries } from "../../../merge/managed-fields.js";
import { mergeValues } from "../../../merge/merge-values.js";
import { applyIntent, type Applied } from "../../../merge/ownership.js";
import type { Kind } from "../../../schema/kind.js";
import { sideManager } from "../../intent/field-manager.js";
import type { Intent } from "../../intent/intent.js";
import type { Tables } from "../../intent/tables.js";
import { withEntries } from "../../ownership/entries.js";
import { holdsRefusedNull, refusesEmptiedContainer } from "../../quirks/emptied-containers.js";
import { refusesEmptiedNull, withSentNulls } from "../../quirks/emptied-nulls.js";
import { neededEmpties, type NeededEmpty } from "../../quirks/empty-values.js";
import { strayRollingUpdate, withoutStrayRollingUpdate } from "../../quirks/rolling-update.js";
import { guarded } from "../../writer/guard.js";
import type { Turn } from "../../writer/turn.js";
import type { ApplyRequest } from "../strategy.js";

/** Whether a server refused a sound intent because of its own merging. */
export function isRepairable(error: unknown, { body }: Intent): error is ApiError {
  if (!hasStatus(error, 422)) return false;
  const stray = strayRollingUpdate(body);
  return error.causes.some(
    (cause) =>
      refusesEmptiedContainer(cause) || refusesEmptiedNull(cause, body) || (stray && cause.field === formatPath(stray)),
  );
}

/** A forced apply to `stored`, as a server should have made it. */
export function mergeOnClient(kind: Kind, stored: JsonObject, intent: Intent, manager: string): Applied {
  const writer = { manager, subresource: intent.subresource };
  const applied = applyIntent(kind, { object: stored, entries: readEntries(stored) }, intent.body, writer, "empty");
  const object = kind.custom ? (withSentNulls(kind.schema, intent.body, applied.object) as JsonObject) : applied.object;
  return { ...applied, object: withoutStrayRollingUpdate(object, intent.body) };
}

/** Makes the apply on the client. It fixes neither a `null` that the caller sent nor, without force, another's field. */
export function repair(
  tables: Tables,
  turn: Turn,
  { intent, force }: ApplyRequest,
  refusal: ApiError,
): Promise<JsonObject> {
  return guarded(turn, { preconditions: intent.preconditions }, async (stored) => {
    if (!stored) throw refusal;
    const kind = await tables.require(intent, turn.signal);
    if (kind.custom && holdsRefusedNull(kind.schema, intent.body)) throw refusal;
    const merged = mergeOnClient(kind, stored, intent, turn.manager);
    const stray = strayRollingUpdate(intent.body);
    const strayIsOwned = stray !== undefined && merged.entries.some(({ fields }) => !isEmptySet(at(fields, stray)));
    if (!force && (merged.conflicts.length > 0 || strayIsOwned)) throw refusal;
    return writeMerged(turn, intent, stored, merged);
  });
}

/** The empty values that an intent needs. Given `stored`, only those in whose place it has something else. */
export function emptiesAtRisk({ kind, schema, body }: Intent, stored?: JsonObject): NeededEmpty[] {
  if (!kind?.custom) return [];
  return neededEmpties(schema, body).filter(
    ({ path, empty }) => !stored || !jsonEqual(valueAt(stored, path) ?? empty, empty),
  );
}

/** To a server such an apply changes nothing, so it would be skipped. */
export function holdsUnwantedDefault(intent: Intent, stored: JsonObject): boolean {
  return emptiesAtRisk(intent, stored).some(({ path, filled }) => jsonEqual(valueAt(stored, path), filled));
}

/**
 * Makes the apply on the client if a server would drop an empty value that is needed. Fixing that
 * afterwards would put a default in force for a moment. Resolves with undefined if a plain apply will do.
 */
export function emptyOnClient(
  tables: Tables,
  turn: Turn,
  { intent, force }: ApplyRequest,
): Promise<JsonObject | undefined> {
  return guarded(turn, { preconditions: intent.preconditions }, async (stored) => {
    const atRisk = stored ? emptiesAtRisk(intent, stored) : [];
    if (!stored || atRisk.length === 0) return undefined;
    const kind = await tables.require(intent, turn.signal);
    const merged = mergeOnClient(kind, stored, intent, turn.manager);
    // Pruning took the empty values along with what they replace.
    const refilled = mergeValues(kind.schema, merged.object, intent.body) as JsonObject;
    // What other managers have put there stays, and keeps the default out.
    const emptied = atRisk.filter(({ path, filled }) => {
      const left = valueAt(refilled, path);
      const isOwned = merged.entries.some(({ fields }) => at(fields, path).children.size > 0);
      return !isOwned && (isEmpty(left) || jsonEqual(left, filled));
    });
    if (emptied.length === 0 || (!force && merged.conflicts.length > 0)) return undefined;
    const object = emptied.reduce((result, { path, empty }) => withValueAt(result, path, empty), refilled);
    return writeMerged(turn, intent, stored, { ...merged, object });
  });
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
