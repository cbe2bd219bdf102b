import { isList, isObject, type Json } from "../base/json.js";
import type { DocumentPath } from "../openapi/place.js";

/** What should be an object in a document, and the path to it. */
export interface Item {
  readonly value: Json;
  readonly base: DocumentPath;
}

/** A parsed document itself, or the items of a `List` or an array. */
export function itemsIn(value: Json, base: DocumentPath = []): Item[] {
  if (isList(value)) return value.flatMap((item, index) => itemsIn(item, [...base, index]));
  if (!isObject(value)) return [{ value, base }];
  const { apiVersion, kind, items } = value;
  if (kind === "List" && (items ?? null) === null) return [];
  if (typeof kind !== "string" || !kind.endsWith("List") || !isList(items)) return [{ value, base }];
  // A server's own lists leave the type out of their items.
  const type = kind !== "List" && apiVersion ? { apiVersion, kind: kind.slice(0, -"List".length) } : {};
  return items.flatMap((item, index) =>
    itemsIn(isObject(item) ? { ...type, ...item } : item, [...base, "items", index]),
  );
}
