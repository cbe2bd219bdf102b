// The common libraries lose a `bigint`, or pass over keys such as `__proto__`, which are ordinary data here.
import { isList, isObject, jsonEqual, member, withMember, type Json } from "../../../base/json.js";
import { badRequest, Refusal } from "../refusal.js";

/** RFC 7386, except that a server also drops the `null` members of list items. */
export function mergePatch(target: Json | undefined, patch: Json): Json {
  if (isList(patch) && !isObject(target)) return patch.map((item) => mergePatch(undefined, item));
  if (!isObject(patch)) return patch;
  const members = new Map(Object.entries(isObject(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) members.delete(key);
    else members.set(key, mergePatch(members.get(key), value));
  }
  return Object.fromEntries(members);
}

/** RFC 6902, except that `replace` also adds a missing member, as a server's does. */
export function jsonPatch(target: Json, patch: Json): Json {
  if (!isList(patch)) {
    throw badRequest(
      "error decoding patch: json: cannot unmarshal object into Go value of type []handlers.jsonPatchOp",
    );
  }
  return patch.reduce(operate, target);
}

function operate(document: Json, operation: Json): Json {
  const [op, value = null] = [member(operation, "op"), member(operation, "value")];
  const path = pointer(member(operation, "path"));
  if (op === "add" || op === "replace" || op === "remove") return edit(document, path, op, value);
  if (op === "test") return jsonEqual(read(document, path) ?? null, value) ? document : reject();
  if (op !== "move" && op !== "copy") return reject();
  const from = pointer(member(operation, "from"));
  const moved = read(document, from);
  if (moved === undefined) return reject();
  return edit(op === "move" ? edit(document, from, "remove", null) : document, path, "add", moved);
}

function pointer(text: Json | undefined): string[] {
  if (typeof text !== "string" || !/^(\/|$)/.test(text)) return reject();
  const [, ...tokens] = text.split("/");
  return tokens.map((token) => token.replaceAll("~1", "/").replaceAll("~0", "~"));
}

function read(node: Json | undefined, [key, ...rest]: readonly string[]): Json | undefined {
  if (key === undefined) return node;
  if (!isList(node) && !isObject(node)) return reject();
  return read(isList(node) ? node[position(key, node.length - 1)] : member(node, key), rest);
}

function edit(node: Json | undefined, [key, ...rest]: readonly string[], op: string, value: Json): Json {
  if (key === undefined) return value;
  const here = rest.length === 0;
  if (isList(node)) {
    if (here && op === "add") return node.toSpliced(key === "-" ? node.length : position(key, node.length), 0, value);
    const index = position(key, node.length - 1);
    return here && op === "remove" ? node.toSpliced(index, 1) : node.with(index, edit(node[index], rest, op, value));
  }
  if (!isObject(node)) return reject();
  if (!here || op !== "remove") return withMember(node, key, edit(member(node, key), rest, op, value));
  return Object.hasOwn(node, key) ? withMember(node, key, undefined) : reject();
}

function position(token: string, last: number): number {
  return /^\d+$/.test(token) && Number(token) <= last ? Number(token) : reject();
}

function reject(): never {
  throw new Refusal(422, "Invalid", "the server rejected our request due to an error in our request", {});
}
