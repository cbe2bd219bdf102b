import { itemStep } from "../../fieldpath/path.js";
import { isEmpty, isList, isObject, member, type Json, type JsonObject } from "../../base/json.js";
import { anySchema, isAtomic, memberSchema, type Schema } from "../../schema/schema.js";
import { stringifyJson as bodyText } from "../../base/json-text.js";

/** Whether a stored value that is `null` or absent, where `{}` or `[]` was sent, counts as lost. */
export type IsLost = (schema: Schema, stored: null | undefined) => boolean;

/**
 * Whether an empty container that was sent is missing from the reply. That happens when the same apply removes its
 * last content, and a second apply then puts it back.
 */
export function hasLostEmpty(schema: Schema, sent: JsonObject, stored: Json | undefined, isLost: IsLost): boolean {
  const text = bodyText(sent);
  return (text.includes("{}") || text.includes("[]")) && lostWithin(schema, sent, stored, isLost);
}

function lostWithin(schema: Schema, sent: Json, stored: Json | undefined, isLost: IsLost): boolean {
  if (typeof sent !== "object" || sent === null || isAtomic(schema)) return false;
  if (isEmpty(sent)) return (stored === null || stored === undefined) && isLost(schema, stored);
  if (isObject(sent)) {
    return Object.keys(sent).some((key) =>
      lostWithin(memberSchema(schema, key) ?? anySchema, sent[key] as Json, member(stored, key), isLost),
    );
  }
  if (schema.type !== "list" || !schema.keys || !isList(stored)) return false;
  const items = new Map(stored.map((item) => [itemStep(schema, item), item]));
  return sent.some((item) => lostWithin(schema.items, item, items.get(itemStep(schema, item)), isLost));
}
