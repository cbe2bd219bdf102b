// Symptom: a repeated apply is a write, and two managers that send the same body conflict. The server compares what was
// sent with what is stored before it has filled in defaults, respelled quantities or dropped empty metadata. The
// conflicts are in all versions; the writes up to 1.29, and for empty metadata in all. kubernetes/kubernetes#124605.
import { isEmpty, isList, withMember, type Json, type JsonObject } from "../../base/json.js";
import { canonicalQuantity } from "../../base/quantity.js";
import { fillDefaults } from "../../merge/defaults.js";
import { isAtomic, memberSchema, type Schema } from "../../schema/schema.js";

const COLLECTIONS = ["labels", "annotations", "finalizers", "ownerReferences"];

/** A config as the server would store it. It is the same object if nothing differs, so most configs are not copied. */
export function respellMembers(schema: Schema, value: JsonObject, fillAtomicDefaults: boolean): JsonObject {
  let result = value;
  for (const key of Object.keys(value)) {
    const child = value[key] as Json;
    const childSchema = memberSchema(schema, key);
    if (!childSchema || childSchema.type === "string") continue;
    const respelled = respell(childSchema, child, fillAtomicDefaults);
    if (respelled === child) continue;
    const emptied = isEmpty(respelled) && !isEmpty(child);
    result = withMember(result, key, emptied ? undefined : respelled);
  }
  return result;
}

function respell(schema: Schema, value: Json, fill: boolean): Json {
  if (value === null || schema.type === "any") return value;
  if (typeof value !== "object") {
    return schema.type === "quantity" && typeof value !== "boolean" ? canonicalQuantity(value) : value;
  }
  if (schema.type === "object" && schema.objectMeta) return withoutEmptyCollections(value as JsonObject);
  // An atomic value is owned whole, so spelling out its defaults claims nothing new.
  if (fill && isAtomic(schema)) return respell(schema, fillDefaults(schema, value), false);
  if (schema.type === "map" && schema.values.type === "string") return value;
  if (!isList(value)) return respellMembers(schema, value, fill);
  if (schema.type !== "list") return value;
  const items = value.map((item) => respell(schema.items, item, fill));
  return items.every((item, index) => item === value[index]) ? value : items;
}

function withoutEmptyCollections(metadata: JsonObject): JsonObject {
  let result = metadata;
  for (const key of COLLECTIONS) if (isEmpty(metadata[key])) result = withMember(result, key, undefined);
  return result;
}
