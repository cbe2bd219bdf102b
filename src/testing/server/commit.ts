import { setsEqual } from "../../fieldpath/field-set.js";
import { fillDefaults } from "../../merge/defaults.js";
import { isOwner } from "../../merge/managed-fields.js";
import type { Owned } from "../../merge/ownership.js";
import { metaList } from "../../merge/metadata.js";
import { jsonEqual, type JsonObject } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import type { Kind } from "../../schema/kind.js";
import { readDefinition } from "../catalog/crd.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { objectFaults } from "../objects/check-object.js";
import { decode } from "../objects/decode.js";
import { metaText } from "../objects/metadata.js";
import { prepareCreate, prepareUpdate } from "../objects/prepare.js";
import { failedPrecondition, internalError, invalid, notFound, subjectOf } from "../refusal.js";
import { erase } from "./delete.js";
import type { Address, Store } from "./store.js";

/** The default limit of etcd. */
const MAX_OBJECT_BYTES = 1_572_864;
const STALE = "the object has been modified; please apply your changes to the latest version and try again";

export interface Commit extends Address {
  readonly subresource?: string | undefined;
  readonly dryRun: boolean;
}

/** The end of every write: checks the new object and stores it, unless it is no different from the `live` one. */
export function commit(store: Store, write: Commit, live: Owned | undefined, next: Owned): Owned {
  const { kind, name } = write;
  const version = metaText(next.object, "resourceVersion");
  if (!live) requireNamespace(store, write.namespace);
  else if (version && version !== metaText(live.object, "resourceVersion")) {
    throw failedPrecondition(subjectOf(kind, name), STALE);
  }

  const sent = kind.custom ? (fillDefaults(kind.schema, next.object) as JsonObject) : next.object;
  const prepared = live ? prepareUpdate(kind, sent, live.object, write.subresource) : prepareCreate(kind, sent);
  const causes = objectFaults(kind, prepared, live?.object, write.subresource);
  if (causes.length > 0) throw invalid(subjectOf(kind, name, "kind"), causes);
  const result = { object: kind.custom ? decode(kind, prepared) : prepared, entries: next.entries };
  if (Buffer.byteLength(stringifyJson(result.object)) > MAX_OBJECT_BYTES) {
    throw internalError("etcdserver: request is too large");
  }

  if (live && isSame(live, result)) return live;
  if (metaText(result.object, "deletionTimestamp") && metaList(result.object, "finalizers").length === 0) {
    if (!write.dryRun) erase(store, write);
    return result;
  }
  return save(store, write, result);
}

/** Stores an object as it is. A CRD is established at once. */
export function save(store: Store, write: Commit, { object, entries }: Owned): Owned {
  const isCrd = isBuiltIn(write.kind, "CustomResourceDefinition");
  const definition = isCrd ? readDefinition(subjectOf(write.kind, write.name, "kind"), object) : undefined;
  if (write.dryRun) return { object, entries };
  if (!definition) return store.put(write, { object, entries });
  store.catalog.define(write.name, definition.served, definition.apiVersions);
  return store.put(write, { object: { ...object, status: definition.status }, entries });
}

function requireNamespace(store: Store, name: string): void {
  const kind = store.catalog.byPlural("v1", "namespaces") as Kind;
  if (!store.requireNamespaces || name === "" || name === "default") return;
  if (!store.get({ kind, namespace: "", name })) throw notFound(subjectOf(kind, name));
}

/** The time of an entry alone is not worth a write. */
function isSame(live: Owned, next: Owned): boolean {
  return (
    jsonEqual(live.object, next.object) &&
    live.entries.length === next.entries.length &&
    next.entries.every((entry) =>
      live.entries.some(
        (old) => isOwner(old, entry) && old.apiVersion === entry.apiVersion && setsEqual(old.fields, entry.fields),
      ),
    )
  );
}
