import { isEmpty, isList, isObject, putMember, type Json, type JsonObject } from "../base/json.js";
import { fieldStep, indexStep, itemStep, keyValue, refuse, type Path, type Step } from "../fieldpath/path.js";
import { anySchema, isAtomic, memberSchema, omitsEmpty, type ListSchema, type Schema } from "../schema/schema.js";
import { decodingWithin, storedForNull, type Decoding } from "./decoding.js";
import { refuseType, tagOf, validateScalar, validateText } from "./validate-scalar.js";
import { checkUnsetCriteria, checkUnsetEntry, isCriteria } from "./validate-selector.js";

type Unwrapped = { value: Json; checked: true } | { value: unknown; checked: false };

export interface ValidateOptions {
  /** Opens a value that stands for data, such as a builder. `checked` says that it is known to fit `schema`. */
  readonly unwrap?: (value: unknown, schema: Schema) => Unwrapped | undefined;
  /** Refuses a value that is too large for any request. */
  readonly limitSize?: boolean;
  /** Present for a manifest, whose nulls and unknown fields are read as a server reads them. */
  readonly decoding?: Decoding;
}

const MAX_DEPTH = 256;
/** The largest body that an API server reads. */
const MAX_SIZE = 3 * 2 ** 20;

/** The models of @kubernetes/client-node describe their properties, some of which are not named as on the wire. */
interface ModelClass {
  readonly attributeTypeMap?: readonly { readonly name: string; readonly baseName: string }[];
}

/** Checks a value against its schema and returns a copy as plain JSON, without its `undefined` members. */
export function validate(schema: Schema, input: unknown, path: Path, options: ValidateOptions): Json {
  return validator(path, options).checkValue(schema, input, options.decoding);
}

/** Checks one item of the list at `path`, which must have its keys. */
export function validateItem(
  list: ListSchema,
  input: unknown,
  index: number,
  path: Path,
  options: ValidateOptions,
): Json {
  return validator(path, options).checkItem(list, input, index);
}

export function refuseUnknownField(schema: Schema, key: string, parent: Path): never {
  const loosely = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]|s$/g, "");
  const known = schema.type === "object" ? [...schema.fields().keys()] : [];
  const near = known.find((name) => loosely(name) === loosely(key));
  const advice = near ? ` Did you mean ${JSON.stringify(near)}?` : newerClusterAdvice(schema);
  return refuse([...parent, fieldStep(key)], `unknown field.${advice}`);
}

function newerClusterAdvice(schema: Schema): string {
  if (schema.type !== "object" || !schema.generatedFrom) return "";
  const cure = 'If your cluster is newer, run "npx gen-applyconfig --cluster" and import the builders that it writes.';
  return ` These builders are of Kubernetes ${schema.generatedFrom}. ${cure}`;
}

interface Validator {
  checkValue(schema: Schema, input: unknown, decoding?: Decoding): Json;
  checkItem(list: ListSchema, input: unknown, index: number, decoding?: Decoding): Json;
}

/** One pass over the value at `path`. */
function validator(path: Path, { unwrap, limitSize }: ValidateOptions): Validator {
  // The way to the value at hand: a member's key, or what gives an item's step. Only a refusal needs it as a path.
  const trail: (string | (() => Step))[] = [];
  const locate = (): Path => [...path, ...trail.map((step) => (typeof step === "string" ? fieldStep(step) : step()))];
  let room = limitSize ? MAX_SIZE : Infinity;

  /** `size` is the least that a part takes as JSON. */
  function spend(size: number): void {
    room -= size;
    if (room < 0) refuse(locate(), "the value passes 3 MiB here, which is the most that a server takes. Split it up.");
  }

  function checkValue(schema: Schema, input: unknown, decoding?: Decoding): Json {
    if (trail.length > MAX_DEPTH) {
      refuse(locate().slice(0, 8), `nested more than ${MAX_DEPTH} deep. Does it contain itself?`);
    }
    spend(typeof input === "string" ? input.length + 2 : 2);
    if (input === null) {
      const stored = schema.nullable ? null : decoding && storedForNull(schema, decoding);
      if (stored !== undefined) return stored;
    }
    const wrapped = unwrap?.(input, schema);
    if (wrapped?.checked) return wrapped.value;
    const value = wrapped ? wrapped.value : input;
    switch (schema.type) {
      case "object":
      case "map":
        return checkMembers(schema, value, decoding);
      case "list":
        return checkList(schema, value, decoding);
      case "any":
        if (isList(value)) return checkList({ type: "list", items: anySchema }, value);
        if (isObject(value) && tagOf(value) === "Object") return checkMembers(schema, value);
    }
    return validateScalar(schema.type, value, locate);
  }

  function checkMembers(schema: Schema, value: unknown, outer?: Decoding): JsonObject {
    if (tagOf(value) !== "Object") refuseType(locate(), "an object", value);
    const members = value as Record<string, unknown>;
    const decoding = outer && decodingWithin(schema, outer);
    const model = (members.constructor as ModelClass | undefined)?.attributeTypeMap;
    const result: Record<string, Json> = {};
    let unsetCriteria: string | undefined;
    for (const property of Object.keys(members)) {
      const child = members[property];
      if (child === undefined) {
        // A model may hold `undefined` for each field that the server did not send.
        if (model) continue;
        if (isEntry(schema, property) && !isCriteria([], property)) checkUnsetEntry(locate(), property);
        if (isCriteria(locate(), property)) unsetCriteria = property;
        continue;
      }
      spend(property.length);
      const key = model?.find?.(({ name }) => name === property)?.baseName ?? property;
      const field = memberSchema(schema, key);
      if (!field && !decoding?.lenient) refuseUnknownField(schema, key, locate());
      trail.push(validateText(key, locate));
      if (!field) decoding?.onPruned(locate());
      else if (child === null && schema.type === "object" && !field.nullable && (decoding || field.serverOwned)) {
        // A null field is an unset one. But a server gives a volume with no source this one, which nobody would own.
        if (key === "emptyDir" && decoding?.typed && hasNoSource(members)) result.emptyDir = {};
      } else if (field.serverOwned) refuse(locate(), "the server sets this field. Leave it out.");
      else {
        const checked = checkValue(field, child, decoding);
        if (!omitsEmpty(schema, field) || !isEmpty(checked)) putMember(result, key, checked);
      }
      trail.pop();
    }
    if (unsetCriteria !== undefined) checkUnsetCriteria(result, locate(), unsetCriteria);
    return result;
  }

  function checkList(list: ListSchema, value: unknown, decoding?: Decoding): Json[] {
    if (!isList(value)) refuseType(locate(), "an array", value);
    const seen = isAtomic(list) ? undefined : new Set<Step>();
    const items: Json[] = [];
    for (const input of value) {
      // Where items merge, a server cannot tell which one a null is.
      const item = checkItem(list, input, items.length, seen && input === null ? undefined : decoding);
      items.push(item);
      if (seen && seen.add(itemStep(list, item)).size < items.length) {
        refuse([...locate(), itemStep(list, item)], "the list holds this item twice.");
      }
    }
    return items;
  }

  function checkItem(list: ListSchema, input: unknown, index: number, decoding?: Decoding): Json {
    trail.push(() => stepForErrors(list, unwrap?.(input, list.items)?.value ?? input, index));
    const item = checkValue(list.items, input, decoding);
    const missing = list.keys?.find((key) => keyValue(list, item, key) === undefined);
    if (missing !== undefined) {
      refuse([...locate(), fieldStep(missing)], "missing. Items of this list merge by this key.");
    }
    trail.pop();
    return item;
  }

  return { checkValue, checkItem };
}

/** Whether a key is data, and not a field that the schema names. */
function isEntry(schema: Schema, key: string): boolean {
  return schema.type !== "object" || (schema.open === true && !schema.fields().has(key));
}

function hasNoSource(volume: Record<string, unknown>): boolean {
  return Object.keys(volume).every((key) => key === "name" || !volume[key]);
}

/** An item that is not yet checked is named by its key if it plainly has one, else by its position. */
function stepForErrors(list: ListSchema, item: unknown, index: number): Step {
  const isPlain = (value: unknown): boolean => typeof value === "string" || Number.isFinite(value);
  const named = isObject(item) && list.keys?.every((key) => isPlain(keyValue(list, item, key)));
  return named ? itemStep(list, item) : indexStep(index);
}
