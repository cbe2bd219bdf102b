import { branch, difference, EMPTY, LEAF, unionOf, type FieldSet } from "../fieldpath/field-set.js";
import type { Json, JsonObject } from "../base/json.js";
import type { Schema } from "../schema/schema.js";
import { fieldsOf } from "./fields-of.js";
import { mergeValues } from "./merge-values.js";
import { isNamedField, partsOf } from "./parts.js";
import { prune } from "./prune.js";

export interface ThreeWayInput {
  readonly live: JsonObject;
  readonly intent: JsonObject;
  /** This manager's last intent. */
  readonly last: JsonObject | undefined;
  /** Other managers' last intents. */
  readonly others: readonly JsonObject[];
  /** What the server has recorded as written by others, if it records that. */
  readonly foreign: FieldSet;
}

/** An apply without ownership: the last intent stands in for what the manager owns. */
export function mergeThreeWay(schema: Schema, { live, intent, last, others, foreign }: ThreeWayInput): JsonObject {
  const before = last ? fieldsOf(schema, last) : EMPTY;
  const kept = unionOf([
    ...[intent, ...others].map((config) => fieldsOf(schema, config)),
    difference(foreign, before),
    addedByOthers(schema, live, before),
  ]);
  return prune(schema, mergeValues(schema, live, intent), before, kept, "empty") as JsonObject;
}

/** Entries and items that we never sent. Unlike a named field they are no default, so they keep their container. */
function addedByOthers(schema: Schema, value: Json, ours: FieldSet): FieldSet {
  const parts = partsOf(schema, value) ?? [];
  return branch(
    false,
    parts.map((part) => {
      const below = ours.children.get(part.step);
      if (below) return [part.step, addedByOthers(part.schema, part.value, below)];
      return [part.step, isNamedField(schema, part.step) ? EMPTY : LEAF];
    }),
  );
}
