import { itemStep } from "../../fieldpath/path.js";
import { isList, isObject, member, type Json } from "../../schema/json.js";
import { memberSchema, type ListSchema, type Schema } from "../../schema/schema.js";
import type { Cause } from "../refusal.js";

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

/**
 * The values that do not fit the schema. Only a CRD's server looks at the `keys` of lists: a built-in list may hold
 * one key twice.
 */
export function valueFaults(schema: Schema, value: Json, keys: boolean, field = ""): Cause[] {
  if (schema.type === "any" || (value === null && schema.nullable)) return [];
  const [accepted, type] = [ACCEPTED[schema.type], typeOf(value)];
  if (!accepted.includes(type) && !(type === "integer" && schema.type === "number")) {
    const message = `Invalid value: "${type}": ${field} in body must be of type ${accepted.join(",")}: "${type}"`;
    return [{ reason: "FieldValueTypeInvalid", message, field }];
  }
  if (schema.type === "quantity" && !QUANTITY.test(value as string)) {
    const pattern = "^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$";
    return [
      { reason: "FieldValueInvalid", message: `quantities must match the regular expression '${pattern}'`, field },
    ];
  }
  if (schema.type === "list" && isList(value)) {
    const faults = value.flatMap((item, index) => valueFaults(schema.items, item, keys, `${field}[${index}]`));
    return keys && (schema.keys || schema.set) ? [...faults, ...keyFaults(schema, value, field)] : faults;
  }
  if (!isObject(value)) return [];
  // Metadata is read through its Go type, which takes `null` anywhere.
  const inMetadata = schema.type === "object" && schema.objectMeta === true;
  return Object.entries(value).flatMap(([key, child]) => {
    const below = memberSchema(schema, key);
    const faults = below ? valueFaults(below, child, keys && !inMetadata, field ? `${field}.${key}` : key) : [];
    return inMetadata ? faults.filter(({ message }) => !message.endsWith('"null"')) : faults;
  });
}

function keyFaults(list: ListSchema, items: readonly Json[], field: string): Cause[] {
  const counts = new Map<string, number>();
  return items.flatMap((item, index): Cause[] => {
    const missing = isObject(item) ? (list.keys?.filter((key) => member(item, key) === undefined) ?? []) : [];
    const place = `${field}[${index}]`;
    const faults = missing.map((key) => ({
      reason: "FieldValueRequired",
      message: "Required value",
      field: `${place}.${key}`,
    }));
    const step = itemStep(list, item);
    counts.set(step, (counts.get(step) ?? 0) + 1);
    if (counts.get(step) !== 2) return faults;
    return [...faults, { reason: "FieldValueDuplicate", message: `Duplicate value: ${step.slice(2)}`, field: place }];
  });
}

function typeOf(value: Json): string {
  if (value === null) return "null";
  if (typeof value === "bigint" || Number.isInteger(value)) return "integer";
  return isList(value) ? "array" : typeof value;
}
