import { isEmpty, isObject, jsonEqual, listMember, member, type Json, type JsonObject } from "../base/json.js";
import { fieldPath, fieldPlace, type Place } from "./place.js";
import { keepsUnknownFields } from "./read-crd.js";
import { problemAt, type SchemaProblem } from "./schema-problem.js";
import type { SourceKind } from "./source-schema.js";

const EMBEDDED = "x-kubernetes-embedded-resource";
const INT_OR_STRING = "x-kubernetes-int-or-string";
const LIST_KEYS = "x-kubernetes-list-map-keys";
const LIST_TYPE = "x-kubernetes-list-type";
const MAP_TYPE = "x-kubernetes-map-type";
const PRESERVE = "x-kubernetes-preserve-unknown-fields";
const RULES = "x-kubernetes-validations";

/** JSON Schema that no CRD may use. */
const UNSUPPORTED = ["$ref", "$schema", "additionalItems", "definitions", "dependencies", "id", "patternProperties"];
const COMBINATORS = ["allOf", "anyOf", "oneOf", "not"];
/** These say what a value is, and a combinator may only restrict it. */
const SHAPING = [
  ...["type", "title", "description", "nullable", "default"],
  ...[EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVE, RULES],
];
/** A write of the status is judged by itself, so a server refuses these at the root, even if they are empty. */
const NOT_BESIDE_STATUS = [
  ...[...COMBINATORS, "default", "definitions", "enum", "minProperties", "maxProperties"],
  ...[EMBEDDED, INT_OR_STRING, LIST_KEYS, MAP_TYPE],
];
/** No rule below the root is about these, so most schemas need no check. Take one out if it gains a rule. */
const PLAIN_KEYWORDS = new Set(["type", "description", "properties", "required", "format", "enum", "default"]);
const RESOURCE_TYPES = { apiVersion: "string", kind: "string", metadata: "object" };
const INTEGER_OR_STRING = [{ type: "integer" }, { type: "string" }];
/** A server passes over these in the schema of `metadata`. A default there is refused by another rule. */
const ALLOWED_ON_METADATA = ["type", "properties", "default", "example", "externalDocs"];

/** Skips quoted text, escapes and classes, and captures what other dialects have and RE2 lacks. */
const PATTERN_PART = /\\Q.*?(?:\\E|$)|(\(\?(?:<?[=!]|>)|\\[1-9](?![0-7])|\\[ukZ])|\\.|\[(?:\\.|[^\\\]])*(?:\]|$)/gs;

/** Where a schema breaks a server's rules, in the form of a problem and in its parts. */
export interface StructuralFault extends SchemaProblem {
  /** Of the values, as in `spec.ports[*]`. */
  readonly field: string;
  /** Continues a sentence that starts with the field. */
  readonly complaint: string;
}

type Complain = (place: Place, complaint: string) => void;

/**
 * Why a server would refuse the kind's CRD for the form of its schema. Paths lead from the CRD. It does not run defaults
 * through the schema, nor compile CEL. A kind from OpenAPI has no faults, nor has a CRD that prunes nothing.
 */
export function structuralFaults({ crd, schema, status }: SourceKind): StructuralFault[] {
  const { node, place } = schema;
  if (!crd || keepsUnknownFields(crd) || !isObject(node) || !place) return [];
  const faults: StructuralFault[] = [];
  const complain: Complain = (at, complaint) => {
    faults.push({ ...problemAt(at, `${complaint}.`), field: fieldPath(at), complaint });
  };
  checkRoot(node, place, status === true, complain);
  walk(node, place, (each, at) => {
    if (each === node || !isPlain(each)) checkSchema(each, at, complain);
  });
  return faults;
}

function checkRoot(root: JsonObject, place: Place, hasStatus: boolean, complain: Complain): void {
  for (const keyword of keywordsAmong(root, ["additionalProperties", "nullable"])) {
    complain(place, `has ${keyword}, which the root may not have`);
  }
  for (const keyword of hasStatus ? NOT_BESIDE_STATUS : []) {
    if ((root[keyword] ?? false) === false) continue;
    complain(place, `has ${keyword}, which the root of a version with a status subresource may not have`);
  }
  for (const restriction of combined(root)) checkDeclared(restriction, root, place, complain);
  const metadata = member(root.properties, "metadata");
  if (!isObject(metadata)) return;
  const fields = fieldsOf(metadata).filter((name) => name !== "name" && name !== "generateName");
  const keywords = keywordsAmong(metadata, Object.keys(metadata)).filter((each) => !ALLOWED_ON_METADATA.includes(each));
  for (const name of [...fields, ...keywords]) {
    complain(fieldPlace(place, "metadata"), `has ${name}, but may only restrict name and generateName`);
  }
}

/** Visits a schema and all beneath it, but for those inside combinators. */
function walk(node: JsonObject, place: Place, visit: (node: JsonObject, place: Place) => void): void {
  visit(node, place);
  const { items, additionalProperties } = node;
  for (const name of fieldsOf(node)) walk(propertyOf(node, name), fieldPlace(place, name), visit);
  if (isObject(items)) walk(items, { parent: place, keys: ["items"] }, visit);
  if (isObject(additionalProperties))
    walk(additionalProperties, { parent: place, keys: ["additionalProperties"] }, visit);
}

function isPlain(node: JsonObject): boolean {
  for (const keyword in node) if (!PLAIN_KEYWORDS.has(keyword)) return false;
  return Boolean(node.type) && node.type !== "array";
}

function checkSchema(node: JsonObject, place: Place, complain: Complain): void {
  for (const complaint of typeComplaints(node)) complain(place, complaint);
  for (const complaint of keywordComplaints(node)) complain(place, complaint);
  if (node[EMBEDDED] || !place.parent) checkResourceFields(node, place, complain);
  for (const restriction of restrictionsOf(node)) checkRestriction(restriction, place, complain);
}

function typeComplaints(node: JsonObject): string[] {
  const { type, items, additionalProperties } = node;
  const complaints: string[] = [];
  if (node[EMBEDDED]) {
    if (type !== "object") complaints.push("is an embedded resource, so it needs type: object");
    if (isGiven(node, "additionalProperties")) complaints.push("is an embedded resource, so it cannot be a map");
    if (!node[PRESERVE] && fieldsOf(node).length === 0) {
      complaints.push(`is an embedded resource, so it needs properties or ${PRESERVE}: true`);
    }
  } else if (!type && !node[INT_OR_STRING] && !node[PRESERVE]) {
    complaints.push(`has no type; give it one, or ${PRESERVE}: true if it may hold anything`);
  }
  if (node[INT_OR_STRING] && (node[PRESERVE] || node[EMBEDDED])) {
    complaints.push("is an integer or a string, so it cannot keep unknown fields or embed a resource");
  }
  if (type === "array" && !items) complaints.push("is an array with no items");
  if (isGiven(node, "additionalProperties") && additionalProperties !== true && fieldsOf(node).length > 0) {
    complaints.push("has both properties and additionalProperties");
  }
  if (node[MAP_TYPE] && type !== "object") complaints.push(`has ${MAP_TYPE}, so it needs type: object`);
  if (node[LIST_TYPE] && type !== "array") complaints.push(`has ${LIST_TYPE}, so it needs type: array`);
  if (isGiven(node, LIST_KEYS) && node[LIST_TYPE] !== "map") {
    complaints.push(`has ${LIST_KEYS}, so it needs ${LIST_TYPE}: map`);
  }
  if ((node[LIST_TYPE] === "map" || node[LIST_TYPE] === "set") && member(items, "nullable")) {
    complaints.push("is merged item by item, so its items cannot be nullable");
  }
  for (const key of listMember(node, LIST_KEYS)) {
    const keyType = typeof key === "string" && isObject(items) && propertyOf(items, key).type;
    if (keyType === "object" || keyType === "array") complaints.push("has a list key that is not a scalar");
  }
  return complaints;
}

/** What is refused wherever it stands. */
function keywordComplaints(node: JsonObject): string[] {
  const complaints = keywordsAmong(node, UNSUPPORTED).map((keyword) => `has ${keyword}, which a CRD may not use`);
  if (node.uniqueItems) complaints.push(`has uniqueItems, which a CRD may not use; write ${LIST_TYPE}: set`);
  if (node[PRESERVE] === false) complaints.push(`has ${PRESERVE}: false; leave it out`);
  if (typeof node.pattern !== "string") return complaints;
  for (const [, foreign] of node.pattern.matchAll(PATTERN_PART)) {
    if (foreign) return [...complaints, `has a pattern with ${foreign}, which Go's regular expressions lack`];
  }
  return complaints;
}

function checkResourceFields(resource: JsonObject, place: Place, complain: Complain): void {
  for (const [name, type] of Object.entries(RESOURCE_TYPES)) {
    if (member(resource.properties, name) === undefined) continue;
    const field = propertyOf(resource, name);
    if (field.type !== type) complain(fieldPlace(place, name), `needs type: ${type}`);
    walk(field, fieldPlace(place, name), (node, at) => {
      if (node[EMBEDDED]) complain(at, `cannot embed a resource, since it is part of ${name}`);
      if (!place.parent && isGiven(node, "default"))
        complain(at, `has a default, which the root's ${name} may not have`);
    });
  }
}

/** A schema inside a combinator. Its faults are told of the schema that has the combinator. */
function checkRestriction(node: JsonObject, place: Place, complain: Complain): void {
  const inside = "inside allOf, anyOf, oneOf or not";
  for (const keyword of keywordsAmong(node, SHAPING)) complain(place, `has ${keyword} ${inside}; say it outside`);
  for (const complaint of keywordComplaints(node)) complain(place, complaint);
  if (node.additionalProperties) complain(place, `has additionalProperties ${inside}; say it outside`);
  const fields = fieldsOf(node);
  if (fields.includes("metadata")) complain(place, `restricts metadata ${inside}`);
  const children = [...combined(node), node.items, ...fields.map((name) => propertyOf(node, name))];
  for (const child of children.filter(isObject)) checkRestriction(child, place, complain);
}

/** What the root's combinators restrict must be declared outside them. A server does not ask this of any others. */
function checkDeclared(restriction: JsonObject, declared: Json | undefined, place: Place, complain: Complain): void {
  if (declared === undefined) return complain(place, "is restricted by a combinator of the root, but is not declared");
  for (const each of combined(restriction)) checkDeclared(each, declared, place, complain);
  if (isObject(restriction.items)) {
    checkDeclared(restriction.items, member(declared, "items"), { parent: place, keys: ["items"] }, complain);
  }
  for (const name of fieldsOf(restriction)) {
    const field = member(member(declared, "properties"), name);
    checkDeclared(propertyOf(restriction, name), field, fieldPlace(place, name), complain);
  }
}

function combined({ allOf, anyOf, oneOf, not }: JsonObject): JsonObject[] {
  return [allOf, anyOf, oneOf, not].flat().filter(isObject);
}

/** The schemas in a schema's combinators, less the two spellings of "an integer or a string", which may name types. */
function restrictionsOf(node: JsonObject): JsonObject[] {
  if (!node.allOf && !node.anyOf && !node.oneOf && !node.not) return [];
  const withoutTypes = (schema: JsonObject): JsonObject =>
    jsonEqual(schema.anyOf, INTEGER_OR_STRING) ? { ...schema, anyOf: [] } : schema;
  const [first = {}, ...rest] = listMember(node, "allOf").filter(isObject);
  return combined({ ...withoutTypes(node), allOf: [withoutTypes(first), ...rest] });
}

function keywordsAmong(node: JsonObject, keywords: readonly string[]): string[] {
  return Object.keys(node).filter((keyword) => keywords.includes(keyword) && isGiven(node, keyword));
}

/** A server reads most zero values as absent. */
function isGiven(node: JsonObject, keyword: string): boolean {
  const value = node[keyword] ?? null;
  if (value === null) return false;
  if (["default", "not", "additionalProperties", "additionalItems", "dependencies"].includes(keyword)) return true;
  return value !== false && value !== "" && !isEmpty(value);
}

function fieldsOf({ properties }: JsonObject): string[] {
  return isObject(properties) ? Object.keys(properties) : [];
}

/** A server reads `field:` with nothing after it as an empty schema. */
function propertyOf({ properties }: JsonObject, name: string): JsonObject {
  const property = member(properties, name);
  return isObject(property) ? property : {};
}
