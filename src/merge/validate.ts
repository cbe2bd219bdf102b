import { member, putMember, type Json, type JsonObject } from "../base/json.js";
import { fieldStep, indexStep, itemStep, keyValue, refuse, type Path, type Step } from "../fieldpath/path.js";
import { anySchema, memberSchema, type ListSchema, type Schema } from "../schema/schema.js";
import { decodingWithin, storedForNull, type Decoding } from "./decoding.js";
import { refuseType, tagOf, validateScalar, validateText, type Locate } from "./validate-scalar.js";

export interface ValidateOptions {
  /** Opens a value that stands for data, such as a builder. `checked` says that it is known to fit `schema`. */
  readonly unwrap?: (value: object, schema: Schema) => { value: Json; checked: boolean } | undefined;
  /** Refuses a value that is too large for any request. */
  readonly limitSize?: boolean;
  /** Present for a manifest, whose nulls and unknown fields are read as a server reads them. */
  readonly decoding?: Decoding;
}

const MAX_DEPTH = 200;
/** The largest body that an API server reads. */
const MAX_SIZE = 3 * 1024 * 1024;

/** The models of @kubernetes/client-node describe their properties, some of which are not named as on the wire. */
interface ModelClass {
  readonly attributeTypeMap?: readonly { readonly name: string; readonly baseName: string }[];
}

/** One pass over a value. */
interface Walk {
  readonly options: ValidateOptions;
  /** The way from the start to the value at hand: a member's key, or what gives an item's step. */
  readonly trail: (string | (() => Step))[];
  readonly locate: Locate;
  /** What is left of the size limit. A value counts 2 and text its length, which is the least that they take as JSON. */
  room: number;
}

/** Checks a value against its schema and returns a copy as plain JSON, without its `undefined` members. */
export function validate(schema: Schema, input: unknown, path: Path, options: ValidateOptions): Json {
  return validateValue(schema, input, startWalk(path, options), options.decoding);
}

/** Checks one item of the list at `path`, which must have its keys. */
export function validateItem(
  list: ListSchema,
  input: unknown,
  index: number,
  path: Path,
  options: ValidateOptions,
): Json {
  return validateListItem(list, input, index, startWalk(path, options), options.decoding);
}

export function refuseUnknownField(schema: Schema, key: string, parent: Path): never {
  const loosely = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]|s$/g, "");
  const known = schema.type === "object" ? [...schema.fields().keys()] : [];
  const near = known.find((name) => loosely(name) === loosely(key));
  return refuse([...parent, fieldStep(key)], `unknown field.${near ? ` Did you mean ${JSON.stringify(near)}?` : ""}`);
}

function startWalk(path: Path, options: ValidateOptions): Walk {
  const trail: Walk["trail"] = [];
  const locate = (): Path => [...path, ...trail.map((step) => (typeof step === "string" ? fieldStep(step) : step()))];
  return { options, trail, locate, room: options.limitSize ? MAX_SIZE : Infinity };
}

function spend(walk: Walk, size: number): void {
  walk.room -= size;
  if (walk.room < 0) refuse(walk.locate(), "the value passes 3 MiB here, which is the most that a server takes.");
}

function validateValue(schema: Schema, input: unknown, walk: Walk, decoding: Decoding | undefined): Json {
  if (walk.trail.length > MAX_DEPTH) {
    refuse(walk.locate().slice(0, 8), `nested more than ${MAX_DEPTH} deep. Does it contain itself?`);
  }
  spend(walk, typeof input === "string" ? input.length + 2 : 2);
  if (input === null) {
    const stored = schema.nullable ? null : decoding && storedForNull(schema, decoding);
    if (stored !== undefined) return stored;
  }
  const wrapped = typeof input === "object" && input !== null ? walk.options.unwrap?.(input, schema) : undefined;
  if (wrapped?.checked) return wrapped.value;
  const value = wrapped ? wrapped.value : input;
  switch (schema.type) {
    case "object":
    case "map":
      return validateMembers(schema, value, walk, decoding);
    case "list":
      return validateList(schema, value, walk, decoding);
    case "any":
      if (Array.isArray(value)) return validateList({ type: "list", items: anySchema }, value, walk, decoding);
      if (typeof value === "object" && tagOf(value) === "Object") return validateMembers(schema, value, walk, decoding);
  }
  return validateScalar(schema.type, value, walk.locate);
}

function validateMembers(schema: Schema, value: unknown, walk: Walk, outer: Decoding | undefined): JsonObject {
  if (tagOf(value) !== "Object") refuseType(walk.locate(), "an object", value);
  const members = value as Record<string, unknown>;
  const decoding = outer && decodingWithin(schema, outer);
  const model = (members.constructor as ModelClass | undefined)?.attributeTypeMap;
  const result: Record<string, Json> = {};
  for (const property of Object.keys(members)) {
    const child = members[property];
    if (child === undefined) continue;
    spend(walk, property.length);
    const key = model?.find?.(({ name }) => name === property)?.baseName ?? wireName(schema, property, members);
    const field = memberSchema(schema, key);
    if (!field && !decoding?.lenient) refuseUnknownField(schema, key, walk.locate());
    walk.trail.push(validateText(key, walk.locate));
    if (!field) decoding?.onPruned(walk.locate());
    else if (child === null && schema.type === "object" && !field.nullable && (decoding || field.serverOwned)) {
      // A null field is an unset one. But a server gives a volume with no source this one, which nobody would own.
      if (key === "emptyDir" && decoding?.typed && hasNoSource(members)) result.emptyDir = {};
    } else if (field.serverOwned) refuse(walk.locate(), "the server sets this field. Leave it out.");
    else putMember(result, key, validateValue(field, child, walk, decoding));
    walk.trail.pop();
  }
  return result;
}

/** An object that is merely typed as a client-node model has its names too: `_from` for `from`. */
function wireName(schema: Schema, property: string, members: object): string {
  if (schema.type !== "object" || schema.open || schema.fields().has(property)) return property;
  const name = property.replace(/^_(?=(?:from|default|enum|int)$)/, "");
  return schema.fields().has(name) && member(members, name) === undefined ? name : property;
}

function hasNoSource(volume: Record<string, unknown>): boolean {
  return Object.keys(volume).every((key) => key === "name" || (volume[key] ?? null) === null);
}

function validateList(schema: ListSchema, value: unknown, walk: Walk, decoding: Decoding | undefined): Json[] {
  if (!Array.isArray(value)) refuseType(walk.locate(), "an array", value);
  const merges = schema.keys ?? schema.set;
  const items: Json[] = [];
  for (let index = 0; index < value.length; index++) {
    const item: unknown = value[index];
    // A server cannot tell which item a null is, so there it stands for nothing.
    items.push(validateListItem(schema, item, index, walk, merges && item === null ? undefined : decoding));
  }
  if (merges && items.length > 1) {
    const seen = new Set<Step>();
    for (const item of items) {
      const step = itemStep(schema, item);
      if (seen.has(step)) refuse([...walk.locate(), step], "the list holds this item twice.");
      seen.add(step);
    }
  }
  return items;
}

function validateListItem(
  list: ListSchema,
  input: unknown,
  index: number,
  walk: Walk,
  decoding: Decoding | undefined,
): Json {
  walk.trail.push(() => stepForErrors(list, input, index, walk.options));
  const item = validateValue(list.items, input, walk, decoding);
  const missing = list.keys?.find((key) => keyValue(list, item, key) === undefined);
  if (missing !== undefined) {
    refuse([...walk.locate(), fieldStep(missing)], "missing. Items of this list merge by this key.");
  }
  walk.trail.pop();
  return item;
}

/** An item that is not yet checked is named by its key if it plainly has one, else by its position. */
function stepForErrors(list: ListSchema, input: unknown, index: number, options: ValidateOptions): Step {
  if (!list.keys || typeof input !== "object" || input === null) return indexStep(index);
  const item = options.unwrap?.(input, list.items)?.value ?? (input as Json);
  const isPlain = (key: string): boolean => {
    const value = keyValue(list, item, key);
    return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  };
  return list.keys.every(isPlain) ? itemStep(list, item) : indexStep(index);
}
