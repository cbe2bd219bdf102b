import { readEntries } from "../../../merge/managed-fields.js";
import { recordUpdate } from "../../../merge/ownership.js";
import { member, withMember, type JsonObject } from "../../../base/json.js";
import { established } from "../catalog/crd.js";
import { blankObject } from "../objects/built-ins.js";
import { valueFaults } from "../objects/check-values.js";
import { decode } from "../objects/decode.js";
import { timestamp, withMetadata } from "../objects/metadata.js";
import { prepareCreate } from "../objects/prepare.js";
import { alreadyExists, invalid, subjectOf, type Cause } from "../refusal.js";
import type { Address, Store, Stored } from "../store/store.js";

const KEPT = ["uid", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"];

/** Stores an object with a past, which no single request could make: with its status, its owners and its `uid`. */
export function seedObject(store: Store, address: Address, manifest: JsonObject, manager: string | undefined): Stored {
  const { kind, name, namespace } = address;
  if (store.find(address)) throw alreadyExists(subjectOf(kind, name));
  const causes: Cause[] = [];
  const given = decode(
    kind,
    withMetadata(manifest, { namespace: namespace || undefined, managedFields: undefined }),
    (field) => causes.push({ reason: "FieldValueInvalid", message: "unknown field", field }),
  );
  causes.push(...valueFaults(kind.schema, given, kind.custom === true));
  if (causes.length > 0) throw invalid(subjectOf(kind, name, "kind"), causes);

  let object = prepareCreate(kind, given);
  if (manifest.status !== undefined) object = withMember(object, "status", given.status);
  for (const key of KEPT) {
    object = withMetadata(object, { [key]: member(given.metadata, key) ?? member(object.metadata, key) });
  }

  let entries = readEntries(manifest);
  if (manager !== undefined) {
    const [time, blank] = [timestamp(), blankObject(kind)];
    const withoutStatus = withMember(given, "status", kind.status ? blank.status : given.status);
    entries = recordUpdate(kind, { object: blank, entries }, withoutStatus, { manager, time });
    entries = recordUpdate(kind, { object: withoutStatus, entries }, given, { manager, time, subresource: "status" });
  }
  return store.put(address, { object: established(kind, object), entries });
}
