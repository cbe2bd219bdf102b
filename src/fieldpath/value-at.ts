import { isList, isObject, jsonEqual, member, withMember, type Json, type JsonObject } from "../base/json.js";
import { parseJson } from "../base/json-text.js";
import type { Path, Step } from "./path.js";

/** The value at a path, found with no schema: the steps say how items are told apart. */
export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce((value, step) => {
    if (step.startsWith("f:")) return member(value, step.slice(2));
    return isList(value) ? value.find(matcherOf(step)) : undefined;
  }, root);
}

/** A copy with the field at a path replaced, or left out if `value` is undefined. The field's parent must exist. */
export function withValueAt(root: JsonObject, path: Path, value: Json | undefined): JsonObject {
  const edit = (current: Json, [step = "", ...rest]: Path): Json => {
    if (isList(current)) {
      const matches = matcherOf(step);
      return current.map((item) => (matches(item) ? edit(item, rest) : item));
    }
    if (!isObject(current)) return current;
    const key = step.slice(2);
    return withMember(current, key, rest.length === 0 ? value : edit(member(current, key) ?? null, rest));
  };
  return edit(root, path) as JsonObject;
}

function matcherOf(step: Step): (item: Json) => boolean {
  const wanted = parseJson(step.slice(2));
  if (step.startsWith("v:") || !isObject(wanted)) return (item) => jsonEqual(item, wanted);
  // A built-in kind does not store a key that is empty.
  return (item) => Object.entries(wanted).every(([key, value]) => jsonEqual(member(item, key) ?? "", value));
}
