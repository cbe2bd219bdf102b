import { isList, member, type Json } from "../base/json.js";

/** The keys and indexes that lead to a value in a document. */
export type DocumentPath = readonly (string | number)[];

/** Where a schema stands. It links to its parent, so that a path costs nothing until it is asked for. */
export interface Place {
  readonly parent?: Place;
  /** From the parent, or from the top of the document: `["properties", "spec"]`, `["items"]`. */
  readonly keys: DocumentPath;
  /** What a schema that has no parent is called: a kind or a definition. */
  readonly name?: string;
}

export function fieldPlace(parent: Place, name: string): Place {
  return { parent, keys: ["properties", name] };
}

export function documentPath(place: Place): DocumentPath {
  return place.parent ? [...documentPath(place.parent), ...place.keys] : place.keys;
}

export function valueAt(document: unknown, path: DocumentPath): Json | undefined {
  let value = document as Json | undefined;
  for (const key of path) value = isList(value) ? value[Number(key)] : member(value, String(key));
  return value;
}

/** The path of the values that a schema describes, as in `spec.ports[*].name`. It is empty for the root. */
export function fieldPath(place: Place): string {
  if (!place.parent) return "";
  const parent = fieldPath(place.parent);
  if (place.keys[0] !== "properties") return `${parent}[*]`;
  const field = String(place.keys[1]);
  if (!/^[A-Za-z_$][\w$-]*$/.test(field)) return `${parent}[${JSON.stringify(field)}]`;
  return parent ? `${parent}.${field}` : field;
}

/** The last field on the way: for the items of `ports`, `ports`. It is empty for the root. */
export function fieldName({ parent, keys }: Place): string {
  if (!parent) return "";
  return keys[0] === "properties" ? String(keys[1]) : fieldName(parent);
}

/** The kind or definition that holds the place. */
export function ownerName(place: Place): string {
  return place.parent ? ownerName(place.parent) : (place.name ?? "");
}
