import { groupBy } from "../base/group-by.js";
import { fieldStep, itemStep, type Step } from "../fieldpath/path.js";
import { isList, isObject, putMember, type Json } from "../base/json.js";
import { anySchema, isAtomic, memberSchema, type Schema } from "../schema/schema.js";

/** A member or an item that can be owned on its own. */
export interface Part {
  readonly step: Step;
  readonly schema: Schema;
  readonly value: Json;
}

/** The parts of a granular value, in order. Anything else is owned whole and has none: the result is undefined. */
export function partsOf(schema: Schema, value: Json | undefined): Part[] | undefined {
  if (isAtomic(schema)) return undefined;
  if (schema.type === "list") {
    if (!isList(value)) return undefined;
    return value.map((item) => ({ step: itemStep(schema, item), schema: schema.items, value: item }));
  }
  if (!isObject(value)) return undefined;
  return Object.keys(value).map((key) => ({
    step: fieldStep(key),
    // A server may be newer than the table.
    schema: memberSchema(schema, key) ?? anySchema,
    value: value[key] as Json,
  }));
}

/** Parts by step. An update can store several items with one key, so each step has a list. */
export function groupParts<P extends { readonly step: Step }>(parts: readonly P[] = []): Map<Step, [P, ...P[]]> {
  return groupBy(parts, ({ step }) => step);
}

/** The reverse of `partsOf`. */
export function assemble(schema: Schema, parts: readonly Part[]): Json {
  if (schema.type === "list") return parts.map((part) => part.value);
  const object: Record<string, Json> = {};
  for (const { step, value } of parts) putMember(object, step.slice(2), value);
  return object;
}

/** The schema one step down, or undefined if the schema has no such place. */
export function schemaAtStep(schema: Schema, step: Step): Schema | undefined {
  if (step.startsWith("f:")) return memberSchema(schema, step.slice(2));
  return schema.type === "list" ? schema.items : undefined;
}

/** Whether the step is a field that the schema names, as opposed to a map entry, a free-form member or an item. */
export function isNamedField(schema: Schema, step: Step): boolean {
  return schema.type === "object" && step.startsWith("f:") && schema.fields().has(step.slice(2));
}
