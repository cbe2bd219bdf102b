import { fieldStep, itemStep, refuse, type Path, type Step } from "../fieldpath/path.js";
import { settle, type Draft } from "../merge/overlay.js";
import { refuseUnknownField, validateItem } from "../merge/validate.js";
import { refuseType } from "../merge/validate-scalar.js";
import { isList, isObject, member } from "../base/json.js";
import { isAtomic, memberSchema, type ListSchema, type Schema } from "../schema/schema.js";
import { unlessEmptied } from "./set-field.js";
import { asArgument } from "./state.js";

/** The value of a field without the given map keys, set members or list items. */
export function unsetKeys(
  schema: Schema,
  draft: Draft | undefined,
  path: Path,
  keys: readonly unknown[],
): Draft | undefined {
  const current = draft && settle(draft);
  if (schema.type === "list" && !isAtomic(schema)) {
    const steps = new Set(keys.map((key, index) => stepOfKey(schema, key, index, path)));
    if (!isList(current)) return current;
    const kept = current.filter((item) => !steps.has(itemStep(schema, item)));
    return kept.length === current.length ? current : unlessEmptied(schema, kept);
  }
  if (schema.type === "list") refuse(path, "this list has no keys. Filter it in its setter's callback.");
  for (const key of keys) {
    if (typeof key !== "string") refuseType(path, "a string as the key", key);
    if (!memberSchema(schema, key) && member(current, key) === undefined) refuseUnknownField(schema, key, path);
  }
  if (!isObject(current) || keys.every((key) => member(current, key as string) === undefined)) return current;
  const dropped = new Set(keys);
  return unlessEmptied(schema, Object.fromEntries(Object.entries(current).filter(([key]) => !dropped.has(key))));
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
