import { isList, isObject, type Json, type JsonObject } from "../../../base/json.js";
import { fillDefaults } from "../../../merge/defaults.js";
import type { Kind } from "../../../schema/kind.js";
import { anySchema, memberSchema, type Schema } from "../../../schema/schema.js";
import { decode } from "./decode.js";

/** What is left of a custom resource once it has been stored at its CRD's `storage` version, and read back. */
export function throughStorage(kind: Kind, storage: Kind | undefined, object: JsonObject): JsonObject {
  if (!storage || storage.apiVersion === kind.apiVersion) return object;
  return decode(kind, fillDefaults(storage.schema, pruned(storage.schema, object)) as JsonObject);
}

/** Where the versions differ in a type, a list keeps its items, but they lose their members. */
function pruned(schema: Schema | undefined, value: Json): Json {
  if (isList(value)) {
    const isOpen = schema?.type === "any" || (schema?.type === "object" && schema.open);
    return value.map((item) => pruned(schema?.type === "list" ? schema.items : isOpen ? anySchema : undefined, item));
  }
  if (!isObject(value)) return value;
  const members = Object.entries(value).flatMap(([key, child]) => {
    const below = schema && memberSchema(schema, key);
    return below ? [[key, pruned(below, child)] as const] : [];
  });
  return Object.fromEntries(members);
}
