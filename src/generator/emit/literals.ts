// Text from a schema reaches code only through this file and comments.ts.
import { isList, isObject, type Json } from "../../base/json.js";
import { printable } from "../../base/printable.js";

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

export function quote(text: string): string {
  return printable(JSON.stringify(text));
}

/** A name in an interface. */
export function memberName(name: string): string {
  return IDENTIFIER.test(name) ? name : quote(name);
}

/** A key in an object literal, where a plain `__proto__` would set the prototype. */
export function objectKey(name: string): string {
  return name === "__proto__" ? '["__proto__"]' : memberName(name);
}

/** A value as code, with its keys sorted. */
export function literal(value: Json): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  if (isList(value)) return `[${value.map(literal).join(", ")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  const members = keys.map((key) => `${objectKey(key)}: ${literal(value[key] as Json)}`);
  return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
}
