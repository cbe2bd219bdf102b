import { at, type FieldSet } from "../fieldpath/field-set.js";
import { fieldStep, keyStep, refuse, valueStep, type Path, type Step } from "../fieldpath/path.js";
import { isList, isObject, jsonEqual, member, putMember, type Json, type JsonObject } from "../base/json.js";
import { parseJson } from "../base/json-text.js";
import { isAtomic, memberSchema, type ListSchema, type Schema } from "../schema/schema.js";
import { groupParts, isNamedField, partsOf } from "./parts.js";

export interface ExtractOptions {
  /** What all other owners own. It stands in for the schema where that does not know a field. */
  readonly others: FieldSet;
  /** A built-in kind does not store zero values, though it records who owns them. */
  readonly builtIn: boolean;
}

/** The part of a stored value that `fields` covers, as a config that claims exactly those fields again. */
export function extractFields(
  schema: Schema | undefined,
  value: Json,
  fields: FieldSet,
  path: Path,
  options: ExtractOptions,
): Json {
  if (schema && isAtomic(schema)) return structuredClone(value);
  if (fields.children.size === 0) {
    // An applied `{}` is recorded like an atomic value, but what is now inside it belongs to others.
    const granular = schema ? partsOf(schema, value) : at(options.others, path).children.size > 0;
    if (!granular) return structuredClone(value);
    return isList(value) ? [] : {};
  }
  if (isList(value)) return extractItems(schema?.type === "list" ? schema : undefined, value, fields, path, options);
  if (!isObject(value)) return value;

  const result: Record<string, Json> = {};
  for (const [key, child] of Object.entries(value)) {
    const step = fieldStep(key);
    const owned = fields.children.get(step);
    const below = schema && memberSchema(schema, key);
    if (owned) putMember(result, key, extractFields(below, child, owned, [...path, step], options));
  }
  for (const [step, owned] of options.builtIn && schema ? fields.children : []) {
    // `null` claims the field without changing it. A zero would be wrong for a field that can be unset.
    const unstored = owned.children.size === 0 && member(value, step.slice(2)) === undefined;
    if (unstored && schema && isNamedField(schema, step)) putMember(result, step.slice(2), null);
  }
  return result;
}

function extractItems(
  list: ListSchema | undefined,
  items: readonly Json[],
  fields: FieldSet,
  path: Path,
  options: ExtractOptions,
): Json[] {
  const parts = list ? partsOf(list, items) : items.map((value) => ({ step: guessStep(value, fields), value }));
  const result: Json[] = [];
  for (const [step, [{ value }, duplicate]] of groupParts(parts)) {
    const owned = fields.children.get(step);
    if (!owned) continue;
    if (step.startsWith("v:")) result.push(structuredClone(value));
    else if (duplicate) refuse([...path, step], "the object holds this item twice, which an apply cannot express.");
    else {
      const item = extractFields(list?.items, value, owned, [...path, step], options) as JsonObject;
      result.push({ ...neededKeys(list, value, step), ...item });
    }
  }
  return result;
}

/** An item must name its key, but a key field that has its default need not be claimed. */
function neededKeys(list: ListSchema | undefined, item: Json, step: Step): JsonObject {
  const needed = ([name, value]: [string, Json]): boolean =>
    member(item, name) !== undefined && !jsonEqual(value, list && memberSchema(list.items, name)?.default);
  return Object.fromEntries(Object.entries(keyOf(step)).filter(needed));
}

/** For a list that the schema does not know, the recorded steps show how its items are told apart. */
function guessStep(item: Json, fields: FieldSet): Step {
  const [sample] = fields.children.keys();
  if (!sample?.startsWith("k:")) return valueStep(item);
  return keyStep(Object.fromEntries(Object.keys(keyOf(sample)).map((name) => [name, member(item, name) ?? null])));
}

function keyOf(step: Step): JsonObject {
  return parseJson(step.slice(2)) as JsonObject;
}
