import { isComposite, isList, isObject, type Json } from "./json.js";

/** Spelled out, so that the engine can skip ahead: several times faster than LONG_INTEGER, and rarely true. */
const MANY_DIGITS = /\d\d\d\d\d\d\d\d/;
const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** `JSON.parse`, except that an integer too large for a `number` becomes an exact `bigint`. */
export function parseJson(text: string): Json {
  const plain = JSON.parse(text) as Json;
  if (!MANY_DIGITS.test(text) || !LONG_INTEGER.test(text)) return plain;
  // Node 20 does not show a reviver the source text, so the text is read again with such integers in quotes.
  const quoted = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,19}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  );
  return withBigInts(JSON.parse(quoted) as Json, plain);
}

/** Undefined for text that is not JSON. The parser's error would quote it, secrets included. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

type Members = Record<string, Json>;

/** Makes a `bigint` of each string that is a number in `plain`. A server stores objects too deep for recursion. */
function withBigInts(quoted: Json, plain: Json): Json {
  const root = { value: quoted };
  const pending: [Members, Members][] = [[root, { value: plain }]];
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [exact, rounded] = pair;
    for (const [key, value] of Object.entries(exact)) {
      if (isComposite(value)) pending.push([value as Members, rounded[key] as Members]);
      else if (typeof value === "string" && typeof rounded[key] === "number") exact[key] = BigInt(value);
    }
  }
  return root.value;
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
