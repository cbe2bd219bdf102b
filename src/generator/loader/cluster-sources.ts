import { inParallel } from "../../base/in-parallel.js";
import { isObject, listMember, member, textMember, type Json } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import type { ServedVersion } from "../../cluster/served-resources.js";
import { groupVersionPath } from "../../http/resource-path.js";
import { InputError, type Problem } from "../../reader/input-error.js";
import type { Source } from "../../reader/source.js";
import type { FetchOptions } from "../../reader/url-source.js";
import { ClusterApi, type ClusterAccess } from "./cluster-api.js";
import type { KindFilter } from "./kind-filter.js";

const REQUESTS_AT_ONCE = 8;

/**
 * A cluster's CRDs, and the OpenAPI of whatever else it serves. The CRDs are read themselves where that is allowed,
 * because OpenAPI lacks their deprecation and replica paths.
 */
export async function clusterSources(
  { signal, onWarning, ...access }: ClusterAccess & FetchOptions,
  filter: KindFilter,
  problems: Problem[],
): Promise<Source[]> {
  const api = new ClusterApi(access, signal);
  try {
    const versions = (await api.versions()).filter(({ apiVersion }) => filter.mayMatch(apiVersion));
    const { sources, shadowed } = await readCrds(api, filter, onWarning);
    const index = member(await api.openApiIndex(), "paths");
    const needed = versions.filter((version) => needsOpenApi(version, shadowed));
    await inParallel(needed, REQUESTS_AT_ONCE, async ({ apiVersion, resources }) => {
      try {
        if (!resources) throw new InputError("its aggregated API server does not answer.");
        if (index) sources.push(await readVersion(api, index, apiVersion, shadowed));
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        const pattern = apiVersion.includes("/") ? apiVersion : `core/${apiVersion}`;
        const message = `${apiVersion} cannot be read: ${error.problems[0]?.message} To skip it, add --exclude ${pattern}`;
        problems.push({ file: "cluster", message });
      }
    });
    if (!index && needed.length > 0)
      sources.push(liveSource("/openapi/v2", await api.document("/openapi/v2"), shadowed));
    return sources.sort((a, b) => (a.name < b.name ? -1 : 1));
  } finally {
    await api.close();
  }
}

async function readCrds(
  api: ClusterApi,
  filter: KindFilter,
  onWarning: FetchOptions["onWarning"],
): Promise<{ sources: Source[]; shadowed: string[] }> {
  const sources: Source[] = [];
  const shadowed: string[] = [];
  const allowed = await api.forEachCrd("whole", (crd) => {
    const spec = member(crd, "spec") ?? {};
    const refused = (condition: Json): boolean =>
      textMember(condition, "type") === "NamesAccepted" && textMember(condition, "status") === "False";
    if (listMember(member(crd, "status"), "conditions").some(refused)) return;
    const apiVersions = listMember(spec, "versions").map(
      (version) => `${textMember(spec, "group")}/${textMember(version, "name")}`,
    );
    shadowed.push(...apiVersions.map((apiVersion) => `${apiVersion} ${textMember(member(spec, "names"), "kind")}`));
    if (!apiVersions.some((apiVersion) => filter.mayMatch(apiVersion))) return;
    const name = textMember(member(crd, "metadata"), "name");
    // Its status and the rest of its metadata change without changing its kinds.
    sources.push(liveSource(name, { kind: "CustomResourceDefinition", metadata: { name }, spec }));
  });
  if (!allowed)
    onWarning?.("This user may not list CRDs, so they are read from OpenAPI, which lacks their deprecations.");
  return { sources, shadowed };
}

/** Whether a version may serve something that can be applied and that no CRD defines. */
function needsOpenApi({ apiVersion, resources }: ServedVersion, shadowed: readonly string[]): boolean {
  // Discovery trails a new CRD by a moment.
  if (!resources) return !shadowed.some((id) => id.startsWith(`${apiVersion} `));
  return resources.some(({ kind, verbs }) => verbs.includes("patch") && !shadowed.includes(`${apiVersion} ${kind}`));
}

async function readVersion(
  api: ClusterApi,
  index: Json,
  apiVersion: string,
  shadowed: readonly string[],
): Promise<Source> {
  const group = groupVersionPath(apiVersion);
  if (!isObject(member(index, group.slice(1)))) throw new InputError("the server publishes no OpenAPI for it.");
  const path = `/openapi/v3${group}`;
  const ownShadowed = shadowed.filter((id) => id.startsWith(`${apiVersion} `));
  return liveSource(path, await api.document(path), ownShadowed);
}

function liveSource(name: string, value: Json | undefined, shadowed: readonly string[] = []): Source {
  const bytes = Buffer.from(stringifyJson(value ?? null));
  return { name: `cluster ${name}`, live: true, shadowed, read: () => bytes };
}
