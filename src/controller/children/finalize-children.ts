import { inParallel } from "../../base/in-parallel.js";
import { firstFew } from "../../base/messages.js";
import { printable } from "../../base/printable.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { describeObject } from "../../cluster/identity.js";
import type { Collection } from "../../cluster/objects.js";
import { hasStatus } from "../../cluster/refusals.js";
import { servedVersions, storedResources } from "../../cluster/served-resources.js";
import type { Core } from "../../runtime/core.js";
import { askAbout } from "../../runtime/groups/departure.js";
import type { Found } from "../../runtime/groups/group.js";
import { OWNER_UID } from "../../runtime/groups/marks.js";
import { prune } from "../../runtime/groups/prune.js";
import type { UnstructuredObject } from "../../runtime/helpers/unstructured.js";
import { identityOf } from "../../runtime/intent/live-object.js";
import { describe } from "../objects.js";
import { throwAny } from "./apply-children.js";
import { Children, type Controlled } from "./children.js";
import { DELETE_DATA, operatorIds } from "./marks.js";
import { holdersOf, isRemote, recordedPlaces, releaseOwner } from "./remote-children.js";

/** Another operator's finalizer is left to that operator for this long, in case it runs. */
const OTHERS_TURN = 5000;

/** What a search for remote children has found, and where it was not allowed to look. */
interface Search {
  readonly found: Found[];
  readonly forbidden: string[];
}

/**
 * Deletes the remote children of an owner that is being deleted, unless they are to be orphaned, and lets it go. What it
 * may not delete goes to `report`. It gives the milliseconds after which there will be more to do, if there will.
 */
export async function finalizeChildren(
  core: Core,
  controlled: Controlled,
  owner: ClusterObject,
  report: (error: Error) => void,
): Promise<number | undefined> {
  const ours = operatorIds(core.options);
  const holders = holdersOf(owner);
  const release = (id: string, onLeft: (error: Error) => void): Promise<void> =>
    releaseOwner(core, owner, id, () => deleteRemote(core, controlled, owner, id, onLeft));
  for (const id of holders.filter((each) => ours.includes(each))) await release(id, report);

  // Any other is of a former name of this operator, or of another operator, whose clean-up may still need the children.
  const others = holders.filter((id) => !ours.includes(id));
  const finalizers = owner.metadata.finalizers?.filter((name) => !["orphan", "foregroundDeletion"].includes(name));
  if (others.length === 0 || finalizers?.length !== holders.length) return undefined;
  const refuse = (error: Error): never => {
    throw error;
  };
  try {
    for (const id of others) await release(id, refuse);
    return undefined;
  } catch (error) {
    const waited = core.parts.api.clock.date().getTime() - Date.parse(owner.metadata.deletionTimestamp ?? "");
    if (waited < OTHERS_TURN) return OTHERS_TURN;
    throw error;
  }
}

async function deleteRemote(
  core: Core,
  controlled: Controlled,
  owner: ClusterObject,
  id: string,
  onLeft: (error: Error) => void,
): Promise<void> {
  const { found, forbidden } = await searchRemote(core, controlled, owner, id);
  const deleteData = (object: UnstructuredObject): boolean => DELETE_DATA in (object.metadata.annotations ?? {});
  const settings = core.groupSettings({ deleteData }, true);
  const children = new Children(core, controlled, owner, settings, [id, ...operatorIds(core.options)]);
  const { kept, errors } = await prune(core.parts, children, askAbout(found, settings), undefined, settings);
  for (const object of kept) core.parts.warn(`${describeObject(object)} outlives ${describe(owner)}. ${object.reason}`);
  // Rights that are missing for a kind which the operator still owns are a mistake, and the owner waits until that is fixed.
  const isGivenUp = (error: Error): boolean =>
    hasStatus(error, 403) && !controlled.owns.some(({ plural }) => plural === error.details.kind);
  throwAny(errors.filter((error) => !isGivenUp(error)));
  const left = [...forbidden, ...errors.map(({ message }) => message)];
  if (left.length === 0) return;
  const problem = `The operator ${printable(id)} made children for ${describe(owner)} that this one may not delete: ${left.join("; ")}.`;
  onLeft(new Error(`${problem} Delete those with the label ${OWNER_UID}=${owner.metadata.uid} yourself.`));
}

/** By the server's lists: a child that the cache has yet to see would be left for ever. */
async function searchRemote(core: Core, controlled: Controlled, owner: ClusterObject, id: string): Promise<Search> {
  const { signal } = core.settings({});
  const places = recordedPlaces(owner, id);
  const collections = places ? await recordedCollections(core, places) : await everyCollection(core, controlled);
  const query = { labelSelector: `${OWNER_UID}=${owner.metadata.uid}`, signal, onWarning: (): void => undefined };
  const search: Search = { found: [], forbidden: [] };
  await inParallel(collections, 16, async (collection) => {
    try {
      for await (const object of core.parts.reader.list(collection, query)) {
        const ref = { ...identityOf(object), plural: collection.plural };
        if (isRemote(owner, ref)) search.found.push({ ref, object });
      }
    } catch (error) {
      // A kind that has been deleted has taken its objects along.
      if (!hasStatus(error, 403) && !hasStatus(error, 404)) throw error;
      const mayHoldSome = places !== undefined || !operatorIds(core.options).includes(id);
      const where = collection.namespace === undefined ? "" : ` in the namespace ${collection.namespace}`;
      if (error.status === 403 && mayHoldSome) search.forbidden.push(printable(`${collection.plural}${where}`));
    }
  });
  const rest = firstFew(search.forbidden.sort(), 10);
  return { found: search.found, forbidden: rest.length > 0 ? [rest.join(", ")] : [] };
}

async function recordedCollections(core: Core, places: readonly string[]): Promise<Collection[]> {
  const collections: Collection[] = [];
  for (const [groupKind = "", namespace] of places.map((place) => place.split("/"))) {
    const resource = await core.parts.discovery.findInGroup(groupKind, core.settings({}).signal);
    if (resource) collections.push({ ...resource, namespace: namespace || undefined });
  }
  return collections;
}

/** For an owner that has no record of where its children are. */
async function everyCollection(core: Core, { cache }: Controlled): Promise<Collection[]> {
  const versions = await servedVersions(core.parts.api, core.settings({}).signal);
  return storedResources(versions).flatMap((resource) =>
    cache.watches.namespacesOf(resource).map((namespace) => ({ ...resource, namespace })),
  );
}
