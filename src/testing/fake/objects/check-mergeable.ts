import { itemStep, keyValue, type Path } from "../../../fieldpath/path.js";
import { isList, isObject, type Json } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import { memberSchema, type ListSchema, type Schema } from "../../../schema/schema.js";
import { serverPath } from "./server-path.js";

const TEXT = ["string", "dateTime"];
const NUMERIC = ["number", "integer", "int32"];

/** Why a server could not merge this body of an apply, in its words. `null` fits everywhere, and so does a fraction. */
export function intentFaults(schema: Schema, value: Json, path: Path = []): string[] {
  if (value === null || schema.type === "any") return [];
  const fault = (problem: string): string[] => [`${serverPath(path)}: ${problem}`];
  if (schema.type === "list") {
    return isList(value) ? itemFaults(schema, value, path) : fault(`expected list, got &{${goText(value)}}`);
  }
  if (schema.type === "object" || schema.type === "map") {
    if (!isObject(value)) return fault(`expected map, got &{${goText(value)}}`);
    return Object.entries(value).flatMap(([key, child]) => {
      const [below, childPath] = [memberSchema(schema, key), [...path, `f:${key}`]];
      return below ? intentFaults(below, child, childPath) : `${serverPath(childPath)}: field not declared in schema`;
    });
  }
  if (TEXT.includes(schema.type) && typeof value !== "string") {
    return fault(`expected string, got &value.valueUnstructured{Value:${stringifyJson(value)}}`);
  }
  if (schema.type === "boolean" && typeof value !== "boolean")
    return fault(`expected boolean, got &{${goText(value)}}`);
  if (NUMERIC.includes(schema.type) && typeof value !== "number" && typeof value !== "bigint") {
    return fault(`expected numeric (int or float), got ${goType(value)}`);
  }
  return [];
}

function itemFaults(list: ListSchema, items: readonly Json[], path: Path): string[] {
  if (!list.keys && !list.set) return items.flatMap((item, i) => intentFaults(list.items, item, [...path, `i:${i}`]));
  const faults: string[] = [];
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    const keyless = keyFault(list, item);
    if (keyless) return [...faults, `${serverPath(path)}: element ${index}: ${keyless}`];
    const step = itemStep(list, item);
    if (seen.has(step)) faults.push(`${serverPath(path)}: duplicate entries for key ${serverPath([step])}`);
    seen.add(step);
    faults.push(...intentFaults(list.items, item, [...path, step]));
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
