import { at, isEmptySet } from "../../fieldpath/field-set.js";
import { formatPath } from "../../fieldpath/path.js";
import type { ApiError } from "../../http/api-error.js";
import { readEntries } from "../../merge/managed-fields.js";
import { applyIntent } from "../../merge/ownership.js";
import { isList, type Json, type JsonObject } from "../../base/json.js";
import { anySchema, memberSchema, type Schema } from "../../schema/schema.js";
import { sideManager } from "../field-manager.js";
import { withEntries } from "../ownership/rewrite-entries.js";
import { replaceIfUnchanged } from "../server/races.js";
import { hasStatus } from "../../cluster/refusals.js";
import { targetOf, type ApplyRequest } from "./request.js";
import { strayRollingUpdate, withoutStrayRollingUpdate } from "./rolling-update.js";

const NULL_CONTAINER = /in body must be of type (object|array): "null"$/;

/**
 * Whether a server refused a sound intent because of its own merging: it leaves `null` in place of a container that
 * loses its last field, and it keeps a defaulted `rollingUpdate` when the strategy changes.
 */
export function isRepairable(error: unknown, { intent }: ApplyRequest): error is ApiError {
  if (!hasStatus(error, 422) || intent.subresource === "scale") return false;
  const stray = strayRollingUpdate(intent.body);
  return error.causes.some(
    ({ field, message }) => NULL_CONTAINER.test(message) || (stray && field === formatPath(stray)),
  );
}

/**
 * Merges on the client and writes the whole result in one guarded patch, so that the object is never half way. The
 * patch takes what it changes for the repair manager, whose fields the next apply adopts, even after a crash.
 */
export async function repair(request: ApplyRequest, refusal: ApiError, stored: JsonObject): Promise<JsonObject> {
  const { connection, intent, force, options } = request;
  const kind = await connection.kindOf(intent, options.signal);
  if (kind.custom && holdsRefusedNull(kind.schema, intent.body)) throw refusal;
  const writer = { manager: options.fieldManager, subresource: intent.subresource };
  const applied = applyIntent(kind, { object: stored, entries: readEntries(stored) }, intent.body, writer, "empty");
  if (applied.conflicts.length > 0 && !force) throw refusal;
  const stray = strayRollingUpdate(intent.body);
  if (stray && !force && applied.entries.some((entry) => !isEmptySet(at(entry.fields, stray)))) throw refusal;

  const patchOptions = { ...options, fieldManager: sideManager(options.fieldManager, "repair") };
  const desired = withEntries(withoutStrayRollingUpdate(applied.object, intent.body), applied.entries);
  const reply = await replaceIfUnchanged(connection.objects, targetOf(request), stored, desired, patchOptions);
  return options.dryRun ? withEntries(reply, applied.entries) : reply;
}

/** An unstructured config can bring its own `null`. That is the caller's fault, which no repair mends. */
function holdsRefusedNull(schema: Schema, value: Json): boolean {
  if (schema.type === "any" || (schema.type === "object" && schema.objectMeta)) return false;
  if (value === null) return !schema.nullable && schema.default === undefined;
  if (isList(value)) return schema.type === "list" && value.some((item) => holdsRefusedNull(schema.items, item));
  if (typeof value !== "object") return false;
  return Object.entries(value).some(([key, child]) => holdsRefusedNull(memberSchema(schema, key) ?? anySchema, child));
}
