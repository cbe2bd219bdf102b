import type { JsonObject } from "../../base/json.js";
import { setsEqual, union } from "../../fieldpath/field-set.js";
import { isOwner, writeEntries, type Entry } from "../../merge/managed-fields.js";
import { withMetadata } from "../intent/intent.js";

export function withEntries(object: JsonObject, entries: readonly Entry[]): JsonObject {
  const written = writeEntries(entries);
  // A server reads an empty list as "leave them as they are", and one empty entry as "clear them".
  return withMetadata(object, { managedFields: written.length > 0 ? written : [{}] });
}

/** A server keeps one Apply entry for each owner, and one Update entry for each owner and version. */
function sameSlot(a: Entry, b: Entry): boolean {
  return isOwner(a, b) && (a.operation === "Apply" || a.apiVersion === b.apiVersion);
}

/** Joins the entries that a server would keep as one. */
export function united(entries: readonly Entry[]): Entry[] {
  const result: Entry[] = [];
  for (const entry of entries) {
    const place = result.findIndex((other) => sameSlot(entry, other));
    const other = result[place];
    if (other) result[place] = { ...other, fields: union(other.fields, entry.fields) };
    else result.push(entry);
  }
  return result;
}

export function sameEntries(a: readonly Entry[], b: readonly Entry[]): boolean {
  const isAmong = (entries: readonly Entry[]) => (entry: Entry) =>
    entry.fields.children.size === 0 ||
    entries.some(
      (it) => sameSlot(entry, it) && it.apiVersion === entry.apiVersion && setsEqual(it.fields, entry.fields),
    );
  return a.every(isAmong(b)) && b.every(isAmong(a));
}
