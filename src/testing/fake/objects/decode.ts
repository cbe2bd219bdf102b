import { storedForNull, type Decoding } from "../../../merge/decoding.js";
import { fillDefaults } from "../../../merge/defaults.js";
import { canonicalQuantity } from "../../../base/quantity.js";
import { isEmpty, isList, isObject, putMember, type Json, type JsonObject } from "../../../base/json.js";
import type { Kind } from "../../../schema/kind.js";
import { memberSchema, type Schema } from "../../../schema/schema.js";
import { withBuiltInDefaults, withSchemaDefaults } from "./built-ins.js";
import { secondOf } from "./metadata.js";

/** Receives the path of each field that is dropped because the schema does not have it. */
export type OnUnknown = (path: string) => void;

/** What a server makes of an object that it reads, from a request or from storage. Wrong types are left in place. */
export function decode(kind: Kind, object: JsonObject, onUnknown?: OnUnknown): JsonObject {
  const decoded = decodeValue(kind.schema, withSchemaDefaults(kind, object), "", {
    typed: !kind.custom,
    onUnknown,
  }) as JsonObject;
  return kind.custom ? (fillDefaults(kind.schema, decoded) as JsonObject) : withBuiltInDefaults(kind, decoded);
}

const GO_TYPE: Decoding = { typed: true, onPruned: () => {} };

interface Context {
  /** The value passes through a Go type, which has no place for `null` or for an empty map or list. */
  readonly typed: boolean;
  readonly onUnknown: OnUnknown | undefined;
}

function decodeValue(schema: Schema, given: Json, path: string, outer: Context): Json {
  const context = schema.type === "object" && schema.objectMeta ? { ...outer, typed: true } : outer;
  const value = given === null && outer.typed && !schema.nullable ? (storedForNull(schema, GO_TYPE) ?? null) : given;
  if (schema.type === "list" && isList(value)) {
    return value.map((item, index) => decodeValue(schema.items, item, `${path}[${index}]`, context));
  }
  if ((schema.type !== "object" && schema.type !== "map") || !isObject(value)) {
    return context.typed ? respell(schema, value) : value;
  }
  const result: Record<string, Json> = {};
  for (const key of Object.keys(value)) {
    const child = value[key] as Json;
    const childPath = path ? `${path}.${key}` : key;
    const childSchema = memberSchema(schema, key);
    if (!childSchema) context.onUnknown?.(childPath);
    else if (!isDropped(schema, childSchema, child, context.typed)) {
      putMember(result, key, decodeValue(childSchema, child, childPath, context));
    }
  }
  return result;
}

function isDropped(parent: Schema, schema: Schema, value: Json, typed: boolean): boolean {
  if (!typed) return value === null && !schema.nullable && schema.default === undefined;
  if (parent.type === "map") return false;
  if (value === null) return !schema.nullable;
  // A table keeps a zero as a default only where the field is optional, and so is not written out.
  if (!value && value === schema.default) return true;
  return isEmpty(value) && schema.type === (isList(value) ? "list" : "map");
}

function respell(schema: Schema, value: Json): Json {
  if (schema.type === "quantity" && typeof value !== "boolean" && typeof value !== "object") {
    return String(canonicalQuantity(value));
  }
  if (
    schema.type === "time" &&
    typeof value === "string" &&
    /T.*(Z|[+-]\d\d:\d\d)$/.test(value) &&
    !Number.isNaN(Date.parse(value))
  ) {
    return secondOf(Date.parse(value));
  }
  return value;
}
