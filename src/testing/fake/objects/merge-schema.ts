import type { Kind } from "../../../schema/kind.js";
import { objectSchema, type ObjectSchema, type Schema } from "../../../schema/schema.js";

const known = new WeakMap<Kind, Kind>();

/**
 * A kind as a server's field manager sees it. There, a CRD's `x-kubernetes-preserve-unknown-fields` reaches every object
 * below it, so an unknown field is merged and owned. Only afterwards is it pruned, by the kind's own schema.
 */
export function asMerged(kind: Kind): Kind {
  if (!kind.custom) return kind;
  const merged = known.get(kind) ?? { ...kind, schema: openObject(kind.schema, false) };
  known.set(kind, merged);
  return merged;
}

function openBelow(schema: Schema, inherited: boolean): Schema {
  if (schema.type === "list") return { ...schema, items: openBelow(schema.items, inherited) };
  if (schema.type === "map") return { ...schema, values: openBelow(schema.values, inherited) };
  return schema.type === "object" && !schema.objectMeta ? openObject(schema, inherited) : schema;
}

function openObject({ type, fields, ...traits }: ObjectSchema, inherited: boolean): ObjectSchema {
  const open = inherited || traits.open === true;
  const define = (): [string, Schema][] => Array.from(fields(), ([name, field]) => [name, openBelow(field, open)]);
  return objectSchema(define, { ...traits, open: open || fields().size === 0 });
}
