import { isList, isObject, type Json } from "./json.js";

/** Spelled out, so that the engine can skip ahead: several times faster than LONG_INTEGER, and rarely true. */
const MANY_DIGITS = /\d\d\d\d\d\d\d\d/;
const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** `JSON.parse`, except that an integer too large for a `number` becomes an exact `bigint`. */
export function parseJson(text: string): Json {
  const plain = JSON.parse(text) as Json;
  if (!MANY_DIGITS.test(text) || !LONG_INTEGER.test(text)) return plain;
  // Node 20 does not show a reviver the source text, so such integers travel through it as marked strings.
  const mark = `bigint${Math.random()}:`;
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,19}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  );
  return JSON.parse(marked, (_key, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  ) as Json;
}

/** `JSON.stringify`, except that a `bigint` is written exactly. */
export function stringifyJson(value: Json, indent = 0): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    return write(value, " ".repeat(indent), indent > 0 ? "\n" : "");
  }
}

function write(value: Json, step: string, newline: string): string {
  if (typeof value === "bigint") return String(value);
  const inner = newline + step;
  const wrap = (open: string, parts: string[], close: string): string =>
    parts.length === 0 ? open + close : open + inner + parts.join(`,${inner}`) + newline + close;
  if (isList(value)) {
    const items = value.map((item) => write(item, step, inner));
    return wrap("[", items, "]");
  }
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.entries(value)
    .filter(([, child]) => child !== undefined)
    .map(([key, child]) => `${JSON.stringify(key)}:${step && " "}${write(child, step, inner)}`);
  return wrap("{", members, "}");
}
