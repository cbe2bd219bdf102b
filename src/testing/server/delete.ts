import { metaList } from "../../merge/metadata.js";
import { member, type Json, type JsonObject } from "../../base/json.js";
import { resourceName } from "../catalog/catalog.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { metaText, timestamp, withManagedFields, withMetadata } from "../objects/metadata.js";
import { failedPrecondition, notFound, subjectOf } from "../refusal.js";
import type { Address, Store } from "./store.js";

const PRECONDITIONS = [
  ["uid", "UID", "deleted and then recreated"],
  ["resourceVersion", "ResourceVersion", "modified"],
] as const;

/** Deletes an object, or marks it if it has finalizers. The reply is a `Status` or the marked object. */
export function deleteObject(store: Store, address: Address, dryRun: boolean, preconditions?: Json): JsonObject {
  const { kind, name } = address;
  const live = store.get(address);
  if (!live) throw notFound(subjectOf(kind, name));
  for (const [key, label, fate] of PRECONDITIONS) {
    const [expected, actual] = [member(preconditions, key), metaText(live.object, key)];
    if (typeof expected !== "string" || expected === actual) continue;
    const mismatch = `the ${label} in the precondition (${expected}) does not match the ${label} in record (${actual})`;
    throw failedPrecondition(subjectOf(kind, name, "kind"), `${mismatch}. The object might have been ${fate}`);
  }

  if (metaList(live.object, "finalizers").length === 0) {
    if (!dryRun) erase(store, address);
    const details = { ...subjectOf(kind, name), uid: metaText(live.object, "uid") };
    return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", details };
  }
  if (metaText(live.object, "deletionTimestamp")) return withManagedFields(live);
  const generation = member(live.object.metadata, "generation");
  const object = withMetadata(live.object, {
    deletionTimestamp: timestamp(),
    deletionGracePeriodSeconds: 0,
    generation: typeof generation === "number" ? generation + 1 : undefined,
  });
  const marked = { object, entries: live.entries };
  return withManagedFields(dryRun ? marked : store.put(address, marked));
}

/** Removes an object for good. A namespace or a CRD takes its objects along at once, whatever their finalizers. */
export function erase(store: Store, address: Address): void {
  store.remove(address);
  const { kind, name } = address;
  const isCrd = isBuiltIn(kind, "CustomResourceDefinition");
  if (!isCrd && !isBuiltIn(kind, "Namespace")) return;
  for (const other of store.catalog.all()) {
    if (isCrd ? resourceName(other) !== name : !other.namespaced) continue;
    for (const content of store.addresses(other, isCrd ? "" : name)) store.remove(content);
  }
  if (isCrd) store.catalog.define(name, []);
}
