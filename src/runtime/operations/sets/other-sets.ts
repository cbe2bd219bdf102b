import { inParallel } from "../../../base/in-parallel.js";
import type { JsonObject } from "../../../base/json.js";
import { describeObject, groupKindOf, isNamespace, objectKey } from "../../../cluster/identity.js";
import { nameSelector, type Collection } from "../../../cluster/objects.js";
import { identityOf } from "../../intent/live-object.js";
import type { Parts } from "../parts.js";
import { findWithin } from "./contents.js";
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
    const fieldSelector = only && !another ? nameSelector(only) : undefined;
    const query = { labelSelector: ofOtherSets(PART_OF, id), fieldSelector, metadataOnly: true, signal };
    for await (const object of reader.list(collection, query)) {
      const identity = identityOf(object);
      if (!names.has(identity.name)) continue;
      warn(`${describeObject(identity)} is a member of another set, and is taken from it. Keep an object in one set.`);
    }
  });
}

/** A record or a member of another set that would be deleted along with a Namespace or a CRD. */
export function otherSetWithin(
  parts: Parts<"api" | "reader">,
  id: string,
  container: Found,
  pace: Pace,
): Promise<JsonObject | undefined> {
  const labelSelectors = (collection: Collection): string[] => {
    const mayHoldRecords = !isNamespace(container.ref) || ["Secret", "ConfigMap"].includes(groupKindOf(collection));
    return (mayHoldRecords ? [PART_OF, ID] : [PART_OF]).map((label) => ofOtherSets(label, id));
  };
  return findWithin(parts, container, { labelSelectors }, pace);
}
