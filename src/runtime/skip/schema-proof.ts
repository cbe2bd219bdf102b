import { isList, isObject, jsonEqual, type Json, type JsonObject } from "../../base/json.js";
import { setsEqual } from "../../fieldpath/field-set.js";
import { isOwner, type Entry } from "../../merge/managed-fields.js";
import { applyIntent } from "../../merge/ownership.js";
import type { Kind } from "../../schema/kind.js";
import { anySchema, memberSchema, type Schema } from "../../schema/schema.js";
import type { Intent } from "../intent/intent.js";

/** Whether merging the intent into the object gives that object, of which the manager owns exactly these fields. */
export function schemaProvesNoOp(
  kind: Kind,
  intent: Intent,
  manager: string,
  live: JsonObject,
  entries: Entry[],
): boolean {
  const { subresource, body } = intent;
  const isOurs = (entry: Entry): boolean => isOwner(entry, { manager, operation: "Apply", subresource });
  const [before, duplicate] = entries.filter(isOurs);
  // Without an entry of ours, the owners may just have been left out of this copy.
  if (before?.apiVersion !== kind.apiVersion || duplicate) return false;
  const result = applyIntent(kind, { object: live, entries }, body, { manager, subresource }, "null");
  const after = result.entries.find(isOurs);
  if (!after || !setsEqual(before.fields, after.fields) || result.conflicts.length > 0) return false;
  if (jsonEqual(live, result.object)) return true;
  return !kind.custom && jsonEqual(live, withoutEmptyKeys(kind.schema, result.object));
}

/** Where a built-in schema has the default `""`, as for the name of an image pull secret, `""` is stored as absence. */
function withoutEmptyKeys(schema: Schema, value: Json): Json {
  if (isList(value)) return schema.type === "list" ? value.map((item) => withoutEmptyKeys(schema.items, item)) : value;
  if (!isObject(value)) return value;
  const members = Object.entries(value).flatMap(([key, child]): [string, Json][] => {
    const below = memberSchema(schema, key) ?? anySchema;
    return child === "" && below.default === "" ? [] : [[key, withoutEmptyKeys(below, child)]];
  });
  return Object.fromEntries(members);
}
