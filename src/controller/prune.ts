import { groupKindOf } from "../cluster/identity.js";
import type { ApplyAllResult, ClusterObject, PrunedObject } from "../index.js";
import { confirmOwner, deleteChild, isChild, type Family } from "./family.js";
import { OPERATOR_LABEL } from "./marks.js";
import { describe, placeOf, type AnyKind } from "./objects.js";
import type { ApplyChildrenOptions } from "./types.js";

/** Deletes an owner's children that are not among those that have just been applied. */
export async function prune(
  family: Family,
  applied: readonly ClusterObject[],
  { dryRun, onProgress }: ApplyChildrenOptions,
): Promise<Pick<ApplyAllResult, "pruned" | "kept">> {
  const { owner, vouchedFor, hooks } = family;
  // By name, since the cache may have moved on to a later object of that name.
  const wanted = new Set(applied.map((object) => placeOf(object, object.metadata)));
  const dropped = family.owns.flatMap((kind) => droppedOf(family, kind, wanted).map((object) => ({ kind, object })));
  const inUse = dropped.filter(({ object }) => [owner, ...applied].some((other) => goesWith(family, other, object)));
  const leaving = dropped.filter((each) => !inUse.includes(each));
  if (vouchedFor) {
    if (leaving.some(({ object }) => !vouchedFor.has(object.metadata.uid))) await confirmOwner(family);
    if (!dryRun) for (const { metadata } of applied) vouchedFor.add(metadata.uid);
  }

  const pruned: PrunedObject[] = [];
  for (const { kind, object } of leaving) {
    if (!(await deleteChild(family, kind, object, dryRun))) continue;
    pruned.push(identityOf(object));
    const progress = { ...identityOf(object), type: "pruned" as const };
    const toString = (): string => `${describe(object.kind, object.metadata)} pruned`;
    hooks.call("onProgress", onProgress, Object.defineProperty(progress, "toString", { value: toString }));
  }
  return { pruned, kept: inUse.map(({ object }) => identityOf(object)) };
}

function droppedOf(family: Family, kind: AnyKind, wanted: ReadonlySet<string>): ClusterObject[] {
  const store = family.cache.storeOf(kind, `${OPERATOR_LABEL}=${family.id}`);
  if (!store) return [];
  return store
    .labelledFor(family.owner.metadata.uid)
    .filter((name) => !wanted.has(placeOf(kind, name)))
    .flatMap((name) => store.get(name) ?? [])
    .filter((object) => isChild(family, object) && !object.metadata.deletionTimestamp);
}

/** Whether deleting `holder`, as a Namespace or a CRD, would delete `object` too. */
function goesWith({ cache }: Family, object: ClusterObject, holder: ClusterObject): boolean {
  const { name } = holder.metadata;
  if (groupKindOf(holder) === "Namespace") return object.metadata.namespace === name;
  if (groupKindOf(holder) !== "CustomResourceDefinition.apiextensions.k8s.io") return false;
  return name === `${cache.kindOf(object)?.plural}.${object.apiVersion.split("/")[0]}`;
}

function identityOf({ apiVersion, kind, metadata: { name, namespace } }: ClusterObject): PrunedObject {
  return { apiVersion, kind, name, namespace };
}
