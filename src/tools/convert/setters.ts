import { setterPlan } from "../../builder/setter-plan.js";
import { overlay } from "../../merge/overlay.js";
import type { SourceScalar } from "../../openapi/source-schema.js";
import { isList, isObject, jsonEqual, type Json } from "../../base/json.js";
import { objectMetaSchema } from "../../schema/object-meta.js";
import { anySchema, isAtomic, memberSchema, type ObjectSchema, type Schema } from "../../schema/schema.js";

/** One call of a chain. */
export interface Call {
  /** Undefined for a field beyond the schema, which `with` sets. */
  readonly setter: string | undefined;
  readonly field: string;
  readonly schema: Schema;
  readonly value: Json;
}

/** The call that sets a field to exactly this value, if there is one. A whole object has no setters for its type. */
export function fieldCall(parent: ObjectSchema, whole: boolean, field: string, value: Json): Call | undefined {
  const schema = memberSchema(parent, field) ?? anySchema;
  const setter = setterPlan(parent, whole).own.get(field);
  return reproduces(schema, value) ? { setter, field, schema, value } : undefined;
}

/** The same for a field of metadata, by a shortcut such as `withLabels`. */
export function metadataCall(parent: ObjectSchema, whole: boolean, field: string, value: Json): Call | undefined {
  return setterPlan(parent, whole).metadata.has(field) ? fieldCall(objectMetaSchema, false, field, value) : undefined;
}

/** A setter that merges drops empty collections, and takes a lone `null` item for the list itself. */
function reproduces(schema: Schema, value: Json): boolean {
  if (value === null || isAtomic(schema) || (schema.type !== "map" && schema.type !== "list")) return true;
  return jsonEqual(overlay(schema, undefined, value), value) && !(schema.nullable && jsonEqual(value, [null]));
}

/**
 * A CRD may hold a 64-bit integer where it does not say `int64`, and so where the generated type has no `bigint`. And only
 * a manifest may hold a `null` that the schema does not allow.
 */
export function fitsTypes(schema: Schema, value: Json): boolean {
  if (value === null) return schema.nullable === true;
  if (schema.type === "any") return true;
  if (typeof value === "bigint") return !("node" in schema) || (schema as SourceScalar).int64 === true;
  if (isList(value)) return schema.type !== "list" || value.every((item) => fitsTypes(schema.items, item));
  if (!isObject(value)) return true;
  return Object.entries(value).every(([key, child]) => fitsTypes(memberSchema(schema, key) ?? anySchema, child));
}
