import { isList, isObject, type Json, type JsonObject } from "../base/json.js";
import { MASK } from "../base/printable.js";

/** A copy to show, with the values of each Secret masked: the config itself, or one that it embeds. */
export function maskSecrets(value: Json): Json {
  if (isList(value)) return value.map(maskSecrets);
  if (!isObject(value)) return value;
  if (value.kind !== "Secret" || value.apiVersion !== "v1") return mapMembers(value, maskSecrets);
  return mapMembers(value, maskField);
}

function maskField(value: Json, field: string): Json {
  // kubectl and others keep a whole manifest in an annotation.
  if (/^(data|stringData|annotations)$/.test(field)) return isObject(value) ? mapMembers(value, () => MASK) : MASK;
  return field === "metadata" && isObject(value) ? mapMembers(value, maskField) : value;
}

function mapMembers(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}
