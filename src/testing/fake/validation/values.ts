// The faults that a kind's table shows.
import { isComposite, isList, isObject, member, type Json, type JsonObject } from "../../../base/json.js";
import { unicodeEscape } from "../../../base/printable.js";
import { itemStep } from "../../../fieldpath/path.js";
import type { Kind } from "../../../schema/kind.js";
import { hasObjectMeta } from "../../../schema/object-meta.js";
import { memberSchema, type ListSchema, type Schema } from "../../../schema/schema.js";
import { duplicate, required, wrongType, type Cause } from "../refusal.js";
import { isBase64 } from "./formats.js";

const ACCEPTED: Record<Exclude<Schema["type"], "any">, readonly string[]> = {
  string: ["string"],
  dateTime: ["string"],
  time: ["string"],
  microTime: ["string"],
  quantity: ["string"],
  boolean: ["boolean"],
  number: ["number"],
  integer: ["integer"],
  int32: ["integer"],
  intOrString: ["integer", "string"],
  object: ["object"],
  map: ["object"],
  list: ["array"],
};

const QUANTITY = /^[+-]?[0-9.]+(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;
/** Exactly six digits of a second, so what `toISOString` gives is refused. */
const MICRO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]\d\d:\d\d)$/;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

/** By kind, the map whose values are bytes. A table has no word for that. */
const BYTES = new Map([
  ["ConfigMap", "binaryData"],
  ["Secret", "data"],
]);

/** Why a built-in object does not fit its Go type. */
export function decodingFaults(kind: Kind, object: JsonObject): Cause[] {
  const faults = typeFaults(kind.schema, object, true);
  const name = BYTES.get(kind.kind);
  for (const [key, text] of Object.entries((name && object[name]) ?? {})) {
    if (typeof text !== "string" || isBase64(text.replace(/[\r\n]/g, ""))) continue;
    faults.push({ reason: "FieldValueInvalid", message: "illegal base64 data", field: `${name}.${key}` });
  }
  return faults;
}

/** The values that are not of their types. A `typed` value is read into a Go type, as all metadata is. */
export function typeFaults(schema: Schema, value: Json, typed: boolean, path = "", faults: Cause[] = []): Cause[] {
  if (schema.type === "any" || (value === null && (typed || schema.nullable))) return faults;
  const [accepted, type] = [ACCEPTED[schema.type], typeOf(value)];
  if (!accepted.includes(type) && !(type === "integer" && schema.type === "number")) {
    faults.push(wrongType(path, accepted.join(), type));
  } else if (schema.type === "list" && isList(value)) {
    for (const [index, item] of value.entries()) {
      typeFaults(schema.items, item, typed, `${path}[${index}]`, faults);
      // A built-in list may hold an item with no key.
      if (!typed && schema.keys && isObject(item)) faults.push(...missing(schema.keys, item, `${path}[${index}]`));
    }
  } else if (isObject(value)) {
    const isTyped = typed || (schema.type === "object" && schema.objectMeta === true);
    for (const key of Object.keys(value)) {
      const below = memberSchema(schema, key);
      if (below) typeFaults(below, value[key] as Json, isTyped, path ? `${path}.${key}` : key, faults);
    }
  } else {
    const message = typed ? parsingProblem(schema, value) : undefined;
    if (message) faults.push({ reason: "FieldValueInvalid", message, field: path });
  }
  return faults;
}

function parsingProblem({ type }: Schema, value: Json): string | undefined {
  if (typeof value !== "string") {
    const overflows = (type === "int32" || type === "intOrString") && (Number(value) | 0) !== Number(value);
    return overflows ? `cannot unmarshal number ${Number(value)} into a value of type int32` : undefined;
  }
  if (type === "quantity" && !QUANTITY.test(value)) {
    return "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
  }
  if (type === "time" && !TIME.test(value)) {
    return `parsing time ${JSON.stringify(value)} as "2006-01-02T15:04:05Z07:00"`;
  }
  if (type === "microTime" && !MICRO_TIME.test(value)) {
    return `parsing time ${JSON.stringify(value)} as "2006-01-02T15:04:05.000000Z07:00"`;
  }
  return undefined;
}

/** Of a custom resource: items that repeat a key, and embedded resources that do not say what they are. */
export function shapeFaults(schema: Schema, value: Json, path = "", faults: Cause[] = []): Cause[] {
  if (schema.type === "list" && isList(value)) {
    for (const [index, item] of value.entries()) shapeFaults(schema.items, item, `${path}[${index}]`, faults);
    if ((schema.keys || schema.set) && value.length > 1) faults.push(...duplicates(schema, value, path));
  } else if (isObject(value) && (schema.type === "map" || (schema.type === "object" && !schema.objectMeta))) {
    for (const [key, child] of Object.entries(value)) {
      const below = isComposite(child) ? memberSchema(schema, key) : undefined;
      if (below)
        shapeFaults(below, child, schema.type === "map" ? `${path}[${key}]` : path ? `${path}.${key}` : key, faults);
    }
    if (path !== "" && hasObjectMeta(schema)) faults.push(...missing(["apiVersion", "kind"], value, path));
  }
  return faults;
}

function duplicates(list: ListSchema, items: readonly Json[], path: string): Cause[] {
  const counts = new Map<string, number>();
  return items.flatMap((item, index) => {
    const step = itemStep(list, item);
    counts.set(step, (counts.get(step) ?? 0) + 1);
    if (counts.get(step) !== 2) return [];
    return duplicate(`${path}[${index}]`, list.keys ? step.slice(2).replace(/[<>&]/g, unicodeEscape) : step.slice(2));
  });
}

function missing(names: readonly string[], object: JsonObject, parent: string): Cause[] {
  return names.filter((name) => member(object, name) === undefined).map((name) => required(`${parent}.${name}`));
}

/** As OpenAPI names it. */
export function typeOf(value: Json): string {
  if (value === null) return "null";
  if (typeof value === "bigint" || Number.isInteger(value)) return "integer";
  return isList(value) ? "array" : typeof value;
}
