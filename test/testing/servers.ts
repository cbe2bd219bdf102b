import type { RawReply as Reply } from "../support/raw-request.js";

export const APPLY = "application/apply-patch+yaml";
export const MERGE_PATCH = "application/merge-patch+json";
export const JSON_PATCH = "application/json-patch+json";

interface RawEntry {
  manager: string;
  operation: string;
  subresource?: string;
  fieldsV1: object;
}

/**
 * Who owns what, read without the product's codec. An owner is `a` for an apply and `a (Update, status)` otherwise,
 * and each field is its FieldsV1 keys joined by dots, less any `f:`.
 */
export function ownersOf(object: { metadata: { managedFields?: RawEntry[] } }): Record<string, string[]> {
  const fields = (node: object, path: string[]): string[] => {
    const children = Object.entries(node);
    if (children.length === 0) return [path.join(".")];
    return children.flatMap(([key, child]) => fields(child, key === "." ? path : [...path, key.replace(/^f:/, "")]));
  };
  return Object.fromEntries(
    (object.metadata.managedFields ?? []).map(({ manager, operation, subresource, fieldsV1 }) => {
      const how = [operation === "Update" && operation, subresource].filter(Boolean).join(", ");
      return [how ? `${manager} (${how})` : manager, fields(fieldsV1, []).sort()];
    }),
  );
}

/** An object without what differs between any two servers. */
export function contentOf(object: Reply["body"]): Reply["body"] {
  const { uid, resourceVersion, creationTimestamp, managedFields, deletionTimestamp, ...metadata } = object.metadata;
  return { ...object, metadata: { ...metadata, ...(deletionTimestamp && { deletionTimestamp: "set" }) } };
}
