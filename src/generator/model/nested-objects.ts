import type { Json } from "../../base/json.js";
import type { SourceObject, SourceSchema } from "../../openapi/source-schema.js";
import { ownerReferenceSchema } from "../../schema/object-meta.js";

/** The object types that `codegen-v1` supplies, so that no module declares them. */
export function runtimeType(schema: SourceObject): "ObjectMeta" | "OwnerReference" | "FreeForm" | undefined {
  if (schema.objectMeta) return "ObjectMeta";
  if (schema.fields === ownerReferenceSchema.fields) return "OwnerReference";
  return schema.open && schema.fields().size === 0 ? "FreeForm" : undefined;
}

/** The fields that hold objects in need of a type, directly or inside lists and maps. */
export function nestedObjects(parent: SourceObject): [field: string, schema: SourceObject][] {
  const found: [string, SourceObject][] = [];
  for (const [field, schema] of parent.fields()) {
    const inner = innermost(schema);
    if (inner.type === "object" && !runtimeType(inner)) found.push([field, inner]);
  }
  return found;
}

/** What a field holds inside its lists and maps. */
export function innermost(schema: SourceSchema): SourceSchema {
  if (schema.type === "list") return innermost(schema.items);
  return schema.type === "map" ? innermost(schema.values) : schema;
}

/** The literals of an enum of strings. */
export function textChoices(schema: SourceSchema): readonly Json[] | undefined {
  return schema.type === "string" ? schema.enum : undefined;
}
