// Children that cannot have an owner reference are deleted by a finalizer on their owner.
//
// After an orphaning deletion they must stay, but once the garbage collector has removed its `orphan` finalizer, the
// owner looks as after any other deletion. So such an owner gets a witness: an empty Lease that does have an owner
// reference. Only orphaning leaves that Lease in place without the reference.
import { unstructured, type ClusterObject } from "../index.js";
import { confirmOwner, deleteChild, isRemote, type Family } from "./family.js";
import { digest, operatorId, OWNER_LABEL } from "./marks.js";
import { hasFinalizer } from "./objects.js";

function finalizerOf(id: string): string {
  return `children.gen-applyconfig/${id}`;
}

function witnessName({ id, owner }: Family): string {
  return `owner-${owner.metadata.uid}-${digest(id)}`;
}

export function holdsOwner({ id, owner }: Family): boolean {
  return hasFinalizer(owner, finalizerOf(id));
}

/** Must end well before a remote child is made, so that none can outlive its owner unnoticed. */
export async function holdOwner(family: Family): Promise<void> {
  const { id, owner, run } = family;
  const { apiVersion, kind } = owner;
  const { name, namespace, uid } = owner.metadata;
  // A cache that lags may show the finalizer on an owner that another replica has since let go.
  if (holdsOwner(family)) await confirmOwner(family);
  else await run.applier.addFinalizer(owner, finalizerOf(id));
  const metadata = { name: witnessName(family), namespace, ownerReferences: [{ apiVersion, kind, name, uid }] };
  // Applying it again could give the reference back to a witness that has just been orphaned.
  await run.applier.apply(unstructured({ apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata }), {
    createOnly: true,
  });
}

/** Deletes the remote children of an owner that is being deleted, unless they are to be orphaned, and lets it go. */
export async function releaseOwner(current: Family): Promise<void> {
  let owner: ClusterObject | undefined = current.owner;
  // The finalizer is named after the field manager, which may have had another name.
  for (const id of new Set([current.id, ...current.migrateFrom.map(operatorId)])) {
    if (owner && hasFinalizer(owner, finalizerOf(id))) owner = await release({ ...current, id, owner });
  }
}

async function release(family: Family): Promise<ClusterObject | undefined> {
  const { id, owner, run } = family;
  const { namespace, uid } = owner.metadata;
  const Lease = await family.leaseKind();
  const witness = await run.applier.get(Lease, witnessName(family), namespace);
  const wasOrphaned = witness && !witness.metadata.ownerReferences?.some((reference) => reference.uid === uid);
  const orphaning = hasFinalizer(owner, "orphan") || wasOrphaned;
  if (!orphaning) await deleteRemoteChildren(family);
  const released = await run.applier.removeFinalizer(owner, finalizerOf(id));
  // Last, because a finalizer without its witness would delete the children.
  if (orphaning && witness) await run.applier.delete(Lease, witness.metadata.name, namespace);
  return released;
}

/** By the server's lists: a child that the cache has yet to see would be left for ever. */
async function deleteRemoteChildren(family: Family): Promise<void> {
  const { cache, owns, owner, run } = family;
  const labelSelector = `${OWNER_LABEL}=${owner.metadata.uid}`;
  for (const kind of owns) {
    for (const namespace of cache.namespacesOf(kind).filter((each) => each !== owner.metadata.namespace)) {
      for await (const object of run.applier.list(kind, namespace, { labelSelector })) {
        if (isRemote(owner, object.metadata)) await deleteChild(family, kind, object);
      }
    }
  }
}
