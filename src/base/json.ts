/** A JSON value. An integer that a `number` cannot hold exactly is a `bigint`. */
export type Json = null | boolean | number | bigint | string | readonly Json[] | JsonObject;

/** A JSON object. */
export interface JsonObject {
  readonly [key: string]: Json;
}

/** An object or a list. */
export function isComposite(value: unknown): value is JsonObject | readonly Json[] {
  return typeof value === "object" && value !== null;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

/** Whether the value is `{}` or `[]`. */
export function isEmpty(value: Json | undefined): boolean {
  return isComposite(value) && Object.keys(value).length === 0;
}

/** Whether there is a `{}`, `[]` or `null` that `matches` accepts, at any depth. By default, `null` does not count. */
export function holdsEmpty(value: Json, matches: (empty: Json) => boolean = isComposite): boolean {
  if (typeof value !== "object") return false;
  const children = value === null ? [] : Object.values(value);
  return children.length === 0 ? matches(value) : children.some((child) => holdsEmpty(child, matches));
}

/** Reads an own property: keys such as `constructor` are ordinary data here. */
export function member(value: unknown, key: string): Json | undefined {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** A member that is a list; empty if it is absent or anything else. */
export function listMember(value: unknown, key: string): readonly Json[] {
  const list = member(value, key);
  return isList(list) ? list : [];
}

/** A member that is a string; empty if it is absent or anything else. */
export function textMember(value: unknown, key: string): string {
  const text = member(value, key);
  return typeof text === "string" ? text : "";
}

/** Writes an own property, even one named `__proto__`. */
export function putMember(target: Record<string, Json>, key: string, value: Json): void {
  if (key !== "__proto__") target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A copy with one member replaced, or left out if `value` is undefined. */
export function withMember(object: JsonObject, key: string, value: Json | undefined): JsonObject {
  if (value === undefined) {
    const { [key]: dropped, ...rest } = object;
    return rest;
  }
  // V8 gives a spread that gains a key a new shape each time, which slows all the code that reads it.
  const { ...copy } = object;
  putMember(copy, key, value);
  return copy;
}

/** Deep equality; the order of an object's keys does not count. */
export function jsonEqual(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => jsonEqual(item, b[index]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => jsonEqual(a[key], member(b, key)));
}

/** JSON text with sorted keys, so that equal values have equal text. */
export function canonicalJson(value: Json): string {
  if (typeof value === "bigint") return String(value);
  if (isList(value)) return `[${value.map(canonicalJson).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key] as Json)}`).join()}}`;
}

/** Freezes in place. A frozen value is taken to be frozen throughout, which keeps edits cheap. */
export function deepFreeze<T>(value: T): T {
  if (isComposite(value) && !Object.isFrozen(value)) {
    for (const child of Object.values(value)) deepFreeze(child);
    Object.freeze(value);
  }
  return value;
}
