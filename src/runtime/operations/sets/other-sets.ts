import { inParallel } from "../../../base/in-parallel.js";
import type { JsonObject } from "../../../base/json.js";
import { describeObject, groupKindOf, isNamespace, metaText, objectKey } from "../../../cluster/identity.js";
import type { Collection } from "../../../cluster/objects.js";
import { hasStatus } from "../../../cluster/refusals.js";
import { servedVersions } from "../../../cluster/served-resources.js";
import { identityOf } from "../../intent/live-object.js";
import type { Parts } from "../parts.js";
import { definedBy } from "./crds.js";
import type { Member } from "./members.js";
import { ID, PART_OF } from "./record.js";
import type { Found, Pace, Survey } from "./survey.js";

function ofOtherSets(label: string, id: string): string {
  return `${label},${label}!=${id}`;
}

/** Warns of each new member that another set holds. It takes one list for each kind and namespace that has any. */
export async function warnOfTakenMembers(
  { reader, warn }: Parts<"reader" | "warn">,
  id: string,
  members: readonly Member[],
  { found, resources }: Survey,
  { concurrency, signal }: Pace,
): Promise<void> {
  const present = new Set(found.map(({ ref }) => objectKey(ref)));
  const places = new Map<string, { collection: Collection; names: Set<string> }>();
  for (const { identity, key } of members) {
    const resource = resources.get(groupKindOf(identity));
    if (!resource || present.has(key)) continue;
    const place = objectKey({ ...identity, name: "" });
    const collection = { ...resource, namespace: identity.namespace };
    places.set(place, { collection, names: (places.get(place)?.names ?? new Set<string>()).add(identity.name) });
  }
  await inParallel([...places.values()], concurrency, async ({ collection, names }) => {
    const [only, another] = names;
    const fieldSelector = only && !another ? `metadata.name=${only.replace(/[\\,=]/g, "\\$&")}` : undefined;
    const query = { labelSelector: ofOtherSets(PART_OF, id), fieldSelector, metadataOnly: true, signal };
    for await (const object of reader.list(collection, query)) {
      const identity = identityOf(object);
      if (!names.has(identity.name)) continue;
      warn(`${describeObject(identity)} is a member of another set, and is taken from it. Keep an object in one set.`);
    }
  });
}

/** A record or a member of another set that would be deleted along with a Namespace or a CRD. */
export async function otherSetWithin(
  { api, reader }: Parts<"api" | "reader">,
  id: string,
  { ref, object }: Found,
  { concurrency, signal }: Pace,
): Promise<JsonObject | undefined> {
  const searches: [collection: Collection, label: string][] = [];
  if (isNamespace(ref)) {
    const served = (await servedVersions(api, signal)).flatMap(({ resources }) => resources ?? []);
    const listable = served.filter(
      ({ namespaced, verbs }) => namespaced && verbs.includes("list") && verbs.includes("patch"),
    );
    for (const [groupKind, resource] of new Map(listable.reverse().map((it) => [groupKindOf(it), it]))) {
      const collection = { ...resource, namespace: ref.name };
      searches.push([collection, PART_OF]);
      if (groupKind === "Secret" || groupKind === "ConfigMap") searches.push([collection, ID]);
    }
  } else {
    const { kind, plural, apiVersions } = definedBy(object);
    const [apiVersion] = apiVersions;
    if (apiVersion) searches.push([{ apiVersion, kind, plural }, PART_OF], [{ apiVersion, kind, plural }, ID]);
  }

  // That a kind is deprecated is no news to someone who never used it.
  const query = { metadataOnly: true, signal, onWarning: (): void => undefined };
  let held: JsonObject | undefined;
  await inParallel(searches, concurrency, async ([collection, label]) => {
    if (held) return;
    try {
      for await (const item of reader.list(collection, { ...query, labelSelector: ofOtherSets(label, id) })) {
        if (!metaText(item, "deletionTimestamp")) return void (held ??= item);
      }
    } catch (error) {
      // An account need not be allowed to list kinds that are not its own.
      if (!hasStatus(error, 403) && !hasStatus(error, 404)) throw error;
    }
  });
  return held;
}
