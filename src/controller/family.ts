import { isStale } from "../cluster/refusals.js";
import { ApiError, type ClusterObject, type UntypedKind } from "../index.js";
import type { Cache } from "./cache.js";
import type { Hooks } from "./hooks.js";
import { isMarked } from "./marks.js";
import { controllerOf, describe, type AnyKind } from "./objects.js";
import type { Run } from "./run.js";
import type { ObjectName } from "./types.js";

/** How often a write is tried on a fresh copy before the reconcile fails. */
export const MAX_ATTEMPTS = 4;

/** What the children of all of one controller's objects have in common. */
export interface FamilyParts {
  readonly cache: Cache;
  readonly kind: AnyKind;
  readonly owns: readonly AnyKind[];
  /** The operator, as its children's label names it. */
  readonly id: string;
  readonly fieldManager: string;
  readonly migrateFrom: readonly string[];
  /** Every kind that the operator controls. */
  readonly controlled: readonly AnyKind[];
  readonly leaseKind: () => Promise<UntypedKind>;
  readonly hooks: Hooks;
  /**
   * The uids of the children that this replica has applied since it gained the Lease. Any other may have been made by
   * the last leader, for a state of the owner that this one has yet to see. Undefined if there is no election.
   */
  readonly vouchedFor: Set<string> | undefined;
}

/** One owner, during one run. */
export interface Family extends FamilyParts {
  readonly owner: ClusterObject;
  readonly run: Run;
}

/** Whether a child lies where an owner reference cannot reach: in another namespace than its owner's, or in none. */
export function isRemote({ metadata }: ClusterObject, child: ObjectName): boolean {
  return metadata.namespace !== undefined && metadata.namespace !== child.namespace;
}

/** Whether the operator applied an object for this owner, and nobody has taken or released it since. */
export function isChild({ id, owner }: Pick<Family, "id" | "owner">, object: ClusterObject): boolean {
  const controller = isRemote(owner, object.metadata) ? undefined : owner.metadata.uid;
  return isMarked(object, id, owner) && controllerOf(object)?.uid === controller;
}

/** Throws unless the server has the owner as this run sees it. For steps that a later run could not undo. */
export async function confirmOwner({ cache, kind, owner, run }: Family): Promise<void> {
  const stateOf = ({ metadata }: ClusterObject): string =>
    [metadata.uid, metadata.generation ?? metadata.resourceVersion, metadata.deletionTimestamp].join();
  const stored = await cache.refresh(kind, owner.metadata, run.signal);
  if (stored && stateOf(stored) === stateOf(owner)) return;
  const message = `${describe(kind.kind, owner.metadata)} has changed since this reconcile began.`;
  throw new ApiError(message, { status: 409, reason: "Conflict" });
}

/** Deletes an object in a state in which it is a child, and in no other. Resolves with whether it did. */
export async function deleteChild(
  family: Family,
  kind: AnyKind,
  seen: ClusterObject,
  dryRun = false,
): Promise<boolean> {
  const { cache, run } = family;
  let object: ClusterObject | undefined = seen;
  for (let attempt = 1; object && isChild(family, object) && !object.metadata.deletionTimestamp; attempt++) {
    const { name, namespace, uid, resourceVersion } = object.metadata;
    try {
      return await run.applier.delete(kind, name, namespace, { uid, resourceVersion, dryRun });
    } catch (error) {
      if (!isStale(error) || attempt === MAX_ATTEMPTS) throw error;
    }
    object = await cache.refresh(kind, seen.metadata, run.signal);
  }
  return false;
}
