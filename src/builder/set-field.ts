import { refuse, type Path } from "../fieldpath/path.js";
import { overlay } from "../merge/overlay.js";
import { validate, validateItem, type ValidateOptions } from "../merge/validate.js";
import { isEmpty, isList, isObject, type Json } from "../base/json.js";
import { isAtomic, type ListSchema, type ObjectSchema, type Schema } from "../schema/schema.js";
import { acceptBuilders, type State } from "./state.js";

type Callback = (current: unknown) => unknown;

/** A field that a setter is about to change. */
export interface Slot<S extends Schema = Schema> {
  readonly schema: S;
  readonly current: Json | undefined;
  readonly path: Path;
}

/** The value of a field after its setter is called with `args`; undefined leaves the field out. */
export function setField(slot: Slot, args: readonly unknown[], build: (state: State) => object): Json | undefined {
  const { schema, current, path } = slot;
  const [first] = args;
  if (first === null && args.length === 1 && schema.nullable) return null;
  if (schema.type === "list" && !isAtomic(schema)) return addItems({ ...slot, schema }, args);
  if (args.length > 1) {
    refuse(path, schema.type === "list" ? "this list is replaced whole, so pass one array." : "expected one argument.");
  }
  if (first === undefined) return current;
  if (typeof first === "function" && schema.type === "object") {
    return editObject({ ...slot, schema }, first as Callback, build);
  }
  if (typeof first === "function" && schema.type === "list") return editList(slot, first as Callback);
  const value = validate(schema, first, path, acceptBuilders);
  return schema.type === "map" ? overlay(schema, current, value) : value;
}

function addItems({ schema, current, path }: Slot<ListSchema>, args: readonly unknown[]): Json | undefined {
  if (Array.isArray(args[0]) && schema.items.type !== "list" && schema.items.type !== "any") {
    refuse(path, "this list merges item by item, so pass the items themselves: spread the array.");
  }
  const items = args.flatMap((item, index) =>
    item === undefined ? [] : [validateItem(schema, item, index, path, acceptBuilders)],
  );
  return overlay(schema, current, items);
}

function editObject(slot: Slot<ObjectSchema>, edit: Callback, build: (state: State) => object): Json | undefined {
  const { schema, current, path } = slot;
  const edited = runEdit(edit, build({ schema, path, value: isObject(current) ? current : {} }), path);
  return unlessEmptied(schema, validate(schema, edited, path, acceptBuilders));
}

function editList({ schema, current, path }: Slot, edit: Callback): Json {
  const items = isList(current) ? current : [];
  // Items that come back untouched may have been extracted, with fields that the schema does not know.
  const untouched = new Set<unknown>(items);
  const options: ValidateOptions = {
    unwrap: (value, at) =>
      untouched.has(value) ? { value: value as Json, checked: true } : acceptBuilders.unwrap?.(value, at),
  };
  return validate(schema, runEdit(edit, [...items], path), path, options);
}

export function runEdit(edit: Callback, current: unknown, path: Path): unknown {
  return edit(current) ?? refuse(path, "the callback returned nothing. Builders are immutable, so return the result.");
}

/** An empty granular value says nothing, and a server may refuse it. An empty atomic one, such as a selector, means something. */
export function unlessEmptied(schema: Schema, value: Json): Json | undefined {
  return isEmpty(value) && !isAtomic(schema) ? undefined : value;
}
