import { fieldStep, indexStep, itemStep, keyValue, refuse, type Path, type Step } from "../fieldpath/path.js";
import { member, putMember, type Json, type JsonObject } from "../base/json.js";
import { anySchema, memberSchema, type ListSchema, type Schema } from "../schema/schema.js";
import { refuseType, tagOf, validateScalar, validateText } from "./validate-scalar.js";

export interface ValidateOptions {
  /** Opens a value that stands for data, such as a builder. `checked` says that it is known to fit `schema`. */
  readonly unwrap?: (value: object, schema: Schema) => { value: Json; checked: boolean } | undefined;
  /** Leaves out members that are `null` where the schema does not allow it. */
  readonly dropNulls?: boolean;
}

const MAX_DEPTH = 200;

/** Checks a value against its schema and returns a copy as plain JSON, without its `undefined` members. */
export function validate(schema: Schema, input: unknown, path: Path, options: ValidateOptions): Json {
  if (path.length > MAX_DEPTH) refuse(path.slice(0, 8), `nested more than ${MAX_DEPTH} deep. Does it contain itself?`);
  if (input === null && schema.nullable) return null;
  const wrapped = typeof input === "object" && input !== null ? options.unwrap?.(input, schema) : undefined;
  if (wrapped?.checked) return wrapped.value;
  const value = wrapped ? wrapped.value : input;
  switch (schema.type) {
    case "object":
    case "map":
      return validateMembers(schema, value, path, options);
    case "list":
      return validateList(schema, value, path, options);
    case "any":
      if (Array.isArray(value)) return validateList({ type: "list", items: anySchema }, value, path, options);
      if (tagOf(value) === "Object") return validateMembers(schema, value, path, options);
  }
  return validateScalar(schema.type, value, path);
}

function validateMembers(schema: Schema, value: unknown, path: Path, options: ValidateOptions): JsonObject {
  if (tagOf(value) !== "Object") refuseType(path, "an object", value);
  const result: Record<string, Json> = {};
  for (const [key, child] of Object.entries(value as Record<string, unknown>)) {
    if (child === undefined) continue;
    const childPath = [...path, fieldStep(validateText(key, path))];
    const childSchema = memberSchema(schema, key) ?? refuseUnknownField(schema, key, path);
    if (child === null && options.dropNulls && !childSchema.nullable) continue;
    if (childSchema.serverOwned) refuse(childPath, "the server sets this field. Leave it out.");
    putMember(result, key, validate(childSchema, child, childPath, options));
  }
  return result;
}

export function refuseUnknownField(schema: Schema, key: string, parent: Path): never {
  const loosely = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]|s$/g, "");
  const known = schema.type === "object" ? [...schema.fields().keys()] : [];
  const near = known.find((name) => loosely(name) === loosely(key));
  return refuse([...parent, fieldStep(key)], `unknown field.${near ? ` Did you mean ${JSON.stringify(near)}?` : ""}`);
}

function validateList(schema: ListSchema, value: unknown, path: Path, options: ValidateOptions): Json[] {
  if (!Array.isArray(value)) refuseType(path, "an array", value);
  const items = Array.from(value, (item, index) => validateItem(schema, item, index, path, options));
  if (schema.keys || schema.set) {
    const seen = new Set<Step>();
    for (const item of items) {
      const step = itemStep(schema, item);
      if (seen.has(step)) refuse([...path, step], "the list holds this item twice.");
      seen.add(step);
    }
  }
  return items;
}

/** Checks one item of the list at `path`, which must have its keys. */
export function validateItem(
  list: ListSchema,
  input: unknown,
  index: number,
  path: Path,
  options: ValidateOptions,
): Json {
  const itemPath = [...path, stepForErrors(list, input, index, options)];
  const item = validate(list.items, input, itemPath, options);
  const missing = list.keys?.find((key) => keyValue(list, item, key) === undefined);
  if (missing !== undefined)
    refuse([...itemPath, fieldStep(missing)], "missing. Items of this list merge by this key.");
  return item;
}

/** An item that is not yet checked is named by its key if it plainly has one, else by its position. */
function stepForErrors(list: ListSchema, input: unknown, index: number, options: ValidateOptions): Step {
  if (!list.keys || typeof input !== "object" || input === null) return indexStep(index);
  const item = options.unwrap?.(input, list.items)?.value ?? (input as Json);
  const plain = (key: string): boolean =>
    member(item, key) !== null && ["string", "number", "boolean"].includes(typeof keyValue(list, item, key));
  return list.keys.every(plain) && !list.keys.some((key) => Number.isNaN(member(item, key)))
    ? itemStep(list, item)
    : indexStep(index);
}
