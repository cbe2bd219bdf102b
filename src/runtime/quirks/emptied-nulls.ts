// Symptom: going from `g: { a: 1 }` to `g: null` on a custom resource leaves `g: {}`, or gets 422 because `a` is
// required. Likewise for a list. 1.36.0 to 1.36.2. kubernetes/kubernetes#140294. Earlier releases can drop `g`
// altogether, which gives it its default.
import { isEmpty, isList, isObject, member, withMember, type Json, type JsonObject } from "../../base/json.js";
import { itemStep } from "../../fieldpath/path.js";
import type { ApiErrorCause } from "../../http/api-error.js";
import { anySchema, isAtomic, memberSchema, type Schema } from "../../schema/schema.js";
import { storedItems } from "./stored-items.js";

/** The core groups have nothing nullable, and store `{}` for a `null` by design. */
export function mayHaveNullables({ apiVersion }: JsonObject): boolean {
  return typeof apiVersion === "string" && apiVersion.includes(".");
}

/** Whether the server misses something in a container, where the body has `null`. */
export function refusesEmptiedNull({ field, message }: ApiErrorCause, body: JsonObject): boolean {
  const steps = field.split(/[.[\]]+/).filter(Boolean);
  const container = message.includes("should have at least") ? steps : steps.slice(0, -1);
  const sent = container.reduce<Json | undefined>(
    (value, step) => (isList(value) ? value[Number(step)] : member(value, step)),
    body,
  );
  return sent === null && mayHaveNullables(body);
}

/** Whether a `null` that was sent, where one may be stored, is missing from the reply. A second apply then puts it back. */
export function hasLostNull(schema: Schema, sent: Json, stored: Json | undefined): boolean {
  if (sent === null) return stored !== null && (schema.nullable === true || schema.type === "any");
  if (isAtomic(schema)) return false;
  if (isObject(sent) && isObject(stored)) {
    return Object.entries(sent).some(([key, value]) =>
      hasLostNull(memberSchema(schema, key) ?? anySchema, value, member(stored, key)),
    );
  }
  if (!isList(sent) || !isList(stored)) return false;
  return storedItems(schema, sent, stored).some((item) => hasLostNull(item.schema, item.sent, item.stored));
}

/** `stored` with each `null` that was sent back in place of an empty container. The same value if there is none. */
export function withSentNulls(schema: Schema, sent: Json | undefined, stored: Json): Json {
  if (sent === null) return isEmpty(stored) && (schema.nullable || schema.type === "any") ? null : stored;
  if (isAtomic(schema)) return stored;
  if (isObject(sent) && isObject(stored)) {
    return Object.entries(stored).reduce((result, [key, value]) => {
      const mended = withSentNulls(memberSchema(schema, key) ?? anySchema, member(sent, key), value);
      return mended === value ? result : withMember(result, key, mended);
    }, stored);
  }
  if (schema.type !== "list" || !schema.keys || !isList(sent) || !isList(stored)) return stored;
  const sentItems = new Map(sent.map((item) => [itemStep(schema, item), item]));
  const items = stored.map((item) => withSentNulls(schema.items, sentItems.get(itemStep(schema, item)), item));
  return items.some((item, index) => item !== stored[index]) ? items : stored;
}
