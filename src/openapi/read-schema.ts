import { canonicalJson, isEmpty, isObject, member, textMember, type Json } from "../base/json.js";
import { resourceFields } from "../schema/object-meta.js";
import { anySchema } from "../schema/schema.js";
import { fieldPlace, type Place } from "./place.js";
import { checkKeywords, type RawSchema } from "./raw-schema.js";
import { problemAt, type Report } from "./schema-problem.js";
import type { Draft, SourceList, SourceObject, SourceScalar, SourceSchema } from "./source-schema.js";

const MAX_SCHEMA_DEPTH = 100;
/** In one version of a CRD. That is more than fit in an object that a server stores. */
const MAX_SCHEMAS = 100_000;

export interface SchemaContext {
  /** The schema is a CRD's, so its defaults are real and its patch strategies are not. */
  readonly custom: boolean;
  /** The server prunes nothing, as for a `v1beta1` CRD, so every object is open. */
  readonly unpruned?: boolean;
  readonly report: Report;
  /** How many schemas have been read below a CRD's root. */
  readonly read?: { count: number };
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
  if (context.read && ++context.read.count > MAX_SCHEMAS) return anySchema;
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
  const read = { count: 0 };
  const root = objectOf(node, readFields(node, place, { ...context, read }, 0, true), open);
  if (read.count > MAX_SCHEMAS) {
    context.report(
      problemAt(place, `has more than ${MAX_SCHEMAS.toLocaleString("en-US")} schemas, which is the limit.`),
    );
  }
  if (node.description) root.description = node.description;
  return Object.assign(root, { node, place });
}

const KEYS = "x-kubernetes-list-map-keys";
const TYPE = "x-kubernetes-list-type";

/** Works out how a list merges. */
function readList(
  node: RawSchema,
  items: SourceSchema,
  place: Place,
  { custom, report }: { readonly custom: boolean; readonly report: Report },
): Draft<SourceList> {
  const list: Draft<SourceList> = { type: "list", items };
  const [type, keys] = [node[TYPE], node[KEYS]];
  // A server drops a field that is `null`, but keeps such an item.
  if (custom && items.type === "any" && type !== "set") list.items = { ...items, nullable: true };
  if (type === "set") list.set = true;
  else if (type === "map") {
    if (!keys?.length) {
      const complaint = `has list type "map" but no ${KEYS}. Name the key fields, or remove the list type.`;
      report(problemAt(place, complaint, TYPE));
    } else if (items.type !== "object") {
      report(problemAt(place, `has list type "map", but its items are not objects. Use "set" or "atomic".`, TYPE));
    } else {
      const declared = (items.definition ?? items).node?.properties ?? {};
      const unknown = keys.find((key) => !Object.hasOwn(declared, key) && !items.fields().has(key));
      if (unknown === undefined) list.keys = keys;
      else report(problemAt(place, `has the key ${JSON.stringify(unknown)}, which its items do not declare.`, KEYS));
    }
  } else if (!type && !custom && node["x-kubernetes-patch-strategy"]?.split(",").includes("merge")) {
    // Older servers mark many built-in lists only for strategic merge patch. They drop these marks from a CRD.
    const key = node["x-kubernetes-patch-merge-key"];
    if (!key) list.set = true;
    else if (items.type === "object") list.keys = [key];
  }
  return list;
}

/** Undefined if the schema is not a scalar's. */
function readScalar(node: RawSchema, custom: boolean): Draft<SourceScalar> | undefined {
  const type = scalarType(node, custom);
  if (!type) return undefined;
  // Many CRDs mark Go's uint32 as int32, so there the range is left to the server.
  const scalar: Draft<SourceScalar> = { type: custom && type === "int32" ? "integer" : type };
  if (type === "integer" && node.format === "int64") scalar.int64 = true;
  // A value of another type can never be stored, and `null` is a matter for `nullable`.
  const allowed = node.enum?.filter((value) => fits(type, value));
  if (allowed?.length) scalar.enum = [...new Set(allowed)];
  return scalar;
}

function scalarType(node: RawSchema, custom: boolean): SourceScalar["type"] | undefined {
  if (node["x-kubernetes-int-or-string"]) return "intOrString";
  // A server holds a CRD's field to its type, whatever the format says.
  if (node.format === "int-or-string" && !(custom && node.type)) return "intOrString";
  switch (node.type) {
    case "string":
      return node.format === "date-time" || node.format === "datetime" ? "dateTime" : "string";
    case "integer":
      return node.format === "int32" ? "int32" : "integer";
    case "number":
    case "boolean":
      return node.type;
  }
  const choices = node.type ? undefined : (node.anyOf ?? node.oneOf)?.map((choice) => textMember(choice, "type"));
  return choices?.sort().join() === "integer,string" ? "intOrString" : undefined;
}

function fits(type: SourceScalar["type"], value: Json): boolean {
  if (typeof value === "string") return type === "string" || type === "dateTime" || type === "intOrString";
  if (typeof value === "boolean") return type === "boolean";
  if (type === "number") return Number.isFinite(value);
  const integral = typeof value === "bigint" || Number.isInteger(value);
  return integral && (type === "integer" || type === "int32" || type === "intOrString");
}
