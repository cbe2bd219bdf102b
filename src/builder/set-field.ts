import { isEmpty, isList, type Json } from "../base/json.js";
import { refuse, type Path } from "../fieldpath/path.js";
import { layOver, settle, type Draft } from "../merge/overlay.js";
import { validate, validateItem, type ValidateOptions } from "../merge/validate.js";
import { isAtomic, type ListSchema, type ObjectSchema, type Schema } from "../schema/schema.js";
import { runEdit } from "./slips.js";
import { asArgument } from "./state.js";

/** Gives the next value of the field at `path`; undefined leaves the field out. */
export type Change = (schema: Schema, current: Draft | undefined, path: Path) => Draft | undefined;

/** Gives an object to a callback as a builder, and returns what the callback made of it. */
type EditObject = (schema: ObjectSchema, current: Draft | undefined, path: Path, edit: unknown) => Draft;

/** What calling a setter with `args` does to its field. */
export function setField(args: readonly unknown[], editObject: EditObject): Change {
  return (schema, current, path) => {
    const first = args[0];
    if (first === null && args.length === 1 && schema.nullable) return null;
    if (schema.type === "list" && !isAtomic(schema)) return layOver(schema, current, itemsOf(schema, args, path));
    if (args.length > 1) {
      const problem =
        schema.type === "list" ? "this list is replaced whole, so pass one array" : "expected one argument";
      refuse(path, `${problem}.`);
    }
    if (first === undefined) return current;
    if (typeof first === "function" && schema.type === "object") {
      return unlessEmptied(schema, editObject(schema, current, path, first));
    }
    if (typeof first === "function" && schema.type === "list") return editList(schema, current, path, first);
    const value = validate(schema, first, path, asArgument);
    return schema.type === "map" ? layOver(schema, current, value) : value;
  };
}

/** An array stands for its items and `false` for none, unless an item can be just that. */
function itemsOf(schema: ListSchema, args: readonly unknown[], path: Path): Json[] {
  const canBe = (type: Schema["type"]): boolean => schema.items.type === type || schema.items.type === "any";
  const items: Json[] = [];
  (canBe("list") ? args : ([] as unknown[]).concat(...args)).forEach((item, index) => {
    if (item === undefined || (item === false && !canBe("boolean"))) return;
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

/** An empty granular value says nothing, and a server may refuse it. An empty atomic one, such as a selector, means something. */
export function unlessEmptied(schema: Schema, value: Draft): Draft | undefined {
  return isEmpty(value as Json) && !isAtomic(schema) ? undefined : value;
}
