import { isList, isObject, member, putMember, type Json } from "../base/json.js";
import { memberSchema, type Schema } from "../schema/schema.js";

/** Fills in a CRD's defaults as its server does: for absent fields, and for a `null` that the schema does not allow. */
export function fillDefaults(schema: Schema, given: Json): Json {
  const value = given === null && !schema.nullable ? (schema.default ?? null) : given;
  if (schema.type === "list" && isList(value)) return value.map((item) => fillDefaults(schema.items, item));
  if ((schema.type !== "object" && schema.type !== "map") || !isObject(value)) return value;
  const result: Record<string, Json> = {};
  for (const [key, child] of Object.entries(value)) {
    const childSchema = memberSchema(schema, key);
    putMember(result, key, childSchema ? fillDefaults(childSchema, child) : child);
  }
  for (const [key, field] of schema.type === "object" ? schema.fields() : []) {
    if (field.default !== undefined && member(value, key) === undefined) {
      putMember(result, key, fillDefaults(field, field.default));
    }
  }
  return result;
}
