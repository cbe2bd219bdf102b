import { isObject, listMember, member, textMember, type Json } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { splitApiVersion } from "../../schema/kind.js";
import { ClusterApi, type ClusterAccess } from "./cluster-api.js";
import { InputError, type Problem } from "../../reader/input-error.js";
import type { KindFilter } from "./kind-filter.js";
import type { LoadOptions } from "./load.js";
import type { Source } from "../../reader/source.js";

const REQUESTS_AT_ONCE = 8;

/**
 * A cluster's CRDs, and the OpenAPI of whatever else it serves. The CRDs are read themselves where that is allowed,
 * because OpenAPI lacks their deprecation and replica paths.
 */
export async function clusterSources(
  access: ClusterAccess,
  filter: KindFilter,
  { signal, onWarning }: LoadOptions,
  problems: Problem[],
): Promise<Source[]> {
  const api = new ClusterApi(access, signal);
  try {
    const served = listMember(await api.get("/apis"), "groups").flatMap((group) => listMember(group, "versions"));
    const versions = ["v1", ...served.map((version) => textMember(version, "groupVersion"))].filter((each) =>
      filter.mayMatch(each),
    );
    const { sources, shadowed } = await readCrds(api, filter, onWarning);
    const index = member(await api.get("/openapi/v3", [403, 404]), "paths");
    const pending = versions.values();
    const needed: string[] = [];
    const work = async (): Promise<void> => {
      for (const apiVersion of pending) {
        try {
          if (!(await needsOpenApi(api, apiVersion, shadowed))) continue;
          if (index) sources.push(await readVersion(api, index, apiVersion, shadowed));
          needed.push(apiVersion);
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
          const message = `${apiVersion} cannot be read: ${error.problems[0]?.message} To do without it, add --exclude ${excludable(apiVersion)}`;
          problems.push({ file: "cluster", message });
        }
      }
    };
    await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, work));
    if (!index && needed.length > 0) sources.push(liveSource("/openapi/v2", await api.get("/openapi/v2"), shadowed));
    return sources.sort((a, b) => (a.name < b.name ? -1 : 1));
  } finally {
    await api.close();
  }
}

async function readCrds(
  api: ClusterApi,
  filter: KindFilter,
  onWarning: LoadOptions["onWarning"],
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

/** Whether a version serves something that can be applied and that no CRD defines. A broken aggregated API fails here. */
async function needsOpenApi(api: ClusterApi, apiVersion: string, shadowed: readonly string[]): Promise<boolean> {
  return listMember(await api.get(`/${apiPath(apiVersion)}`, [404]), "resources").some(
    (resource) =>
      !textMember(resource, "name").includes("/") &&
      listMember(resource, "verbs").includes("patch") &&
      !shadowed.includes(`${apiVersion} ${textMember(resource, "kind")}`),
  );
}

async function readVersion(
  api: ClusterApi,
  index: Json,
  apiVersion: string,
  shadowed: readonly string[],
): Promise<Source> {
  const path = `/openapi/v3/${apiPath(apiVersion)}`;
  if (!isObject(member(index, apiPath(apiVersion)))) throw new InputError("the server publishes no OpenAPI for it.");
  return liveSource(
    path,
    await api.get(path),
    shadowed.filter((id) => id.startsWith(`${apiVersion} `)),
  );
}

function liveSource(name: string, value: Json | undefined, shadowed: readonly string[] = []): Source {
  const bytes = Buffer.from(stringifyJson(value ?? null));
  return { name: `cluster ${name}`, live: true, shadowed, read: () => bytes };
}

function apiPath(apiVersion: string): string {
  const { group, version } = splitApiVersion(apiVersion);
  return (group ? ["apis", group, version] : ["api", version]).map(encodeURIComponent).join("/");
}

function excludable(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion : `core/${apiVersion}`;
}
