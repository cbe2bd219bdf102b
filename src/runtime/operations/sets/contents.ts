import { inParallel } from "../../../base/in-parallel.js";
import type { JsonObject } from "../../../base/json.js";
import { groupKindOf, isNamespace, metaText } from "../../../cluster/identity.js";
import type { Collection } from "../../../cluster/objects.js";
import { hasStatus } from "../../../cluster/refusals.js";
import { servedVersions } from "../../../cluster/served-resources.js";
import type { Parts } from "../parts.js";
import { definedBy } from "./crds.js";
import type { Found, Pace } from "./survey.js";

export interface Search {
  /** Each is one list. */
  readonly labelSelectors: (collection: Collection) => readonly string[];
  /** Gets an object's metadata. Default: any object will do. */
  readonly accepts?: (item: JsonObject, collection: Collection) => Promise<boolean>;
}

/** The metadata of an object that would be deleted along with a Namespace or a CRD. */
export async function findWithin(
  { api, reader }: Parts<"api" | "reader">,
  container: Found,
  { labelSelectors, accepts }: Search,
  { concurrency, signal }: Pace,
): Promise<JsonObject | undefined> {
  const lists = (await collectionsIn(api, container, signal)).flatMap((collection) =>
    labelSelectors(collection).map((labelSelector) => ({ collection, labelSelector })),
  );
  // That a kind is deprecated is no news to someone who never used it.
  const query = { metadataOnly: true, signal, onWarning: (): void => undefined };
  let found: JsonObject | undefined;
  await inParallel(lists, concurrency, async ({ collection, labelSelector }) => {
    if (found) return;
    try {
      for await (const item of reader.list(collection, { ...query, labelSelector })) {
        if (metaText(item, "deletionTimestamp") || (accepts && !(await accepts(item, collection)))) continue;
        found ??= item;
        return;
      }
    } catch (error) {
      // An account need not be allowed to list kinds that are not its own.
      if (!hasStatus(error, 403) && !hasStatus(error, 404)) throw error;
    }
  });
  return found;
}

async function collectionsIn(
  api: Parts["api"],
  { ref, object }: Found,
  signal: AbortSignal | undefined,
): Promise<Collection[]> {
  if (!isNamespace(ref)) {
    const { kind, plural, apiVersions } = definedBy(object);
    return apiVersions.slice(0, 1).map((apiVersion) => ({ apiVersion, kind, plural }));
  }
  const served = (await servedVersions(api, signal)).flatMap(({ resources }) => resources ?? []);
  const listable = served.filter(
    ({ namespaced, verbs }) => namespaced && verbs.includes("list") && verbs.includes("patch"),
  );
  const preferred = new Map(listable.reverse().map((resource) => [groupKindOf(resource), resource]));
  return [...preferred.values()].map((resource) => ({ ...resource, namespace: ref.name }));
}
