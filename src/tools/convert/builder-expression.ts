import { ts } from "ts-morph";
import { isList, isObject, jsonEqual, putMember, type Json, type JsonObject } from "../../base/json.js";
import { setterPlan } from "../../builder/setter-plan.js";
import type { State } from "../../builder/state.js";
import { memberName } from "../../generator/emit/literals.js";
import { stringifyJson } from "../../base/json-text.js";
import { overlay } from "../../merge/overlay.js";
import type { SourceScalar } from "../../openapi/source-schema.js";
import { objectMetaSchema } from "../../schema/object-meta.js";
import { anySchema, isAtomic, memberSchema, type ObjectSchema, type Schema } from "../../schema/schema.js";
import type { CommentTree } from "./comment-tree.js";
import { parameterName } from "./names.js";
import { itemExpressions, stringLiteral, valueExpression } from "./value-expression.js";

const { factory } = ts;

/** Up to this many characters of JSON, an object reads better as a literal than as a callback. */
const SHORT = 60;

/** A call, with the comments on its field. */
interface Link extends Call {
  readonly comments: CommentTree;
}

/** An expression that builds exactly the state's value, starting from the kind's constructor. */
export function builderExpression(
  constructor: ts.Identifier,
  { schema, value, target }: State,
  comments: CommentTree,
): ts.Expression {
  if (!target?.kind) return invoke(constructor, [valueExpression(value, comments)]);
  const { apiVersion, kind, metadata, ...fields } = value;
  const { name = "", namespace, ...details } = isObject(metadata) ? metadata : {};
  // What no setter can say goes to `from`.
  const startMetadata: Record<string, Json> = namespace === undefined ? { name } : { name, namespace };
  const start: Record<string, Json> = { metadata: startMetadata };
  const links: Link[] = [];
  for (const [field, child] of Object.entries(details)) {
    const call = metadataCall(schema, true, field, child);
    if (call) links.push({ ...call, comments: comments.at("metadata").at(field) });
    else putMember(startMetadata, field, child);
  }
  for (const [field, child] of Object.entries(fields)) {
    const call = fieldCall(schema, true, field, child);
    if (call && fitsTypes(call.schema, child)) links.push({ ...call, comments: comments.at(field) });
    else putMember(start, field, child);
  }
  const onlyIdentity = links.length === Object.keys(details).length + Object.keys(fields).length;
  const identity = Object.values(startMetadata).map((part) => valueExpression(part));
  const opening = onlyIdentity
    ? invoke(constructor, identity)
    : invoke(factory.createPropertyAccessExpression(constructor, "from"), [
        valueExpression(start, comments.without(links.map((link) => link.comments))),
      ]);
  return chain(opening, links, []);
}

/** `scope` holds the parameters of the callbacks around it. */
function chain(start: ts.Expression, links: readonly Link[], scope: readonly string[]): ts.Expression {
  let receiver = start;
  for (const link of links) {
    const { setter = "with", value, comments } = link;
    const name = memberName(setter) === setter ? factory.createIdentifier(setter) : stringLiteral(setter);
    const method = ts.isIdentifier(name)
      ? factory.createPropertyAccessExpression(receiver, name)
      : factory.createElementAccessExpression(receiver, name);
    receiver = invoke(method, argumentsOf(link, scope));
    comments.place(value, name, receiver);
  }
  return receiver;
}

function argumentsOf({ setter, field, schema, value, comments }: Link, scope: readonly string[]): ts.Expression[] {
  if (setter === undefined) return [stringLiteral(field), valueExpression(value, comments)];
  if (isList(value) && schema.type === "list" && !isAtomic(schema)) return itemExpressions(value, comments);
  const deep = schema.type === "object" && isObject(value) && !isShallow(value) && stringifyJson(value).length > SHORT;
  const links = deep ? linksFor(schema, value, comments) : undefined;
  if (!links) return [valueExpression(value, comments)];
  const name = parameterName(field, scope);
  const parameter = factory.createParameterDeclaration(undefined, undefined, name);
  const body = chain(factory.createIdentifier(name), links, [...scope, name]);
  return [factory.createArrowFunction(undefined, undefined, [parameter], undefined, undefined, body)];
}

function invoke(callee: ts.Expression, args: readonly ts.Expression[]): ts.Expression {
  return factory.createCallExpression(callee, undefined, args);
}

/** It holds scalars and collections of scalars, and no more. */
function isShallow(object: JsonObject): boolean {
  const partsOf = (value: Json): Json[] => (isList(value) || isObject(value) ? Object.values<Json>(value) : []);
  return !partsOf(object)
    .flatMap(partsOf)
    .some((part) => isList(part) || isObject(part));
}

/** Undefined unless every field has a setter that says it exactly. */
function linksFor(schema: ObjectSchema, object: JsonObject, comments: CommentTree): Link[] | undefined {
  if (holdsRivals(schema, object)) return undefined;
  const links: Link[] = [];
  for (const [field, value] of Object.entries(object)) {
    const shortcuts = field === "metadata" ? metadataLinks(schema, value, comments.at(field)) : [];
    const call = fieldCall(schema, false, field, value);
    if (shortcuts.length > 0) links.push(...shortcuts);
    else if (call?.setter !== undefined) links.push({ ...call, comments: comments.at(field) });
    else return undefined;
  }
  return links;
}

/** Of two choices of a one-of, a second setter would drop the first. A literal keeps both, for the server to judge. */
function holdsRivals({ dropRivals }: ObjectSchema, object: JsonObject): boolean {
  if (!dropRivals) return false;
  const kept = { ...object };
  for (const [field, value] of Object.entries(object)) dropRivals(kept, { [field]: value });
  return !jsonEqual(kept, object);
}

/** Empty unless every field has a shortcut, such as `withLabels`. */
function metadataLinks(parent: ObjectSchema, metadata: Json, comments: CommentTree): Link[] {
  const links: Link[] = [];
  for (const [field, value] of Object.entries(isObject(metadata) ? metadata : {})) {
    const call = metadataCall(parent, false, field, value);
    if (!call) return [];
    links.push({ ...call, comments: comments.at(field) });
  }
  return links;
}

/** One call of a chain. */
interface Call {
  /** Undefined for a field beyond the schema, which `with` sets. */
  readonly setter: string | undefined;
  readonly field: string;
  readonly schema: Schema;
  readonly value: Json;
}

/** The call that sets a field to exactly this value, if there is one. A whole object has no setters for its type. */
function fieldCall(parent: ObjectSchema, whole: boolean, field: string, value: Json): Call | undefined {
  const schema = memberSchema(parent, field) ?? anySchema;
  const setter = setterPlan(parent, whole).own.get(field);
  return reproduces(schema, value) ? { setter, field, schema, value } : undefined;
}

/** The same for a field of metadata, by a shortcut such as `withLabels`. */
function metadataCall(parent: ObjectSchema, whole: boolean, field: string, value: Json): Call | undefined {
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
function fitsTypes(schema: Schema, value: Json): boolean {
  if (value === null) return schema.nullable === true;
  if (schema.type === "any") return true;
  if (typeof value === "bigint") return !("node" in schema) || (schema as SourceScalar).int64 === true;
  if (isList(value)) return schema.type !== "list" || value.every((item) => fitsTypes(schema.items, item));
  if (!isObject(value)) return true;
  return Object.entries(value).every(([key, child]) => fitsTypes(memberSchema(schema, key) ?? anySchema, child));
}
