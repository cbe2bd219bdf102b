import { isList, isObject, type Json, type JsonObject } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { unicodeEscape } from "../../base/printable.js";

/** YAML refuses these characters raw, or reads them as line breaks. */
const UNSAFE_IN_YAML = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** YAML allows a plain key 1,024 characters, and an escape takes six for one. */
export const LONG_KEY = 160;

export function escapeForYaml(json: string): string {
  return json.replace(UNSAFE_IN_YAML, unicodeEscape);
}

const texts = new WeakMap<JsonObject, string>();

/** A body as JSON. One apply needs it several times, and bodies never change. */
export function bodyText(body: JsonObject): string {
  let text = texts.get(body);
  if (text === undefined) texts.set(body, (text = stringifyJson(body)));
  return text;
}

/** The body of an apply. A server parses it as YAML, which is not quite a superset of JSON. */
export function encodeApplyBody(body: JsonObject): string {
  const text = escapeForYaml(bodyText(body));
  if (text.length < 1000 || !hasLongKey(body)) return text;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*":?/g, (token) =>
    token.endsWith(":") && token.length > 1000 ? `? ${token}` : token,
  );
}

function hasLongKey(value: Json | undefined): boolean {
  if (isList(value)) return value.some(hasLongKey);
  return isObject(value) && Object.keys(value).some((key) => key.length > LONG_KEY || hasLongKey(value[key]));
}
