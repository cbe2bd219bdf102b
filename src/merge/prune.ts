import { difference, intersection, isEmptySet, type FieldSet } from "../fieldpath/field-set.js";
import type { Json } from "../base/json.js";
import type { Schema } from "../schema/schema.js";
import { fieldsOf, withNamedParents } from "./fields-of.js";
import { assemble, partsOf } from "./parts.js";

/** What is left of a container that loses its last part. A server leaves `null`, which a CRD may then refuse. */
export type Emptied = "null" | "empty";

/**
 * Removes what a manager owned `before` and nobody owns `now`. A named field goes as a whole, unowned content
 * included, once nothing in it is owned; so does an item once nobody owns the item itself.
 */
export function prune(schema: Schema, merged: Json, before: FieldSet, now: FieldSet, emptied: Emptied): Json {
  if (isEmptySet(before)) return merged;
  const present = (value: Json): FieldSet => withNamedParents(schema, fieldsOf(schema, value));
  const all = present(merged);
  const lostWithout = (fields: FieldSet): FieldSet => difference(all, present(remove(schema, merged, fields, "null")));

  const candidates = withNamedParents(schema, before);
  const unowned = difference(lostWithout(candidates), withNamedParents(schema, now));
  return remove(schema, merged, intersection(lostWithout(unowned), candidates), emptied);
}

function remove(schema: Schema, value: Json, fields: FieldSet, emptied: Emptied): Json {
  const parts = fields.children.size > 0 ? partsOf(schema, value) : undefined;
  if (!parts) return value;
  const kept = parts.flatMap((part) => {
    const below = fields.children.get(part.step);
    if (!below) return [part];
    return below.member ? [] : [{ ...part, value: remove(part.schema, part.value, below, emptied) }];
  });
  return kept.length === 0 && emptied === "null" ? null : assemble(schema, kept);
}
