import type { JsonObject } from "../../../base/json.js";
import { splitApiVersion, type Kind } from "../../../schema/kind.js";
import { writeOpenApiDocument } from "./openapi-document.js";

const VERSION = { major: "1", minor: "34", gitVersion: "v1.34.3", platform: "gen-applyconfig/fake" };

/** The document at a path that describes the API, or undefined if there is none. */
export function describeApi(kinds: readonly Kind[], path: string): JsonObject | undefined {
  const apiVersions = [...new Set(kinds.map((kind) => kind.apiVersion))];
  const groups = [...new Set(apiVersions.map((apiVersion) => splitApiVersion(apiVersion).group))].filter(Boolean);
  if (path === "/version") return VERSION;
  if (path === "/api") return { kind: "APIVersions", versions: ["v1"] };
  if (path === "/apis") {
    return { kind: "APIGroupList", apiVersion: "v1", groups: groups.map((name) => describeGroup(name, apiVersions)) };
  }
  if (path === "/openapi/v3") {
    const link = (root: string): [string, JsonObject] => [root.slice(1), { serverRelativeURL: path + root }];
    return { paths: Object.fromEntries(apiVersions.map(rootOf).map(link)) };
  }
  const group = groups.find((name) => path === `/apis/${name}`);
  if (group) return { kind: "APIGroup", apiVersion: "v1", ...describeGroup(group, apiVersions) };

  const root = path.replace(/^\/openapi\/v3/, "");
  const served = kinds.filter((kind) => rootOf(kind.apiVersion) === root);
  if (!served[0]) return undefined;
  if (root !== path) return writeOpenApiDocument(root, served);
  const groupVersion = served[0].apiVersion;
  return { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources: served.flatMap(describeResources) };
}

function rootOf(apiVersion: string): string {
  return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
}

function describeGroup(name: string, apiVersions: readonly string[]): JsonObject {
  const versions = apiVersions
    .filter((apiVersion) => splitApiVersion(apiVersion).group === name)
    .map((groupVersion) => ({ groupVersion, version: splitApiVersion(groupVersion).version }))
    .sort((a, b) => priority(b.version) - priority(a.version) || a.version.localeCompare(b.version));
  return { name, versions, preferredVersion: versions[0] ?? null };
}

/** Stable before beta before alpha, then the higher number. Other names come last. */
function priority(version: string): number {
  const [, major, stage = "stable", minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
  if (major === undefined) return -1;
  return ["alpha", "beta", "stable"].indexOf(stage) * 1e12 + Number(major) * 1e6 + Number(minor);
}

function describeResources({ plural, kind, namespaced, status, scale }: Kind): JsonObject[] {
  const verbs = ["get", "patch", "update"];
  const allVerbs = ["create", "delete", "list", "watch", ...verbs].sort();
  const subresource = { singularName: "", namespaced, kind, verbs };
  return [
    { name: plural, singularName: kind.toLowerCase(), namespaced, kind, verbs: allVerbs },
    ...(status ? [{ ...subresource, name: `${plural}/status` }] : []),
    ...(scale ? [{ ...subresource, name: `${plural}/scale`, group: "autoscaling", version: "v1", kind: "Scale" }] : []),
  ];
}
