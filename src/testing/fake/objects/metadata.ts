import type { Environment } from "../../../base/environment.js";
import { writeEntries } from "../../../merge/managed-fields.js";
import { metaList } from "../../../merge/metadata.js";
import type { Owned } from "../../../merge/ownership.js";
import {
  canonicalJson,
  isObject,
  member,
  textMember,
  withMember,
  type Json,
  type JsonObject,
} from "../../../base/json.js";

/** A string of the object's metadata; empty if it is absent, as in Go. */
export function metaText(object: Json | undefined, key: string): string {
  return textMember(member(object, "metadata"), key);
}

export function metaMap(object: Json | undefined, key: string): JsonObject {
  const value = member(member(object, "metadata"), key);
  return isObject(value) ? value : {};
}

/** A copy with these members of its metadata replaced, or left out where they are undefined. */
export function withMetadata(object: JsonObject, changes: Readonly<Record<string, Json | undefined>>): JsonObject {
  let metadata = isObject(object.metadata) ? object.metadata : {};
  for (const [key, value] of Object.entries(changes)) metadata = withMember(metadata, key, value);
  return { ...object, metadata };
}

/** A server drops an owner reference that repeats another in full. */
export function withDistinctOwners(object: JsonObject): JsonObject {
  const references = metaList(object, "ownerReferences");
  if (references.length < 2) return object;
  const distinct = new Map(references.map((reference) => [canonicalJson(reference), reference]));
  return withMetadata(object, { ownerReferences: [...distinct.values()] });
}

/** One state of an object goes out in a reply, to each watch, and on every later read. */
const written = new WeakMap<Owned["entries"], JsonObject[]>();

/** The object as clients see it. */
export function withManagedFields({ object, entries }: Owned): JsonObject {
  if (entries.length === 0) return object;
  if (!written.has(entries)) written.set(entries, writeEntries(entries));
  return withMetadata(object, { managedFields: written.get(entries) });
}

/** What a client gets that asks for metadata only. */
export function asPartialMetadata({ metadata = {} }: JsonObject): JsonObject {
  return { kind: "PartialObjectMetadata", apiVersion: "meta.k8s.io/v1", metadata };
}

export function isDeleting(object: Json | undefined): boolean {
  return metaText(object, "deletionTimestamp") !== "";
}

/** Now, or some seconds later, in whole seconds. */
export function timestamp({ clock }: Environment, later = 0): string {
  return secondOf(clock.date().getTime() + later * 1000);
}

export function secondOf(time: number): string {
  return `${new Date(time).toISOString().slice(0, -".000Z".length)}Z`;
}
