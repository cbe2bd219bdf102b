import { jsonEqual, type JsonObject } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import { setsEqual } from "../../../fieldpath/field-set.js";
import { fillDefaults } from "../../../merge/defaults.js";
import { isOwner } from "../../../merge/managed-fields.js";
import type { Owned } from "../../../merge/ownership.js";
import { established } from "../catalog/crd.js";
import { objectFaults } from "../objects/check-object.js";
import { decode } from "../objects/decode.js";
import { isDeleting, metaText } from "../objects/metadata.js";
import { prepareCreate, prepareUpdate } from "../objects/prepare.js";
import { alreadyExists, failedPrecondition, internalError, invalid, subjectOf } from "../refusal.js";
import type { Address, Contents } from "../store/store.js";
import { admitCreation } from "./admission.js";
import { putOrRemove } from "./delete.js";
import type { ServerState } from "./state.js";

/** The default limit of etcd. */
const MAX_OBJECT_BYTES = 1_572_864;
const STALE = "the object has been modified; please apply your changes to the latest version and try again";

export interface Commit extends Address {
  readonly subresource?: string | undefined;
  readonly dryRun: boolean;
}

/** The end of every write: checks the new object and stores it, unless it is no different from the `live` one. */
export function commit(state: ServerState, write: Commit, live: Contents | undefined, next: Owned): Owned {
  const { kind, name } = write;
  const version = metaText(next.object, "resourceVersion");
  if (!live) admitCreation(state, write);
  else if (version && version !== metaText(live.object, "resourceVersion")) {
    throw failedPrecondition(subjectOf(kind, name), STALE);
  }

  const sent = kind.custom ? (fillDefaults(kind.schema, next.object) as JsonObject) : next.object;
  const prepared = live ? prepareUpdate(kind, sent, live.object, write.subresource) : prepareCreate(kind, sent);
  const causes = objectFaults(kind, prepared, live?.object, write.subresource);
  if (causes.length > 0) throw invalid(subjectOf(kind, name, "kind"), causes);
  const object = kind.custom ? decode(kind, prepared) : prepared;
  const stored = established(kind, object);

  // Only storage finds that the name is taken, so AlreadyExists proves that the object is valid.
  const namesake = live ? undefined : state.store.find(write);
  if (namesake) throw alreadyExists(subjectOf(kind, name), isDeleting(namesake.object));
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
