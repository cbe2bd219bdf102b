import { canonicalJson, isEmpty, isObject, member, type Json } from "../base/json.js";
import { resourceFields } from "../schema/object-meta.js";
import { anySchema } from "../schema/schema.js";
import { checkKeywords } from "./check-keywords.js";
import { fieldPlace, type Place } from "./place.js";
import type { RawSchema } from "./raw-schema.js";
import { readList } from "./read-list.js";
import { readScalar } from "./read-scalar.js";
import { problemAt, type Report } from "./schema-problem.js";
import type { Draft, SourceObject, SourceSchema } from "./source-schema.js";

const MAX_SCHEMA_DEPTH = 100;

export interface SchemaContext {
  /** The schema is a CRD's, so its defaults are real and its patch strategies are not. */
  readonly custom: boolean;
  /** The server prunes nothing, as for a `v1beta1` CRD, so every object is open. */
  readonly unpruned?: boolean;
  readonly report: Report;
  /** Follows a `$ref`, which a CRD cannot have. */
  readonly resolve?: (ref: string, place: Place, depth: number) => SourceSchema;
}

/** `keepsUnknown` is set on the items of a list that preserves unknown fields. */
export function readSchema(
  input: unknown,
  place: Place,
  context: SchemaContext,
  depth: number,
  keepsUnknown = false,
): SourceSchema {
  if (depth > MAX_SCHEMA_DEPTH) {
    context.report(problemAt(place, `is nested more than ${MAX_SCHEMA_DEPTH} deep, which is the limit.`));
    return anySchema;
  }
  const node = checkKeywords(input, place, context.report);
  const schema: Draft<SourceSchema> = Object.assign(blank(), readShape(node, place, context, depth, keepsUnknown));
  const mapType = node["x-kubernetes-map-type"];
  if (mapType && (schema.type === "object" || schema.type === "map" || schema.type === "any")) {
    schema.atomic = mapType === "atomic";
  }
  if (node.nullable) schema.nullable = true;
  if (node.description) schema.description = node.description;
  // Outside CRDs only a field has a default, and `readFields` sorts those from the noise.
  if (context.custom && node.default !== undefined && node.default !== null) schema.default = node.default;
  schema.node = node;
  schema.place = place;
  return schema;
}

/** Gives fields' schemas one layout. With a layout for each mix of traits, V8 compiles the generator several times over. */
function blank(): object {
  return {
    type: undefined,
    fields: undefined,
    required: undefined,
    open: undefined,
    values: undefined,
    items: undefined,
    keys: undefined,
    set: undefined,
    enum: undefined,
    int64: undefined,
    atomic: undefined,
    nullable: undefined,
    default: undefined,
    description: undefined,
    node: undefined,
    place: undefined,
  };
}

function readShape(
  node: RawSchema,
  place: Place,
  context: SchemaContext,
  depth: number,
  keepsUnknown: boolean,
): Draft<SourceSchema> {
  const ref = node.$ref ?? (node.allOf?.length === 1 ? node.allOf[0]?.$ref : undefined);
  if (typeof ref === "string") {
    if (context.resolve) return { ...context.resolve(ref, place, depth) };
    const complaint = `refers to ${JSON.stringify(ref)}, but a CRD cannot use $ref. Write the schema in place.`;
    context.report(problemAt(place, complaint, "$ref"));
  }
  const scalar = readScalar(node, context.custom);
  if (scalar) return scalar;
  if (context.custom && isUnion(node)) return { type: "any" };
  const preserves = keepsUnknown || node["x-kubernetes-preserve-unknown-fields"] === true;
  const child = (key: "items" | "additionalProperties", inherited: boolean): SourceSchema =>
    isObject(node[key])
      ? readSchema(node[key], { parent: place, keys: [key] }, context, depth + 1, inherited)
      : anySchema;
  if (node.type === "array" || (!node.type && node.items)) {
    return readList(node, child("items", preserves), place, context);
  }
  const embedded = node["x-kubernetes-embedded-resource"] === true;
  if (!embedded && (!node.properties || isEmpty(node.properties))) {
    if (node.additionalProperties) return { type: "map", values: child("additionalProperties", false) };
    if (!node.type) return { type: "any" };
  }
  const fields = readFields(node, place, context, depth, embedded);
  const open = preserves || context.unpruned === true || (!context.custom && fields.size === 0);
  const object = objectOf(node, fields, open);
  if (embedded) object.required = [...new Set(["apiVersion", "kind", ...(node.required ?? [])])];
  return object;
}

/**
 * Leaving out the type is how a CRD says "this shape or another", as in "a string or an object", and a server then takes
 * any value. The shape is kept only if it has merge rules, which a free-form value would lose.
 */
function isUnion(node: RawSchema): boolean {
  const takesAnything = !node.type && node["x-kubernetes-preserve-unknown-fields"] === true;
  if (!takesAnything || node["x-kubernetes-embedded-resource"]) return false;
  const shape = canonicalJson([node.properties ?? null, node.additionalProperties ?? null]);
  return !/"x-kubernetes-(?:list|map)-type":/.test(shape);
}

export function objectOf(node: RawSchema, fields: Map<string, SourceSchema>, open: boolean): Draft<SourceObject> {
  const object: Draft<SourceObject> = { type: "object", fields: () => fields };
  if (open || node.additionalProperties || node["x-kubernetes-preserve-unknown-fields"]) object.open = true;
  if (node.required) object.required = node.required;
  return object;
}

/** A `resource` has the standard `apiVersion`, `kind` and `metadata`, whatever its schema says of them. */
export function readFields(
  node: RawSchema,
  place: Place,
  context: SchemaContext,
  depth: number,
  resource: boolean,
): Map<string, SourceSchema> {
  const fields = new Map<string, SourceSchema>(resource ? resourceFields() : undefined);
  const properties = node.properties ?? {};
  for (const name of Object.keys(properties).sort()) {
    if (fields.has(name)) continue;
    // A server reads `field:` with nothing after it as an empty schema.
    const raw = properties[name] ?? {};
    const field = readSchema(raw, fieldPlace(place, name), context, depth + 1);
    const value = context.custom ? null : (member(raw, "default") ?? null);
    const isReal = value !== null && isRealDefault(value, node.required?.includes(name) === true);
    fields.set(name, isReal ? { ...field, default: value } : field);
  }
  return fields;
}

/** Built-in schemas give Go's zero values as defaults. Only that of an optional field counts, as a list key's. */
function isRealDefault(value: Json, required: boolean): boolean {
  return !isEmpty(value) && (Boolean(value) || !required);
}

/** The schema of a whole object. Without `input`, it may hold anything. */
export function readRoot(input: unknown, place: Place, context: SchemaContext): SourceObject {
  const node = checkKeywords(input ?? {}, place, context.report);
  if (node.type && node.type !== "object") context.report(problemAt(place, "must have the type object.", "type"));
  if (node.$ref !== undefined) context.report(problemAt(place, "cannot be a $ref. Write it in place.", "$ref"));
  const open = context.unpruned === true || (!node.type && !node.properties);
  const root = objectOf(node, readFields(node, place, context, 0, true), open);
  if (node.description) root.description = node.description;
  return Object.assign(root, { node, place });
}
