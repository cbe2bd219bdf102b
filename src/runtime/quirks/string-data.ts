// Symptom: a key that a Secret's `stringData` drops stays in `data`, and another manager's key is overwritten with no
// conflict. The server copies `stringData` after it has recorded ownership. All versions. kubernetes/kubernetes#118519.
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { isSecret } from "../../cluster/identity.js";
import { fieldStep, refuse } from "../../fieldpath/path.js";

/** A Secret with its `stringData` moved into `data`. */
export function withoutStringData(body: JsonObject): JsonObject {
  if (!isSecret(body)) return body;
  const { stringData, ...rest } = body;
  if (!isObject(stringData)) return stringData === null ? rest : body;
  const encoded = Object.entries(stringData).map(([key, text]): [string, Json] => {
    if (text !== null && typeof text !== "string") refuse(["stringData", key].map(fieldStep), "expected a string.");
    return [key, Buffer.from(text ?? "").toString("base64")];
  });
  if (encoded.length === 0) return rest;
  return { ...rest, data: { ...(isObject(rest.data) && rest.data), ...Object.fromEntries(encoded) } };
}
