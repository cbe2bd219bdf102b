import { groupBy } from "../../../base/group-by.js";
import { inParallel } from "../../../base/in-parallel.js";
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { CRDS, definedBy } from "../../../cluster/crds.js";
import type { Resource } from "../../../cluster/discovery.js";
import { describeObject, groupKindOf, metaText, objectKey, type Identity } from "../../../cluster/identity.js";
import { nameSelector, type Collection, type ListQuery } from "../../../cluster/objects.js";
import { hasStatus, withAdvice } from "../../../cluster/refusals.js";
import { identityOf } from "../../intent/live-object.js";
import type { Parts } from "../../operations/parts.js";
import type { Found, GroupParts, GroupSettings } from "../group.js";
import { PART_OF } from "../marks.js";
import type { Scope, SetRecord } from "./record.js";

/** What the server has of a set. */
export interface Listing {
  /** What has the set's label, and what the inventory lists although it has none. */
  readonly found: readonly Found[];
  /** By group and kind. One that is missing is served at no version, so it could not be searched. */
  readonly resources: ReadonlyMap<string, Resource>;
  /** Recorded namespaces that no config is in any longer, and that may not be listed. They may have been deleted. */
  readonly forbidden: ReadonlySet<string>;
}

/** Lists a set's objects. Read at the version that is `applied`, one can prove a skip. */
export async function listMembers(
  { discovery, reader }: GroupParts,
  record: SetRecord,
  scope: Scope,
  applied: readonly Identity[],
  { concurrency, signal }: GroupSettings,
): Promise<Listing> {
  const types = new Map(applied.map((type) => [groupKindOf(type), type]));
  const inUse = new Set([undefined, record.ref.namespace, ...applied.map(({ namespace }) => namespace)]);
  const listed = groupBy(record.inventory.all, ({ groupKind, namespace }) => `${groupKind}/${namespace}`);
  const [resources, forbidden, found] = [new Map<string, Resource>(), new Set<string>(), new Map<string, Found>()];

  const list = async (collection: Collection, query: ListQuery): Promise<void> => {
    for await (const object of reader.list(collection, { ...query, signal })) {
      const ref = { ...identityOf(object), plural: collection.plural };
      if (query.labelSelector || record.inventory.get(object)) found.set(objectKey(ref), { ref, object });
    }
  };
  const searchIn = async (collection: Collection): Promise<void> => {
    await list(collection, { labelSelector: `${PART_OF}=${record.id}` });
    for (const { name } of listed.get(`${groupKindOf(collection)}/${collection.namespace ?? ""}`) ?? []) {
      if (!found.has(objectKey({ ...collection, name }))) await list(collection, { fieldSelector: nameSelector(name) });
    }
  };
  const search = async (resource: Resource | undefined): Promise<void> => {
    if (!resource) return;
    for (const namespace of resource.namespaced ? [record.ref.namespace, ...scope.namespaces] : [undefined]) {
      await searchIn({ ...resource, namespace }).catch((error: unknown) => {
        if (!hasStatus(error, 403) || inUse.has(namespace)) throw error;
        forbidden.add(namespace ?? "");
      });
    }
    resources.set(groupKindOf(resource), resource);
  };
  const searchKind = async (groupKind: string): Promise<void> => {
    const atAnyVersion = (): Promise<Resource | undefined> => discovery.findInGroup(groupKind, signal);
    const type = types.get(groupKind);
    try {
      await search((type && (await discovery.find(type, signal))) ?? (await atAnyVersion()));
    } catch (error) {
      // Discovery had kept a version that is no longer served.
      if (!hasStatus(error, 404)) throw error;
      await search(await atAnyVersion());
    }
  };

  try {
    await inParallel(scope.groupKinds, concurrency, searchKind);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    throw withAdvice(
      error,
      "Pruning must list each of the set's kinds in each of its namespaces. Nothing was written.",
    );
  }
  return { found: [...found.values()], resources, forbidden };
}

/** Whether a kind that no version serves may still have stored objects, because its CRD is there or cannot be seen. */
export async function mayHaveCrd(
  reader: Parts["reader"],
  groupKind: string,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  const group = groupKind.slice(groupKind.indexOf("."));
  try {
    for await (const item of reader.list(CRDS, { metadataOnly: true, signal })) {
      const name = metaText(item, "name") ?? "";
      const crd = name.slice(name.indexOf(".")) === group ? await reader.get({ ...CRDS, name }, signal) : undefined;
      if (crd && definedBy(crd).groupKind === groupKind) return true;
    }
    return false;
  } catch (error) {
    if (hasStatus(error, 403) || hasStatus(error, 404)) return error.status === 403;
    throw error;
  }
}

/** Throws if another set holds one of the new members. It takes one list for each kind and namespace that has any. */
export async function refuseOtherSetsMembers(
  { reader }: GroupParts,
  id: string,
  newcomers: readonly Identity[],
  { resources }: Listing,
  { concurrency, signal }: GroupSettings,
): Promise<void> {
  const places = groupBy(newcomers, (identity) => objectKey({ ...identity, name: "" }));
  await inParallel([...places.values()], concurrency, async (identities) => {
    const [first] = identities;
    const resource = first && resources.get(groupKindOf(first));
    if (!resource) return;
    const names = new Set(identities.map(({ name }) => name));
    const fieldSelector = names.size === 1 ? nameSelector(first.name) : undefined;
    const query = { labelSelector: `${PART_OF},${PART_OF}!=${id}`, fieldSelector, metadataOnly: true, signal };
    for await (const object of reader.list({ ...resource, namespace: first.namespace }, query)) {
      if (names.has(metaText(object, "name") ?? "")) throw ofOtherSet(identityOf(object));
    }
  });
}

export function ofOtherSet(identity: Identity): InvalidConfigError {
  const cure = "Leave it out of one of the two, or take it with prune: { adopt: true }.";
  return new InvalidConfigError("", `${describeObject(identity)} is a member of another set. ${cure}`);
}
