import { fillDefaults } from "../../merge/defaults.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { canonicalQuantity } from "../../base/quantity.js";
import { isEmpty, isList, isObject, withMember, type Json, type JsonObject } from "../../base/json.js";
import { isAtomic, memberSchema, type ObjectSchema, type Schema } from "../../schema/schema.js";

const COLLECTIONS = ["labels", "annotations", "finalizers", "ownerReferences"];

/** A config as it is sent. Each difference keeps a server from seeing a change where there is none. */
export function rewriteForWire(schema: ObjectSchema, config: JsonObject, fillAtomicDefaults: boolean): JsonObject {
  const body = rewriteMembers(schema, config, fillAtomicDefaults);
  return isSecret(body) ? withoutStringData(body) : body;
}

export function isSecret(object: { readonly apiVersion?: unknown; readonly kind?: unknown }): boolean {
  return object.kind === "Secret" && object.apiVersion === "v1";
}

/** Gives back the same value if nothing changes, so that most configs are not copied. */
function rewrite(schema: Schema, value: Json, fill: boolean): Json {
  if (value === null || schema.type === "any") return value;
  if (typeof value !== "object") {
    return schema.type === "quantity" && typeof value !== "boolean" ? canonicalQuantity(value) : value;
  }
  // An atomic value is owned whole, so spelling out its defaults claims nothing new.
  if (fill && isAtomic(schema)) return rewrite(schema, fillDefaults(schema, value), false);
  if (!isList(value)) return rewriteMembers(schema, value, fill);
  if (schema.type !== "list") return value;
  const items = value.map((item) => rewrite(schema.items, item, fill));
  return items.every((item, index) => item === value[index]) ? value : items;
}

function rewriteMembers(schema: Schema, value: JsonObject, fill: boolean): JsonObject {
  let result = value;
  for (const key of Object.keys(value)) {
    const child = value[key] as Json;
    const childSchema = memberSchema(schema, key);
    if (childSchema?.type === "string") continue;
    // A server stores no empty metadata collection, so it would see one as new on every apply.
    const dropped = schema.type === "object" && schema.objectMeta && COLLECTIONS.includes(key) && isEmpty(child);
    const rewritten = dropped ? undefined : childSchema ? rewrite(childSchema, child, fill) : child;
    if (rewritten === child) continue;
    const emptied = isEmpty(rewritten) && !isEmpty(child);
    result = withMember(result, key, emptied ? undefined : rewritten);
  }
  return result;
}

/** A server copies `stringData` into `data` after it has recorded ownership, so those keys would never be removed. */
function withoutStringData(secret: JsonObject): JsonObject {
  const { stringData, ...rest } = secret;
  if (!isObject(stringData)) return stringData === null ? rest : secret;
  const encoded = Object.entries(stringData).map(([key, text]): [string, Json] => {
    if (typeof text !== "string") throw new InvalidConfigError("stringData", "every value must be a string.");
    return [key, Buffer.from(text).toString("base64")];
  });
  if (encoded.length === 0) return rest;
  return { ...rest, data: { ...(isObject(rest.data) && rest.data), ...Object.fromEntries(encoded) } };
}
