import { isList, isObject, type Json, type JsonObject } from "../../../base/json.js";
import { parseJson, stringifyJson } from "../../../base/json-text.js";
import type { FieldSet } from "../../../fieldpath/field-set.js";
import { itemStep, keyValue, type Path, type Step } from "../../../fieldpath/path.js";
import type { Entry } from "../../../merge/managed-fields.js";
import { memberSchema, type ListSchema, type Schema } from "../../../schema/schema.js";
import { Refusal } from "../refusal.js";

const TEXT = ["string", "dateTime"];
const NUMERIC = ["number", "integer", "int32"];

/** Why a server could not merge this body of an apply, in its words. `null` fits everywhere, and so does a fraction. */
export function intentFaults(schema: Schema, value: Json): string[] {
  if (value === null || schema.type === "any") return [];
  if (schema.type === "list") {
    return isList(value) ? itemFaults(schema, value) : [`: expected list, got &{${goText(value)}}`];
  }
  if (schema.type === "object" || schema.type === "map") {
    if (!isObject(value)) return [`: expected map, got &{${goText(value)}}`];
    // Each level puts its step before the faults below it, so that a sound body costs no paths.
    const faults: string[] = [];
    for (const key of Object.keys(value)) {
      const below = memberSchema(schema, key);
      const found = below ? intentFaults(below, value[key] as Json) : [": field not declared in schema"];
      for (const fault of found) faults.push(`.${key}${fault}`);
    }
    return faults;
  }
  if (typeof value !== "string" && TEXT.includes(schema.type)) {
    return [`: expected string, got &value.valueUnstructured{Value:${stringifyJson(value)}}`];
  }
  if (typeof value === "object" && (schema.type === "time" || schema.type === "microTime")) {
    return [`: expected any scalar, got &{${goText(value)}}`];
  }
  if (schema.type === "boolean" && typeof value !== "boolean") return [`: expected boolean, got &{${goText(value)}}`];
  if (typeof value !== "number" && typeof value !== "bigint" && NUMERIC.includes(schema.type)) {
    return [`: expected numeric (int or float), got ${goType(value)}`];
  }
  return [];
}

function itemFaults(list: ListSchema, items: readonly Json[]): string[] {
  const isAssociative = list.keys !== undefined || list.set === true;
  const faults: string[] = [];
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    const keyless = isAssociative ? keyFault(list, item) : undefined;
    if (keyless) return [...faults, `: element ${index}: ${keyless}`];
    const step = (): Step => (isAssociative ? itemStep(list, item) : `i:${index}`);
    if (isAssociative && items.length > 1 && seen.size === seen.add(step()).size) {
      faults.push(`: duplicate entries for key ${spellStep(step())}`);
    }
    for (const fault of intentFaults(list.items, item)) faults.push(spellStep(step()) + fault);
  }
  return faults;
}

function keyFault(list: ListSchema, item: Json): string | undefined {
  if (!list.keys) {
    if (typeof item !== "object") return undefined;
    if (isList(item)) return "not supported: associative list with lists as elements";
    return `associative list without keys has an element that's ${item === null ? "an explicit null" : "a map type"}`;
  }
  if (item === null) return "associative list with keys may not have a null element";
  if (!isObject(item)) return "associative list with keys may not have non-map elements";
  if (list.keys.some((key) => keyValue(list, item, key) !== undefined)) return undefined;
  const keys = `[${list.keys.map((key) => JSON.stringify(key)).join(" ")}]`;
  return `associative list with keys has an element that omits all key fields ${keys} (and doesn't have default values for any key fields)`;
}

function goText(value: Json): string {
  if (isList(value)) return `[${value.map(goText).join(" ")}]`;
  if (!isObject(value)) return String(value ?? "<nil>");
  const entries = Object.entries(value).map(([key, child]) => `${key}:${goText(child)}`);
  return `map[${entries.sort().join(" ")}]`;
}

function goType(value: Json): string {
  if (typeof value === "object") return isList(value) ? "[]interface {}" : "map[string]interface {}";
  return typeof value === "boolean" ? "bool" : "string";
}

/** The refusal of an apply that would take these owners' fields. */
export function fieldConflicts(conflicts: readonly Entry[]): Refusal {
  const order = ({ manager, operation, apiVersion, subresource }: Entry): string =>
    JSON.stringify({ manager, operation, apiVersion: operation === "Update" ? apiVersion : undefined, subresource });
  const owners = conflicts
    .toSorted((a, b) => (order(a) < order(b) ? -1 : 1))
    .map((entry) => ({ who: describeOwner(entry), fields: inServerOrder(entry.fields, []).map(serverPath) }));
  const causes = owners.flatMap(({ who, fields }) =>
    fields.map((field) => ({ reason: "FieldManagerConflict", message: `conflict with ${who}`, field })),
  );
  const summary =
    causes.length === 1
      ? causes.map(({ message, field }) => `conflict: ${message}: ${field}`).join("")
      : `conflicts: ${owners.map(({ who, fields }) => [`conflicts with ${who}:`, ...fields].join("\n- ")).join("\n")}`;
  return new Refusal(409, "Conflict", `Apply failed with ${causes.length} ${summary}`, { causes });
}

function describeOwner({ manager, operation, subresource, apiVersion }: Entry): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : "";
  return JSON.stringify(manager) + through + (operation === "Update" ? ` using ${apiVersion}` : "");
}

/** At each level, the members come before all that lies below any of them. */
function inServerOrder(set: FieldSet, prefix: Path): Path[] {
  const byStep = new Intl.Collator("en", { numeric: true }).compare;
  const children = [...set.children].sort(([a], [b]) => (a.startsWith("f:") ? (a < b ? -1 : 1) : byStep(a, b)));
  return [
    ...children.filter(([, child]) => child.member).map(([step]) => [...prefix, step]),
    ...children.flatMap(([step, child]) => inServerOrder(child, [...prefix, step])),
  ];
}

/** A path as a server spells it in messages: `.spec.ports[port=80,protocol="TCP"].name`. */
function serverPath(path: Path): string {
  return path.map(spellStep).join("");
}

function spellStep(step: Step): string {
  const text = step.slice(2);
  if (step.startsWith("f:")) return `.${text}`;
  if (step.startsWith("v:")) return `[=${spellValue(parseJson(text))}]`;
  return `[${step.startsWith("k:") ? spellMembers(parseJson(text) as JsonObject).join(",") : text}]`;
}

function spellMembers(object: JsonObject): string[] {
  return Object.entries(object).map(([name, value]) => `${name}=${spellValue(value)}`);
}

function spellValue(value: Json): string {
  if (isList(value)) return `[${value.map(spellValue).join(",")}]`;
  return isObject(value) ? spellMembers(value).join("") : stringifyJson(value);
}
