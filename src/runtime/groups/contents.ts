// What a Namespace or a CRD would take with it.
import { inParallel } from "../../base/in-parallel.js";
import type { JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import type { OwnerReference } from "../../builder/metadata-types.js";
import { definedBy } from "../../cluster/crds.js";
import {
  annotationOf,
  describeObject,
  groupKindOf,
  isCrd,
  isNamespace,
  isSecret,
  metaText,
  type Identity,
} from "../../cluster/identity.js";
import type { Collection } from "../../cluster/objects.js";
import { servedVersions, storedResources } from "../../cluster/served-resources.js";
import { ApiError } from "../../http/api-error.js";
import type { Api } from "../../http/api.js";
import { metaList } from "../../merge/metadata.js";
import { identityOf } from "../intent/live-object.js";
import { ownerReferencesOf } from "../intent/owner-references.js";
import type { Found, GroupParts, GroupSettings } from "./group.js";

/** What Kubernetes, or OpenShift, puts in every namespace. */
const IN_EVERY_NAMESPACE = [
  "ServiceAccount/default",
  "ConfigMap/kube-root-ca.crt",
  "ConfigMap/openshift-service-ca.crt",
];

/** One of these objects that would be deleted along with a Namespace or a CRD. */
export function heldBy({ ref, object }: Found, objects: readonly Identity[]): Identity | undefined {
  if (isNamespace(ref)) return objects.find(({ namespace }) => namespace === ref.name);
  const groupKind = isCrd(ref) ? definedBy(object).groupKind : undefined;
  return groupKind === undefined ? undefined : objects.find((identity) => groupKindOf(identity) === groupKind);
}

/** Names something in a Namespace or a CRD that would not go anyway, or a part of it that cannot be searched. */
export async function findContent(
  { api, reader }: GroupParts,
  container: Found,
  going: readonly JsonObject[],
  { concurrency, signal }: GroupSettings,
): Promise<string | undefined> {
  const collections = await collectionsIn(api, container, signal);
  if (typeof collections === "string") return collections;
  // That a kind is deprecated is no news to someone who never used it.
  const query = { metadataOnly: true, signal, onWarning: (): void => undefined };
  const items: JsonObject[] = [];
  let unsearched: string | undefined;
  await inParallel(collections, concurrency, async (collection) => {
    try {
      if (!unsearched) for await (const item of reader.list(collection, query)) items.push(item);
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 0) throw error;
      const why = error.status === 403 ? "may not be listed" : `cannot be listed (${error.status} ${error.reason})`;
      // Every object of a kind that is no longer served has gone, unless that is the CRD's own.
      if (error.status !== 404 || isCrd(container.ref)) unsearched ??= `its ${collection.plural}, which ${why}`;
    }
  });
  const searched = isNamespace(container.ref) && !unsearched ? collections.map(groupKindOf) : [];
  const isGoing = goingTest(items, [container.object, ...going], new Set(searched));
  // By name, so that the reason does not depend on which list came first.
  const [content] = items
    .filter((item) => !isGoing(item))
    .map((item) => describeObject(identityOf(item)))
    .sort();
  return unsearched ?? content;
}

/** Whether an item is deleted anyway: itself, or with all of its owners. Owners of a `searched` kind are among the items. */
function goingTest(
  items: readonly JsonObject[],
  going: readonly JsonObject[],
  searched: ReadonlySet<string>,
): (item: JsonObject) => boolean {
  const labelOfItem = (item: JsonObject): string => `${groupKindOf(identityOf(item))}/${metaText(item, "name")}`;
  const byUid = new Map(items.map((item) => [metaText(item, "uid"), item]));
  const verdicts = new Map(going.map((object) => [metaText(object, "uid"), true]));
  const namespace = metaText(items[0], "namespace");
  const goingByName = new Set([
    ...IN_EVERY_NAMESPACE,
    ...going.filter((it) => metaText(it, "namespace") === namespace).map(labelOfItem),
  ]);

  const ownerIsGoing = (owner: OwnerReference): boolean => {
    const item = byUid.get(owner.uid);
    if (item) return isGoing(item) && !metaList(item, "finalizers").includes("orphan");
    return verdicts.get(owner.uid) ?? searched.has(groupKindOf(owner));
  };
  const isGoing = (item: JsonObject): boolean => {
    const uid = metaText(item, "uid");
    if (!verdicts.has(uid)) {
      // Owners can form a circle.
      verdicts.set(uid, false);
      const owners = ownerReferencesOf(item);
      const goesByItself =
        metaText(item, "deletionTimestamp") !== undefined || IN_EVERY_NAMESPACE.includes(labelOfItem(item));
      verdicts.set(
        uid,
        goesByItself || goingByName.has(unnamedOwnerOf(item)) || (owners.length > 0 && owners.every(ownerIsGoing)),
      );
    }
    return verdicts.get(uid) === true;
  };
  return isGoing;
}

/** A Service's Endpoints and an account's token are deleted with it, although they have no owner reference. */
function unnamedOwnerOf(item: JsonObject): string {
  if (item.apiVersion === "v1" && item.kind === "Endpoints") return `Service/${metaText(item, "name")}`;
  return isSecret(item) ? `ServiceAccount/${annotationOf(item, "kubernetes.io/service-account.name")}` : "";
}

/** The places to search or, in words, one that cannot be. */
async function collectionsIn(
  api: Api,
  { ref, object }: Found,
  signal: AbortSignal | undefined,
): Promise<Collection[] | string> {
  if (!isNamespace(ref)) {
    const {
      kind,
      plural,
      apiVersions: [apiVersion],
    } = definedBy(object);
    return apiVersion ? [{ apiVersion, kind, plural }] : `its ${plural}, of which no version is served`;
  }
  const versions = await servedVersions(api, signal);
  // Metrics are never stored, and their server is the one that is most often down.
  const silent = versions.find(
    ({ apiVersion, resources }) => !resources && !/(^|\.)metrics\.k8s\.io\//.test(apiVersion),
  );
  if (silent) return printable(`its objects of ${silent.apiVersion}, whose server does not answer`);
  return storedResources(versions).flatMap((resource) =>
    resource.namespaced ? { ...resource, namespace: ref.name } : [],
  );
}
