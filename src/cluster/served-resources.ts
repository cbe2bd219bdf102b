import { groupBy } from "../base/group-by.js";
import { inParallel } from "../base/in-parallel.js";
import { listMember, member, textMember, type Json } from "../base/json.js";
import { ApiError } from "../http/api-error.js";
import type { Api } from "../http/api.js";
import { readResources, type NamedResource } from "./discovery.js";
import { groupKindOf } from "./identity.js";

/** What one version of a group serves. Its resources are undefined if it does not answer. */
export interface ServedVersion {
  readonly apiVersion: string;
  readonly resources: readonly NamedResource[] | undefined;
}

const AGGREGATED = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .join("");

/** Every version that a server has, in its order of priority: the core group first, and preferred versions first. */
export async function servedVersions(api: Pick<Api, "send">, signal?: AbortSignal): Promise<ServedVersion[]> {
  const read = async (path: string): Promise<ServedVersion[]> => {
    const { body } = await api.send({ method: "GET", path, accept: `${AGGREGATED}application/json`, signal });
    if (member(body, "kind") === "APIGroupDiscoveryList") return listMember(body, "items").flatMap(aggregatedVersions);
    const ofGroups = listMember(body, "groups").flatMap((group) => listMember(group, "versions"));
    const apiVersions = path === "/api" ? ["v1"] : ofGroups.map((version) => textMember(version, "groupVersion"));
    return askEach(api, apiVersions, signal);
  };
  return [...(await read("/api")), ...(await read("/apis"))];
}

/** The kinds whose objects can be listed and deleted, each at its preferred version. Events are left out. */
export function storedResources(versions: readonly ServedVersion[]): NamedResource[] {
  const stored = versions
    .flatMap(({ resources }) => resources ?? [])
    .filter(({ verbs }) => verbs.includes("list") && verbs.includes("delete"))
    .filter((resource) => !["Event", "Event.events.k8s.io"].includes(groupKindOf(resource)));
  return [...groupBy(stored, groupKindOf).values()].map(([preferred]) => preferred);
}

function aggregatedVersions(group: Json): ServedVersion[] {
  const name = textMember(member(group, "metadata"), "name");
  return listMember(group, "versions").map((version) => {
    const apiVersion = `${name && `${name}/`}${textMember(version, "version")}`;
    const resources = listMember(version, "resources").map((resource) => ({
      apiVersion,
      kind: textMember(member(resource, "responseKind"), "kind"),
      plural: textMember(resource, "resource"),
      namespaced: member(resource, "scope") === "Namespaced",
      singular: textMember(resource, "singularResource"),
      shortNames: listMember(resource, "shortNames") as string[],
      verbs: listMember(resource, "verbs") as string[],
    }));
    return { apiVersion, resources: member(version, "freshness") === "Stale" ? undefined : resources };
  });
}

/** Before 1.27, each version takes a request of its own. */
async function askEach(
  api: Pick<Api, "send">,
  apiVersions: readonly string[],
  signal: AbortSignal | undefined,
): Promise<ServedVersion[]> {
  const answers = new Map<string, NamedResource[]>();
  await inParallel(apiVersions, 16, async (apiVersion) => {
    try {
      answers.set(apiVersion, await readResources(api, apiVersion, signal));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
    }
  });
  return apiVersions.map((apiVersion) => ({ apiVersion, resources: answers.get(apiVersion) }));
}
