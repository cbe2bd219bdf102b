// Children that cannot have an owner reference are deleted by a finalizer on their owner. An annotation of the same name
// says where they are, since a later release of the operator may no longer own their kinds.
//
// After an orphaning deletion they must stay, but once the garbage collector has removed its `orphan` finalizer, the
// owner looks as after any other deletion. So such an owner gets a witness: an empty Lease that does have an owner
// reference. Only orphaning leaves that Lease in place without the reference.
import type { JsonObject } from "../../base/json.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { groupKindOf, type Identity } from "../../cluster/identity.js";
import type { ObjectRef } from "../../cluster/objects.js";
import type { Core } from "../../runtime/core.js";
import { unstructured } from "../../runtime/helpers/unstructured.js";
import { sideManager } from "../../runtime/intent/field-manager.js";
import { withPreconditions } from "../../runtime/intent/intent.js";
import { identityOf } from "../../runtime/intent/live-object.js";
import { controllerRef, ownerReferencesOf } from "../../runtime/intent/owner-references.js";
import { apply } from "../../runtime/operations/apply.js";
import { addFinalizer, removeFinalizer } from "../../runtime/operations/finalizers.js";
import { isContainer } from "../../runtime/ownership/deletion.js";
import { guardedUpdate, preconditionsOf } from "../../runtime/writer/guard.js";
import { hasFinalizer, typed, untyped } from "../objects.js";
import { digest, REMOTE_CHILDREN } from "./marks.js";

const LEASES = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", plural: "leases" };

/**
 * Whether a child goes without an owner reference. None can reach into another namespace than the owner's, or into none.
 * And the garbage collector would delete a Namespace or a CRD whatever it holds.
 */
export function isRemote({ metadata }: ClusterObject, child: Identity): boolean {
  return isContainer(child) || (metadata.namespace !== undefined && metadata.namespace !== child.namespace);
}

/** The operators whose finalizers hold an owner. */
export function holdersOf({ metadata }: ClusterObject): string[] {
  return (metadata.finalizers ?? [])
    .filter((name) => name.startsWith(REMOTE_CHILDREN))
    .map((name) => name.slice(REMOTE_CHILDREN.length));
}

/** As in `ConfigMap/far` and `ClusterRole.rbac.authorization.k8s.io/`. */
export function placeOfChild(child: Identity): string {
  return `${groupKindOf(child)}/${child.namespace ?? ""}`;
}

/** Undefined if the finalizer is from a release that recorded none. */
export function recordedPlaces(owner: ClusterObject, id: string): string[] | undefined {
  const places = owner.metadata.annotations?.[REMOTE_CHILDREN + id];
  return places?.split(",") ?? (holdersOf(owner).includes(id) ? undefined : []);
}

/** Whether the owner has the finalizer, and all of these places on record. */
export function isHeldFor(owner: ClusterObject, id: string, places: readonly string[]): boolean {
  const recorded = recordedPlaces(owner, id);
  return holdersOf(owner).includes(id) && places.every((place) => recorded?.includes(place) ?? true);
}

/** Beside its owner or, if that has no namespace, in the operator's. */
async function witnessOf({ parts }: Core, { metadata }: ClusterObject, id: string): Promise<ObjectRef> {
  const namespace = metadata.namespace ?? (await parts.discovery.defaultNamespace());
  return { ...LEASES, name: `owner-${metadata.uid}-${digest(id)}`, namespace };
}

/** Must end well before a remote child is made, so that none can outlive its owner unnoticed. */
export async function holdOwner(
  core: Core,
  owner: ClusterObject,
  id: string,
  places: readonly string[],
): Promise<void> {
  const settings = core.settings({});
  if (!isHeldFor(owner, id, places)) {
    await addFinalizer(core.parts, await recordPlaces(core, owner, id, places), REMOTE_CHILDREN + id, settings);
  }
  const { apiVersion, kind, name, namespace } = await witnessOf(core, owner, id);
  const { controller, blockOwnerDeletion, ...reference } = controllerRef(owner);
  const witness = unstructured({ apiVersion, kind, metadata: { name, namespace, ownerReferences: [reference] } });
  // Applying it again could give the reference back to a witness that has just been orphaned.
  await apply(core.parts, core.readIntent(witness), { ...settings, createOnly: true });
}

function recordPlaces(core: Core, owner: ClusterObject, id: string, places: readonly string[]): Promise<JsonObject> {
  const known = untyped(owner);
  const settings = core.settings({ fieldManager: sideManager(core.options.fieldManager, "finalizers") });
  return core.parts.writer.inTurn(identityOf(known), undefined, settings, (turn) =>
    guardedUpdate(turn, known, {}, async (stored) => {
      const recorded = recordedPlaces(typed(stored), id);
      if (!recorded || places.every((place) => recorded.includes(place))) return stored;
      const annotations = { [REMOTE_CHILDREN + id]: [...new Set([...recorded, ...places])].sort().join() };
      return (await turn.mergePatch(withPreconditions({ metadata: { annotations } }, preconditionsOf(stored)))).object;
    }),
  );
}

/** Calls `deleteChildren` unless they are to be orphaned, and lets the owner go. */
export async function releaseOwner(
  core: Core,
  owner: ClusterObject,
  id: string,
  deleteChildren: () => Promise<void>,
): Promise<void> {
  const { parts } = core;
  const settings = core.settings({});
  const ref = await witnessOf(core, owner, id);
  const witness = await parts.reader.get(ref, settings.signal);
  // The garbage collector would leave a witness whose reference names a version that is no longer served.
  const deleteWitness = async (): Promise<unknown> =>
    witness && parts.writer.at(ref, settings, (turn) => turn.delete({}));
  const wasOrphaned = witness && !ownerReferencesOf(witness).some(({ uid }) => uid === owner.metadata.uid);
  const orphaning = hasFinalizer(owner, "orphan") || wasOrphaned;
  if (!orphaning) await deleteChildren().then(deleteWitness);
  await removeFinalizer(parts, untyped(owner), REMOTE_CHILDREN + id, settings);
  // Last, because a finalizer without its witness would delete the children.
  if (orphaning) await deleteWitness();
}
