// What is written to an object that is kept. The garbage collector would delete it after a `doomed` owner.
import { isEmpty, type JsonObject } from "../../base/json.js";
import type { OwnerReference } from "../../builder/metadata-types.js";
import { hasStatus, isDenial } from "../../cluster/refusals.js";
import { unstructured } from "../helpers/unstructured.js";
import { intentIn, readIntent } from "../intent/intent.js";
import { ownerReferencesOf } from "../intent/owner-references.js";
import { identityOnly } from "../migration/rewrite-entries.js";
import { CREATE_ONLY, isContainer } from "../ownership/deletion.js";
import { dataSharedAsStringData } from "../ownership/secret-keys.js";
import { preconditionsOf } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";
import type { Leaver } from "./departure.js";
import type { Group, GroupParts } from "./group.js";

type Uids = ReadonlySet<unknown>;

/** Applies nothing, which removes what this manager alone owns. An object that would then be invalid keeps it all. */
export async function withdraw({ strategy }: GroupParts, turn: Turn, stored: JsonObject): Promise<JsonObject> {
  const data = dataSharedAsStringData(stored, turn.manager);
  const nothing = readIntent(unstructured({ ...identityOnly(turn), ...(!isEmpty(data) && { data }) }), false);
  const intent = { ...intentIn(nothing, turn.ref.namespace), preconditions: preconditionsOf(stored) };
  try {
    return (await strategy.apply(turn, { intent, live: stored, force: true })).object;
  } catch (error) {
    const isInvalid = hasStatus(error, 422) || ((hasStatus(error, 400) || hasStatus(error, 403)) && isDenial(error));
    if (!isInvalid) throw error;
    return stored;
  }
}

/** The metadata of an object that leaves its group. */
export function releasedMetadata(group: Group, object: JsonObject, doomed: Uids): JsonObject {
  const metadata = withOwners(object, (owner) =>
    doomed.has(owner.uid) || owner.uid === group.reference?.uid ? [] : [owner],
  );
  const less = (field: "labels" | "annotations"): JsonObject => {
    const kept = Object.entries((metadata[field] ?? {}) as JsonObject).filter(([key]) => !group.markKeys.includes(key));
    return metadata[field] === undefined ? {} : { [field]: Object.fromEntries(kept) };
  };
  return { ...metadata, ...less("labels"), ...less("annotations") };
}

/** The metadata of a member that stays. Data goes with its owner, so that reference must name a version that is served. */
export function stayingMetadata({ reference }: Group, leaver: Leaver, object: JsonObject, doomed: Uids): JsonObject {
  const metadata = withOwners(object, (owner) => {
    if (owner.uid !== reference?.uid) return doomed.has(owner.uid) ? [] : [owner];
    // Only 0.1.0 gave a Namespace or a CRD an owner reference. It stays for its content, which must outlast the owner.
    return isContainer(leaver.ref) ? [] : [{ ...reference }];
  });
  const annotations = { ...(metadata.annotations as JsonObject | undefined), [CREATE_ONLY]: "true" };
  return leaver.createOnly ? { ...metadata, annotations } : metadata;
}

/** Whether the garbage collector would delete an object, because all of its owners go. */
export function goesWithOwners(object: JsonObject, doomed: Uids): boolean {
  const owners = ownerReferencesOf(object);
  return owners.length > 0 && owners.every(({ uid }) => doomed.has(uid));
}

/** The metadata of a member that still has a config. */
export function freedMetadata(object: JsonObject, doomed: Uids): JsonObject {
  return withOwners(object, (owner) => (doomed.has(owner.uid) ? [] : [owner]));
}

function withOwners(object: JsonObject, map: (owner: JsonObject & OwnerReference) => JsonObject[]): JsonObject {
  const owners = ownerReferencesOf(object);
  const metadata = object.metadata as JsonObject;
  return owners.length === 0 ? metadata : { ...metadata, ownerReferences: owners.flatMap(map) };
}
