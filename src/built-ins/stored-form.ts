import {
  isList,
  isObject,
  jsonEqual,
  member,
  putMember,
  textMember,
  type Json,
  type JsonObject,
} from "../base/json.js";
import type { Field, GoType } from "./field.js";
import { KIND_TYPES } from "./types.js";

/** The Go type of an object of a stable built-in kind. */
export function goTypeOf(object: JsonObject): GoType | undefined {
  return ownValue(ownValue(KIND_TYPES, textMember(object, "apiVersion")), textMember(object, "kind"));
}

export function fieldOf(type: GoType, name: string): Field | undefined {
  return ownValue(type, name);
}

function ownValue<Value>(record: Readonly<Record<string, Value>> | undefined, key: string): Value | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/**
 * What a server makes of a built-in object before admission: unstored zeros and nulls go, and defaults come. Without a
 * minor version, only the defaults that every supported version has are filled in. Other objects stay as they are.
 */
export function storedForm(object: JsonObject, minor = 0): JsonObject {
  const type = goTypeOf(object);
  return type ? storedStruct(type, object, minor) : object;
}

export function storedStruct(type: GoType, struct: JsonObject, minor = 0): JsonObject {
  const sent: Record<string, Json> = {};
  for (const [name, value] of Object.entries(struct)) {
    if (value !== null && !jsonEqual(value, fieldOf(type, name)?.zero)) putMember(sent, name, value);
  }
  const result = { ...sent };
  for (const name in type) {
    const field = type[name] as Field;
    const given = member(sent, name);
    let value = given;
    if ((given === undefined || field.overrides) && (field.since ?? 0) <= minor) {
      value = (typeof field.default === "function" ? field.default(result, sent) : field.default) ?? given;
    }
    if (field.kept) value ??= field.zero;
    if (value !== undefined) result[name] = field.type ? storedValue(field, field.type, value, minor) : value;
  }
  return result;
}

function storedValue({ isMap }: Field, type: GoType, value: Json, minor: number): Json {
  const stored = (item: Json): Json => (isObject(item) ? storedStruct(type, item, minor) : item);
  if (isList(value)) return value.map(stored);
  if (!isMap || !isObject(value)) return stored(value);
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, stored(entry)]));
}
