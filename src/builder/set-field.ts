import { isEmpty, isList, isObject, member, type Json } from "../base/json.js";
import { fieldStep, itemStep, refuse, type Path, type Step } from "../fieldpath/path.js";
import { layOver, settle, type Draft } from "../merge/overlay.js";
import { refuseType } from "../merge/validate-scalar.js";
import { refuseUnknownField, validate, validateItem, type ValidateOptions } from "../merge/validate.js";
import { isAtomic, memberSchema, type ListSchema, type ObjectSchema, type Schema } from "../schema/schema.js";
import { runEdit } from "./callbacks.js";
import { asArgument } from "./state.js";

/** A field that is about to change. */
export interface Slot {
  readonly schema: Schema;
  readonly current: Draft | undefined;
  readonly path: Path;
  /** Left out, it would get a default or be refused. */
  readonly keepsEmpty: boolean;
}

/** Gives the next value of a field; undefined leaves the field out. */
export type Change = (slot: Slot) => Draft | undefined;

/** Gives an object to a callback as a builder, and returns what the callback made of it. */
type EditObject = (schema: ObjectSchema, current: Draft | undefined, path: Path, edit: unknown) => Draft | undefined;

/** What calling a setter with `args` does to its field. */
export function setField(args: readonly unknown[], editObject: EditObject): Change {
  return (slot) => {
    const { schema, current, path } = slot;
    const first = args[0];
    if (first === null && args.length === 1 && schema.nullable) return null;
    if (schema.type === "list" && !isAtomic(schema)) {
      const items = itemsOf(schema, args, path);
      return items.length > 0 || meansNoItems(args, slot) ? layOver(schema, current, items) : current;
    }
    if (args.length > 1) {
      refuse(
        path,
        schema.type === "list" ? "this list is replaced whole, so pass one array." : "expected one argument.",
      );
    }
    if (first === undefined) return current;
    if (typeof first === "function" && schema.type === "object") {
      const edited = editObject(schema, current, path, first);
      if (edited === undefined) return current;
      return isObject(current) && !isEmpty(current) ? unlessEmptied(slot, edited) : edited;
    }
    if (typeof first === "function" && schema.type === "list") return editList(schema, current, path, first);
    return layOver(schema, current, validate(schema, first, path, asArgument));
  };
}

/** Whether arguments that hold no item stand for `[]`, as a spread of an empty array does, or leave the list unset. */
function meansNoItems(args: readonly unknown[], { keepsEmpty }: Slot): boolean {
  return args.length === 0 || args.some((arg) => isList(arg) || (arg === false && keepsEmpty));
}

function canHold(schema: Schema, type: Schema["type"]): boolean {
  return schema.type === "list" && [type, "any"].includes(schema.items.type);
}

/** An array stands for its items, unless an item can be just that. */
function flatten(schema: Schema, args: readonly unknown[]): readonly unknown[] {
  return canHold(schema, "list") ? args : args.flat();
}

/** `false` stands for no item, unless an item can be just that. */
function itemsOf(schema: ListSchema, args: readonly unknown[], path: Path): Json[] {
  const items: Json[] = [];
  flatten(schema, args).forEach((item, index) => {
    if (item === undefined || (item === false && !canHold(schema, "boolean"))) return;
    items.push(validateItem(schema, item, index, path, asArgument));
  });
  return items;
}

function editList(schema: ListSchema, current: Draft | undefined, path: Path, edit: unknown): Json {
  const items = isList(current) ? (settle(current) as readonly Json[]) : [];
  // Items that come back untouched may have been extracted, with fields that the schema does not know.
  const untouched = new Set<unknown>(items);
  const options: ValidateOptions = {
    ...asArgument,
    unwrap: (value, at) =>
      at === schema.items && untouched.has(value)
        ? { value: value as Json, checked: true }
        : asArgument.unwrap?.(value, at),
  };
  return runEdit(edit, [...items], path, (edited) => validate(schema, edited, path, options));
}

/** A granular value that was emptied is no longer claimed. An empty atomic one, such as a selector, means something. */
function unlessEmptied({ schema, keepsEmpty }: Slot, value: Draft): Draft | undefined {
  return isEmpty(value as Json) && !isAtomic(schema) && !keepsEmpty ? undefined : value;
}

/** The value of a field without the given map keys, set members or list items. */
export function unsetKeys(slot: Slot, args: readonly unknown[]): Draft | undefined {
  const { schema, current: draft, path } = slot;
  const keys = flatten(schema, args);
  const current = draft && settle(draft);
  if (schema.type === "list" && !isAtomic(schema)) {
    const steps = new Set(keys.map((key, index) => stepOfKey(schema, key, index, path)));
    if (!isList(current)) return current;
    const kept = current.filter((item) => !steps.has(itemStep(schema, item)));
    return kept.length === current.length ? current : unlessEmptied(slot, kept);
  }
  if (schema.type === "list") refuse(path, "this list has no keys. Filter it with a callback to its setter.");
  for (const key of keys) {
    if (typeof key !== "string") refuseType(path, "a string as the key", key);
    if (!memberSchema(schema, key) && member(current, key) === undefined) refuseUnknownField(schema, key, path);
  }
  if (!isObject(current) || keys.every((key) => member(current, key as string) === undefined)) return current;
  const dropped = new Set(keys);
  return unlessEmptied(slot, Object.fromEntries(Object.entries(current).filter(([key]) => !dropped.has(key))));
}

/** A bare value stands for the one key field that has no default, as 80 does for port 80/TCP. */
function stepOfKey(list: ListSchema, key: unknown, index: number, path: Path): Step {
  let item = key;
  if (list.keys && typeof key !== "object") {
    const needed = list.keys.filter((name) => memberSchema(list.items, name)?.default === undefined);
    const [name, second] = needed.length > 0 ? needed : list.keys;
    if (name === undefined || second !== undefined) {
      refuse([...path, fieldStep(second ?? "")], `this list has several keys, so pass { ${list.keys.join(", ")} }.`);
    }
    item = { [name]: key };
  }
  return itemStep(list, validateItem(list, item, index, path, asArgument));
}
