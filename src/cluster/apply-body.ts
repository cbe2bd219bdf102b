import { isList, isObject, type Json, type JsonObject } from "../base/json.js";
import { stringifyJson } from "../base/json-text.js";
import { unicodeEscape } from "../base/printable.js";

/** YAML refuses these characters raw, or reads them as line breaks. */
const UNSAFE_IN_YAML = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** YAML allows a plain key 1,024 characters, and an escape takes six for one. */
export const LONG_KEY = 160;
/** As it is written, with its quotes and escapes. */
const MAX_PLAIN_KEY = 1000;

export function escapeForYaml(json: string): string {
  return json.replace(UNSAFE_IN_YAML, unicodeEscape);
}

/** The body of an apply patch. A server parses it as YAML, which is not quite a superset of JSON. */
export function encodeApplyBody(body: JsonObject): string {
  const text = escapeForYaml(stringifyJson(body));
  return text.length > MAX_PLAIN_KEY && hasLongKey(body) ? escapeForYaml(withExplicitKeys(body)) : text;
}

function hasLongKey(value: Json | undefined): boolean {
  if (isList(value)) return value.some(hasLongKey);
  return isObject(value) && Object.keys(value).some((key) => key.length > LONG_KEY || hasLongKey(value[key]));
}

/** JSON, but with YAML's `? ` before each key that is too long to go without. */
function withExplicitKeys(value: Json): string {
  if (isList(value)) return `[${value.map(withExplicitKeys).join()}]`;
  if (!isObject(value)) return stringifyJson(value);
  const members = Object.entries(value).map(([key, child]) => {
    const quoted = JSON.stringify(key);
    return `${escapeForYaml(quoted).length > MAX_PLAIN_KEY ? "? " : ""}${quoted}:${withExplicitKeys(child)}`;
  });
  return `{${members.join()}}`;
}
