import { jsonEqual, type JsonObject } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import { setsEqual } from "../../../fieldpath/field-set.js";
import { fillDefaults } from "../../../merge/defaults.js";
import { isOwner } from "../../../merge/managed-fields.js";
import type { Owned } from "../../../merge/ownership.js";
import { resourceName } from "../catalog/catalog.js";
import { established } from "../catalog/crd.js";
import { CRD } from "../catalog/standard-kinds.js";
import { decode } from "../objects/decode.js";
import { isDeleting, metaText } from "../objects/metadata.js";
import { prepareCreate, prepareUpdate } from "../objects/prepare.js";
import { throughStorage } from "../objects/storage-version.js";
import { alreadyExists, failedPrecondition, forbidden, internalError, invalid, subjectOf } from "../refusal.js";
import type { Address, Contents } from "../store/store.js";
import { objectFaults } from "../validation/object.js";
import type { Call } from "./call.js";
import { putOrRemove } from "./delete.js";
import type { ServerState } from "./state.js";

/** The default limit of etcd. */
const MAX_OBJECT_BYTES = 1_572_864;
const STALE = "the object has been modified; please apply your changes to the latest version and try again";

/** The end of every write: checks the new object and stores it, unless it is no different from the `live` one. */
export function commit(state: ServerState, write: Call, live: Contents | undefined, next: Owned): Owned {
  const { kind, name } = write;
  const version = metaText(next.object, "resourceVersion");
  if (!live) admitCreation(state, write);
  else if (version && version !== metaText(live.object, "resourceVersion")) {
    throw failedPrecondition(subjectOf(kind, name), STALE);
  }

  let sent = kind.custom ? (fillDefaults(kind.schema, next.object) as JsonObject) : next.object;
  if (write.subresource === undefined) sent = state.services.allocate(write, sent, live?.object);
  const prepared = live
    ? prepareUpdate(kind, sent, live.object, write.subresource)
    : prepareCreate(kind, sent, state.store.environment);
  const causes = objectFaults(kind, prepared, live?.object, write.subresource);
  if (causes.length > 0) throw invalid(subjectOf(kind, name, "kind"), causes);
  const object = kind.custom
    ? throughStorage(kind, state.catalog.resourceOf(kind)?.storage, decode(kind, prepared))
    : prepared;
  const stored = established(kind, object);

  // Only storage finds that the name is taken, so AlreadyExists proves that the object is valid.
  const existing = live ? undefined : state.store.find(write);
  if (existing) throw alreadyExists(subjectOf(kind, name), isDeleting(existing.object));
  if (Buffer.byteLength(stringifyJson(object)) > MAX_OBJECT_BYTES) {
    throw internalError("etcdserver: request is too large");
  }

  // A create drops the status after it was defaulted, so a status that has a default is not stored.
  const hasUnstoredDefaults = prepared.status === undefined && object.status !== undefined;
  const result = { object, entries: next.entries, hasUnstoredDefaults };
  if (live && isSame(live, result)) return live;
  if (write.dryRun) return result;
  return putOrRemove(state.store, write, { ...result, object: stored });
}

/** Refuses a new object whose namespace is missing, or whose namespace or CRD is being deleted. */
function admitCreation({ store, namespaces }: ServerState, address: Address): void {
  const { kind, name } = address;
  const crd = kind.custom ? store.find({ kind: CRD, namespace: "", name: resourceName(kind) }) : undefined;
  if (isDeleting(crd?.object)) {
    throw forbidden(subjectOf(kind, name), "create not allowed while custom resource definition is terminating");
  }
  namespaces.admit(address);
}

/** The time of an entry alone is not worth a write. */
function isSame(live: Contents, next: Contents): boolean {
  return (
    jsonEqual(live.object, next.object) &&
    !live.hasUnstoredDefaults &&
    live.entries.length === next.entries.length &&
    next.entries.every((entry) =>
      live.entries.some(
        (old) => isOwner(old, entry) && old.apiVersion === entry.apiVersion && setsEqual(old.fields, entry.fields),
      ),
    )
  );
}
