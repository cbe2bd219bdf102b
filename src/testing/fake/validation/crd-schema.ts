// Checks a custom resource against the keywords of its CRD's schema, less CEL rules.
import type { OpenAPIV3 } from "openapi-types";
import { RE2JS } from "re2js";
import { isList, isObject, jsonEqual, member, type Json, type JsonObject } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import type { RawSchema } from "../../../openapi/raw-schema.js";
import { invalidValue, required, tooLong, tooMany, unsupported, wrongType, type Cause } from "../refusal.js";
import { hasFormat } from "./formats.js";
import { formerItem, formerMember, isUnchanged, schemaOfMember, type Former } from "./ratcheting.js";
import { typeOf } from "./values.js";

type Bound = Extract<keyof OpenAPIV3.BaseSchemaObject, `${"min" | "max" | "exclusive"}${string}` | "multipleOf">;

/** A keyword that is `null` counts as absent. */
type Node = RawSchema & {
  readonly [Key in Bound | "pattern"]?: Exclude<OpenAPIV3.BaseSchemaObject[Key], undefined> | null;
};

/** Finds the former value. Most writes have no fault, and so never ask. */
type Past = () => Former | undefined;

/** `old` is the stored object, if there is one. With `only`, no other member of the object is checked. */
export function schemaFaults(schema: RawSchema, object: JsonObject, old?: JsonObject, only?: string): Cause[] {
  const past: Past = () => old && { schema, value: old };
  const faults: Cause[] = [];
  if (only === undefined) check(schema, object, "", past, faults);
  else checkMember(schema, object, only, "", past, faults);
  return faults;
}

function check(schema: JsonObject, value: Json, path: string, past: Past, faults: Cause[]): void {
  const node = schema as Node;
  const earlier = faults.length;
  checkType(node, value, path, faults);
  if (node.enum?.length && !node.enum.some((allowed) => allowed !== null && jsonEqual(allowed, value))) {
    faults.push(unsupported(path, value, node.enum));
  }
  if (typeof value === "string") checkText(node, value, path, faults);
  else if (typeof value === "number" || typeof value === "bigint") checkNumber(node, value, path, faults);
  else if (isList(value)) checkList(node, value, path, past, faults);
  else if (isObject(value)) checkObject(node, value, path, past, faults);
  if (value !== null && (node.allOf || node.anyOf || node.oneOf || node.not)) {
    checkAlternatives(node, value, path, faults);
  }
  if (faults.length > earlier && isUnchanged(value, past())) faults.length = earlier;
}

function checkType(node: Node, value: Json, path: string, faults: Cause[]): void {
  const expected = node["x-kubernetes-int-or-string"] ? "integer,string" : node.type;
  if (!expected || (value === null && node.nullable)) return;
  const type = typeOf(value);
  if (!expected.includes(type) && !(type === "integer" && expected === "number")) {
    faults.push(wrongType(path, expected, type));
  }
}

function should(path: string, value: Json, rule: string): Cause {
  return invalidValue(path, stringifyJson(value), `${path} in body should ${rule}`);
}

function checkText({ maxLength, minLength, pattern, format }: Node, text: string, path: string, faults: Cause[]): void {
  const length = maxLength != null || minLength ? [...text].length : 0;
  if (maxLength != null && length > maxLength) faults.push(tooLong(path, maxLength));
  else if (minLength && length < minLength) faults.push(should(path, text, `be at least ${minLength} chars long`));
  else if (pattern && !matches(pattern, text)) faults.push(should(path, text, `match '${pattern}'`));
  if (format && !hasFormat(format, text)) faults.push(wrongType(path, format, text));
}

/** Undefined for a pattern that does not compile. */
const patterns = new Map<string, RE2JS | undefined>();

/** JavaScript's own engine reads some patterns otherwise than a server's, and takes for ever over others. */
function matches(pattern: string, text: string): boolean {
  if (!patterns.has(pattern)) {
    try {
      patterns.set(pattern, RE2JS.compile(pattern));
    } catch {
      patterns.set(pattern, undefined);
    }
  }
  return patterns.get(pattern)?.test(text) ?? true;
}

function checkNumber(node: Node, value: number | bigint, path: string, faults: Cause[]): void {
  const { exclusiveMinimum, exclusiveMaximum } = node;
  // For a whole number, a server cuts the fraction off each of these.
  const [minimum, maximum, multipleOf] = [node.minimum, node.maximum, node.multipleOf].map((bound) =>
    typeof bound === "number" && typeOf(value) === "integer" ? Math.trunc(bound) : bound,
  );
  const refuse = (rule: string): number => faults.push(should(path, value, rule));
  if (minimum != null && (exclusiveMinimum ? value <= minimum : value < minimum)) {
    refuse(`be greater than ${exclusiveMinimum ? "" : "or equal to "}${minimum}`);
  }
  if (maximum != null && (exclusiveMaximum ? value >= maximum : value > maximum)) {
    refuse(`be less than ${exclusiveMaximum ? "" : "or equal to "}${maximum}`);
  }
  if (multipleOf != null && !isMultiple(value, multipleOf)) refuse(`be a multiple of ${node.multipleOf}`);
}

function isMultiple(value: number | bigint, factor: number | bigint): boolean {
  if (typeOf(value) === "integer") return factor > 0 && BigInt(value) % BigInt(factor) === 0n;
  // A server allows for rounding, so that 0.3 is a multiple of 0.1.
  const times = Number(value) / Number(factor);
  return Math.abs(times - Math.round(times)) <= Math.abs(times) * 2e-9;
}

function checkList(node: Node, list: readonly Json[], path: string, past: Past, faults: Cause[]): void {
  const { items, minItems, maxItems } = node;
  for (const [index, item] of items ? list.entries() : []) {
    check(items as JsonObject, item, `${path}[${index}]`, () => formerItem(past(), item), faults);
  }
  if (minItems && list.length < minItems) faults.push(should(path, list.length, `have at least ${minItems} items`));
  if (maxItems != null && list.length > maxItems) faults.push(tooMany(path, list.length, maxItems));
}

function checkObject(node: Node, object: JsonObject, path: string, past: Past, faults: Cause[]): void {
  const { minProperties: least, maxProperties: most } = node;
  const keys = Object.keys(object);
  if (least && keys.length < least) faults.push(should(path, keys.length, `have at least ${least} properties`));
  else if (most != null && keys.length > most) faults.push(tooMany(path, keys.length, most));
  for (const key of keys) checkMember(node, object, key, path, past, faults);
  for (const key of node.required ?? []) if (!Object.hasOwn(object, key)) faults.push(required(below(path, key)));
}

function checkMember(node: Node, object: JsonObject, key: string, path: string, past: Past, faults: Cause[]): void {
  const [schema, value] = [schemaOfMember(node, key), member(object, key)];
  if (!isObject(schema) || value === undefined) return;
  check(schema, value, below(path, key), () => formerMember(past(), key), faults);
}

function below(path: string, key: string): string {
  return path ? `${path}.${key}` : key;
}

/** Within these, a server makes no allowance for what an update leaves as it is. */
function checkAlternatives(node: Node, value: Json, path: string, faults: Cause[]): void {
  const faultsUnder = (schema: JsonObject): Cause[] => {
    const found: Cause[] = [];
    check(schema, value, path, () => undefined, found);
    return found;
  };
  const refuse = (rule: string, reasons: readonly Cause[] = []): void => {
    faults.push(invalidValue("<nil>", '""', `${JSON.stringify(path)} must ${rule}`), ...reasons);
  };
  const passes = (found: readonly Cause[]): boolean => found.length === 0;
  const [allOf, anyOf, oneOf] = [node.allOf, node.anyOf, node.oneOf].map((schemas) => schemas?.map(faultsUnder));

  if (allOf && !allOf.every(passes)) {
    refuse(`validate all the schemas (allOf)${allOf.some(passes) ? "" : ". None validated"}`, allOf.flat());
  }
  if (anyOf?.length && !anyOf.some(passes)) refuse("validate at least one schema (anyOf)", anyOf[0]);
  const valid = oneOf?.length ? oneOf.filter(passes).length : 1;
  if (valid !== 1) {
    const found = valid === 0 ? "none valid" : `${valid} valid alternatives`;
    refuse(`validate one and only one schema (oneOf). Found ${found}`, valid === 0 ? oneOf?.[0] : []);
  }
  if (isObject(node.not) && passes(faultsUnder(node.not))) refuse("not validate the schema (not)");
}
