import { branch, EMPTY, isEmptySet, LEAF, mapChildren, type FieldSet } from "../fieldpath/field-set.js";
import type { Step } from "../fieldpath/path.js";
import { isEmpty, isObject, type Json } from "../base/json.js";
import { isAtomic, type Schema } from "../schema/schema.js";
import { isNamedField, partsOf, schemaAtStep } from "./parts.js";

/**
 * The fields that applying a value claims: its leaves, its items and map entries, and any `{}`. A named field that
 * only holds other fields is not claimed, and neither is an empty keyed list or set.
 */
export function fieldsOf(schema: Schema, value: Json): FieldSet {
  const parts = partsOf(schema, value);
  if (!parts) return LEAF;
  const children = new Map<Step, FieldSet>();
  for (const part of parts) {
    // Items that share a key cannot be told apart, so they count as one leaf.
    const below = children.has(part.step) ? LEAF : fieldsOf(part.schema, part.value);
    const claimed = !isNamedField(schema, part.step) || (isObject(part.value) && isEmpty(part.value));
    if (claimed) children.set(part.step, below.member ? below : { member: true, children: below.children });
    else if (!isEmptySet(below)) children.set(part.step, below);
  }
  return children.size > 0 ? { member: false, children } : EMPTY;
}

/** Adds the named fields that lead to members. A server removes such a field when nobody owns anything in it. */
export function withNamedParents(schema: Schema, set: FieldSet, member = set.member): FieldSet {
  if (set.children.size === 0) return set;
  return mapChildren(set, member, (child, step) => {
    const below = schemaAtStep(schema, step);
    return below ? withNamedParents(below, child, child.member || isNamedField(schema, step)) : child;
  });
}

/** When a schema has made a value atomic, whoever owned part of it owns it whole. */
export function fitToSchema(schema: Schema, set: FieldSet): FieldSet {
  if (set.children.size === 0 || schema.type === "any") return set;
  if (isAtomic(schema)) return LEAF;
  return branch(
    set.member,
    Array.from(set.children, ([step, child]) => {
      const below = schemaAtStep(schema, step);
      return [step, below ? fitToSchema(below, child) : child];
    }),
  );
}
