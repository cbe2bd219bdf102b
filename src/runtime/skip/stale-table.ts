import { isComposite, type Json } from "../../base/json.js";
import type { FieldSet } from "../../fieldpath/field-set.js";
import type { Path } from "../../fieldpath/path.js";
import { fieldsOf } from "../../merge/fields-of.js";
import { partsOf } from "../../merge/parts.js";
import { isAtomic, type Schema } from "../../schema/schema.js";

/** Where the fields that a server recorded for an apply show that it merges by other rules than the table. */
export function contradictionOf(schema: Schema, sent: Json, recorded: FieldSet): Path | undefined {
  if (!isComposite(sent) || schema.type === "any") return undefined;
  if (schema.type === "object" && schema.objectMeta) return undefined;
  if (isAtomic(schema)) return recorded.children.size > 0 ? [] : undefined;
  if (recorded.children.size === 0) return fieldsOf(schema, sent).children.size > 0 ? [] : undefined;
  for (const part of partsOf(schema, sent) ?? []) {
    const below = recorded.children.get(part.step);
    if (!below && schema.type === "list") return [];
    const rest = below && contradictionOf(part.schema, part.value, below);
    if (rest) return [part.step, ...rest];
  }
  return undefined;
}
