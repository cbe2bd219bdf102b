import { isList, isObject, withMember, type Json } from "../base/json.js";
import { memberSchema, type Schema } from "./schema.js";

const withNumberFields = /*@__PURE__*/ new WeakMap<Schema, boolean>();

/**
 * A server writes the float 1e16 as it does the integer, so JSON alone reads both as a `bigint`. This gives each field of
 * `type: number` a `number`. It copies only what changes.
 */
export function restoreNumbers<Value extends Json>(schema: Schema | undefined, value: Value): Value {
  if (!schema) return value;
  if (!withNumberFields.has(schema)) withNumberFields.set(schema, hasNumberField(schema, new Set()));
  return withNumberFields.get(schema) ? (restore(schema, value) as Value) : value;
}

function restore(schema: Schema | undefined, value: Json): Json {
  if (typeof value === "bigint") return schema?.type === "number" ? Number(value) : value;
  if (schema?.type === "list" && isList(value)) {
    const items = value.map((item) => restore(schema.items, item));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if ((schema?.type !== "object" && schema?.type !== "map") || !isObject(value)) return value;
  let result = value;
  for (const [key, child] of Object.entries(value)) {
    const restored = restore(memberSchema(schema, key), child);
    if (restored !== child) result = withMember(result, key, restored);
  }
  return result;
}

function hasNumberField(schema: Schema, seen: Set<unknown>): boolean {
  if (schema.type === "list") return hasNumberField(schema.items, seen);
  if (schema.type === "map") return hasNumberField(schema.values, seen);
  if (schema.type !== "object") return schema.type === "number";
  if (seen.has(schema.fields)) return false;
  seen.add(schema.fields);
  return [...schema.fields().values()].some((field) => hasNumberField(field, seen));
}
