import type { OpenAPIV3 } from "openapi-types";
import { isList, isObject, withMember, type Json, type JsonObject } from "../base/json.js";
import type { Place } from "./place.js";
import { problemAt, type Report } from "./schema-problem.js";

/** `checkKeywords` holds these to the types that OpenAPI gives them. */
type Checked = Pick<OpenAPIV3.BaseSchemaObject, "description" | "format" | "nullable" | "required"> &
  Partial<OpenAPIV3.ReferenceObject>;

type SchemaType = NonNullable<OpenAPIV3.SchemaObject["type"]>;

/** A keyword of OpenAPI's own. */
export type Keyword = keyof OpenAPIV3.ArraySchemaObject;

/**
 * One schema as a CRD or an OpenAPI document spells it, once `checkKeywords` has passed it. The schemas inside it, and
 * its other keywords, are still plain JSON. A server reads `""` as absent.
 */
export interface RawSchema extends JsonObject, Readonly<Checked> {
  readonly type?: SchemaType | "";
  readonly default?: Json;
  readonly enum?: readonly Json[];
  readonly properties?: JsonObject;
  readonly additionalProperties?: JsonObject | boolean;
  readonly items?: JsonObject;
  readonly allOf?: readonly JsonObject[];
  readonly anyOf?: readonly JsonObject[];
  readonly oneOf?: readonly JsonObject[];
  readonly "x-kubernetes-embedded-resource"?: boolean;
  readonly "x-kubernetes-int-or-string"?: boolean;
  readonly "x-kubernetes-list-map-keys"?: readonly string[];
  readonly "x-kubernetes-list-type"?: "atomic" | "set" | "map" | "";
  readonly "x-kubernetes-map-type"?: "atomic" | "granular" | "";
  readonly "x-kubernetes-patch-merge-key"?: string;
  readonly "x-kubernetes-patch-strategy"?: string;
  readonly "x-kubernetes-preserve-unknown-fields"?: boolean;
}

type Rule = readonly [expected: string, test: (value: unknown) => boolean];

const isString = (value: unknown): boolean => typeof value === "string";
const text: Rule = ["a string", isString];
const flag: Rule = ["true or false", (value) => typeof value === "boolean"];
const names: Rule = [
  "a list of strings (quote names such as y, no and 1)",
  (value) => isList(value) && value.every(isString),
];
const schemas: Rule = ["a list of schemas", (value) => isList(value) && value.every(isObject)];
const oneOf = <Word extends string>(...words: Word[]): Rule => [
  `one of ${words.join(", ")}`,
  (value) => value === "" || words.some((word) => word === value),
];

const RULES = new Map<string, Rule>(
  Object.entries({
    $ref: text,
    type: oneOf<SchemaType>("object", "array", "string", "integer", "number", "boolean"),
    description: text,
    format: text,
    nullable: flag,
    required: names,
    enum: ["a list", isList],
    properties: ["a map of schemas", isObject],
    additionalProperties: ["a schema, true or false", (value) => isObject(value) || typeof value === "boolean"],
    items: ["one schema", isObject],
    allOf: schemas,
    anyOf: schemas,
    oneOf: schemas,
    "x-kubernetes-embedded-resource": flag,
    "x-kubernetes-int-or-string": flag,
    "x-kubernetes-list-map-keys": names,
    "x-kubernetes-list-type": oneOf("atomic", "set", "map"),
    "x-kubernetes-map-type": oneOf("atomic", "granular"),
    "x-kubernetes-patch-merge-key": text,
    "x-kubernetes-patch-strategy": text,
    "x-kubernetes-preserve-unknown-fields": flag,
  } satisfies Partial<Record<Keyword | "$ref" | `x-kubernetes-${string}`, Rule>>),
);

/** One schema, less the keywords that are malformed, which are reported, or `null`, which a server reads as absent. */
export function checkKeywords(input: unknown, place: Place, report: Report): RawSchema {
  if (!isObject(input)) {
    report(problemAt(place, "is not a schema. Write one such as { type: string }."));
    return {};
  }
  let node = input;
  for (const keyword in input) {
    const value = input[keyword];
    const rule = RULES.get(keyword);
    if (!rule || rule[1](value)) continue;
    if (value !== null) {
      const given = typeof value === "string" ? ` ${JSON.stringify(value.slice(0, 40))}` : "";
      report(problemAt(place, `has an invalid ${keyword}${given}. It must be ${rule[0]}.`, keyword));
    }
    node = withMember(node, keyword, undefined);
  }
  return node;
}
