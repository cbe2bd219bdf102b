import { isList, type Json, type JsonObject } from "../base/json.js";

/** The fields of `metadata` that identify an object, or that its server keeps for itself. Nobody owns them. */
export const UNOWNED_METADATA: readonly string[] = [
  "name",
  "namespace",
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "selfLink",
  "managedFields",
];

/** A list in an object's metadata; empty if it is absent. */
export function metaList(
  object: Json | undefined,
  field: "finalizers" | "managedFields" | "ownerReferences",
): readonly Json[] {
  const list = (object as { metadata?: JsonObject } | undefined)?.metadata?.[field];
  return isList(list) ? list : [];
}
