// Objects of one kind are much alike, in their managed fields above all, and so are the states of one object. Frozen, they
// can share their equal parts. That takes far less memory than copies do, and a read costs nothing.
import { interned } from "../../base/interned.js";
import { isComposite, isList, type Json, type JsonObject } from "../../base/json.js";

/** What lies deeper is kept as it is, since a server takes nesting that would overflow the stack. */
const MAX_DEPTH = 200;
/** Names and uids recur from kind to kind. The parser already shares shorter strings, and longer ones seldom recur. */
const SHARED_TEXT = { shortest: 11, longest: 256 };

/** Freezes a value that nobody else holds, and puts in it each part of `like`, which is frozen, that equals its own. */
export function frozenLike(value: Json, like: Json | undefined, depth = 0): Json {
  if (value === like) return like;
  if (typeof value === "string")
    return value.length >= SHARED_TEXT.shortest && value.length <= SHARED_TEXT.longest ? interned(value) : value;
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return value;
  const other = (isComposite(like) && isList(like) === isList(value) ? like : {}) as JsonObject;
  const parts = value as Record<string, Json>;
  const [keys, otherKeys] = [Object.keys(parts), Object.keys(other)];
  let isSame = other === like && keys.length === otherKeys.length;
  for (const [index, key] of keys.entries()) {
    // A key may hold a uid, and a list may be longer, yet what is there is still alike.
    const otherKey = otherKeys[index] === key || Object.hasOwn(other, key) ? key : (otherKeys[index] ?? otherKeys[0]);
    const counterpart = otherKey === undefined ? undefined : other[otherKey];
    parts[key] = frozenLike(parts[key] as Json, counterpart, depth + 1);
    isSame &&= otherKeys[index] === key && parts[key] === counterpart;
  }
  return isSame ? other : Object.freeze(value);
}
