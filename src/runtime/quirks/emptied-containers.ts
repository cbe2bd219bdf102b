// Symptom: going from `g: { a: 1 }` to `g: {}` gets 422 on a custom resource, or leaves `g` null or absent. The server
// puts `null` in place of a container that loses its last field. All versions. kubernetes/kubernetes#117447.
import { holdsEmpty, isComposite, isEmpty, isList, isObject, member, type Json } from "../../base/json.js";
import type { ApiErrorCause } from "../../http/api-error.js";
import { anySchema, isAtomic, memberSchema, type Schema } from "../../schema/schema.js";
import { storedItems } from "./stored-items.js";

export function refusesEmptiedContainer({ message }: ApiErrorCause): boolean {
  return /in body must be of type (object|array): "null"$/.test(message);
}

/** An apply keeps a `null` that a create would drop, so only an apply is refused for it. */
export function refusesNull({ message }: ApiErrorCause): boolean {
  return /in body must be of type [a-z,]+: "null"$/.test(message);
}

/** An unstructured config can bring its own `null`, which is refused in the same words and is the caller's to mend. */
export function holdsRefusedNull(schema: Schema, value: Json): boolean {
  if (schema.type === "any" || (schema.type === "object" && schema.objectMeta)) return false;
  if (value === null) return !schema.nullable && schema.default === undefined;
  if (isList(value)) return schema.type === "list" && value.some((item) => holdsRefusedNull(schema.items, item));
  if (typeof value !== "object") return false;
  return Object.entries(value).some(([key, child]) => holdsRefusedNull(memberSchema(schema, key) ?? anySchema, child));
}

/** Whether a stored value that is `null` or absent, where `{}` or `[]` was sent, counts as lost. */
export type IsLost = (schema: Schema, stored: null | undefined) => boolean;

/** Whether an empty container that was sent is missing from the reply. A second apply then puts it back. */
export function hasLostEmpty(schema: Schema, sent: Json, stored: Json | undefined, isLost: IsLost): boolean {
  if (!isComposite(sent) || isAtomic(schema)) return false;
  if (isEmpty(sent)) return (stored === null || stored === undefined) && isLost(schema, stored);
  if (isObject(sent)) {
    return Object.keys(sent).some(
      (key) =>
        typeof sent[key] === "object" &&
        hasLostEmpty(memberSchema(schema, key) ?? anySchema, sent[key], member(stored, key), isLost),
    );
  }
  if (!isList(stored) || !holdsEmpty(sent)) return false;
  return storedItems(schema, sent, stored).some((item) => hasLostEmpty(item.schema, item.sent, item.stored, isLost));
}

/** `holdsEmpty` for JSON text, which is much quicker. It errs only towards true, where a string holds brackets. */
export function mayHoldEmpty(json: string): boolean {
  return json.includes("{}") || json.includes("[]");
}
