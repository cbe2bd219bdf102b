import { itemStep } from "../../../fieldpath/path.js";
import { isList, isObject, member, type Json, type JsonObject } from "../../../base/json.js";
import { hasObjectMeta } from "../../../schema/object-meta.js";
import { unicodeEscape } from "../../../base/printable.js";
import { memberSchema, type ListSchema, type Schema } from "../../../schema/schema.js";
import { required, type Cause } from "../refusal.js";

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

/** Where a value is. A server spells map keys in one way when it checks types, and in another when it checks lists. */
interface Place {
  readonly dotted: string;
  readonly bracketed: string;
}

/**
 * The values that do not fit the schema. Only with a `custom` schema does a server look at the keys of lists: a built-in
 * list may hold one key twice.
 */
export function valueFaults(
  schema: Schema,
  value: Json,
  custom: boolean,
  place = { dotted: "", bracketed: "" },
): Cause[] {
  if (schema.type === "any" || (value === null && schema.nullable)) return [];
  const [accepted, type, field] = [ACCEPTED[schema.type], typeOf(value), place.dotted];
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
  if (schema.type === "microTime" && !MICRO_TIME.test(value as string)) {
    const message = `parsing time ${JSON.stringify(value)} as "2006-01-02T15:04:05.000000Z07:00"`;
    return [{ reason: "FieldValueInvalid", message, field }];
  }
  if (schema.type === "list" && isList(value)) {
    const faults = value.flatMap((item, index) => valueFaults(schema.items, item, custom, itemPlace(place, index)));
    return custom && (schema.keys || schema.set) ? [...faults, ...keyFaults(schema, value, place)] : faults;
  }
  return isObject(value) ? memberFaults(schema, value, custom, place) : [];
}

function memberFaults(schema: Schema, value: JsonObject, custom: boolean, { dotted, bracketed }: Place): Cause[] {
  const isMetadata = schema.type === "object" && schema.objectMeta === true;
  const faults = Object.entries(value).flatMap(([key, child]) => {
    const below = memberSchema(schema, key);
    const step = dotted ? `.${key}` : key;
    const place = { dotted: dotted + step, bracketed: bracketed + (schema.type === "map" ? `[${key}]` : step) };
    return below ? valueFaults(below, child, custom && !isMetadata, place) : [];
  });
  // Metadata is read through its Go type, which takes `null` anywhere.
  if (isMetadata) return faults.filter(({ message }) => !message.endsWith('"null"'));
  const isEmbedded = custom && dotted !== "" && hasObjectMeta(schema);
  return isEmbedded ? [...faults, ...missing(["apiVersion", "kind"], value, bracketed)] : faults;
}

function keyFaults(list: ListSchema, items: readonly Json[], place: Place): Cause[] {
  const counts = new Map<string, number>();
  return items.flatMap((item, index): Cause[] => {
    const { dotted, bracketed: field } = itemPlace(place, index);
    const faults = isObject(item) ? missing(list.keys ?? [], item, dotted) : [];
    const step = itemStep(list, item);
    counts.set(step, (counts.get(step) ?? 0) + 1);
    if (counts.get(step) !== 2) return faults;
    const shown = list.keys ? step.slice(2).replace(/[<>&]/g, unicodeEscape) : step.slice(2);
    const message = `Duplicate value: ${shown}`;
    return [...faults, { reason: "FieldValueDuplicate", message, field }];
  });
}

function itemPlace({ dotted, bracketed }: Place, index: number): Place {
  return { dotted: `${dotted}[${index}]`, bracketed: `${bracketed}[${index}]` };
}

function missing(names: readonly string[], object: JsonObject, parent: string): Cause[] {
  return names.filter((name) => member(object, name) === undefined).map((name) => required(`${parent}.${name}`));
}

function typeOf(value: Json): string {
  if (value === null) return "null";
  if (typeof value === "bigint" || Number.isInteger(value)) return "integer";
  return isList(value) ? "array" : typeof value;
}
