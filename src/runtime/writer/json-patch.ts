import { isObject, jsonEqual, member, type Json, type JsonObject } from "../../base/json.js";

/** The JSON patch that turns one object into another. A list that differs is replaced whole. */
export function patchBetween(before: JsonObject, after: JsonObject, pointer = ""): JsonObject[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key): JsonObject[] => {
    const path = `${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
    const [old, value]: (Json | undefined)[] = [member(before, key), member(after, key)];
    if (value === undefined) return [{ op: "remove", path }];
    if (isObject(old) && isObject(value)) return patchBetween(old, value, path);
    return jsonEqual(old, value) ? [] : [{ op: "add", path, value }];
  });
}
