import type { Transport } from "../../src/http/transport.js";
import type { Cluster } from "../support/cluster.js";

export type Reply = Awaited<ReturnType<Cluster["request"]>>;

/** Sends a raw request, to a real server or to a fake one. */
export type Send = Cluster["request"];

export const APPLY = "application/apply-patch+yaml";
export const MERGE_PATCH = "application/merge-patch+json";
export const JSON_PATCH = "application/json-patch+json";

export function sendTo(transport: Transport): Send {
  return async (method, path, body, contentType = "application/json") => {
    const response = await transport.request({
      method: method as "GET",
      path,
      headers: { "content-type": contentType },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const isJson = response.headers["content-type"] === "application/json";
    return { status: response.status, body: isJson ? JSON.parse(response.body) : response.body, text: response.body };
  };
}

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
