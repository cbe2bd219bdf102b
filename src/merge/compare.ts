import { branch, EMPTY, LEAF, union, type FieldSet } from "../fieldpath/field-set.js";
import type { Step } from "../fieldpath/path.js";
import { jsonEqual, type Json } from "../base/json.js";
import type { Schema } from "../schema/schema.js";
import { groupParts, partsOf, type Part } from "./parts.js";

/** How two values differ, as far as ownership goes: the order of keyed items does not count. */
export interface Comparison {
  /** Added or modified. Writing these takes them from their owners. */
  readonly written: FieldSet;
  readonly removed: FieldSet;
}

const SAME: Comparison = { written: EMPTY, removed: EMPTY };

export function compare(schema: Schema, before: Json | undefined, after: Json | undefined): Comparison {
  if (before === after) return SAME;
  const [oldParts, newParts] = [partsOf(schema, before), partsOf(schema, after)];
  if (!oldParts?.length && !newParts?.length) {
    if (after === undefined) return { written: EMPTY, removed: LEAF };
    return jsonEqual(before, after) ? SAME : { written: LEAF, removed: EMPTY };
  }

  const [olds, news] = [groupParts(oldParts), groupParts(newParts)];
  const written: [Step, FieldSet][] = [];
  const removed: [Step, FieldSet][] = [];
  for (const step of new Set([...olds.keys(), ...news.keys()])) {
    const result = compareGroups(olds.get(step) ?? [], news.get(step) ?? []);
    written.push([step, result.written]);
    removed.push([step, result.removed]);
  }
  // A free-form value can turn from an object into a scalar or a list, and back.
  const retyped = after !== undefined && before !== null && after !== null && !(oldParts && newParts);
  return { written: branch(before === undefined || retyped, written), removed: branch(after === undefined, removed) };
}

/** Items that share a key count as one leaf, which is not the same field as a single item with that key. */
function compareGroups(olds: readonly Part[], news: readonly Part[]): Comparison {
  if (olds.length > 1 && news.length > 1) {
    const same = olds.length === news.length && olds.every((part, i) => jsonEqual(part.value, news[i]?.value));
    return same ? SAME : { written: LEAF, removed: EMPTY };
  }
  const [before, after] = [olds, news].map((group) => (group.length === 1 ? group[0] : undefined));
  const schema = (before ?? after)?.schema;
  const single = schema ? compare(schema, before?.value, after?.value) : SAME;
  if (news.length > 1) return { written: union(single.written, LEAF), removed: single.removed };
  return olds.length > 1 ? { written: single.written, removed: union(single.removed, LEAF) } : single;
}
