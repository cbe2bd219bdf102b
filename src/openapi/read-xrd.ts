import { isList, isObject, member, type Json, type JsonObject } from "../base/json.js";
import { readCrd } from "./read-crd.js";
import { throwProblem, type ReadOptions, type Report } from "./schema-problem.js";
import type { SourceKind } from "./source-schema.js";
import { CROSSPLANE_FIELDS } from "./xrd-fields.js";

type Role = keyof typeof CROSSPLANE_FIELDS;

export function isXrd(document: unknown): boolean {
  return member(document, "kind") === "CompositeResourceDefinition";
}

/** The kinds that Crossplane makes of a CompositeResourceDefinition: the composite, and the claim if it offers one. */
export function readXrd(xrd: JsonObject, options: ReadOptions = {}): SourceKind[] {
  const { report = throwProblem } = options;
  const spec = objectOr(xrd.spec);
  const scope = spec.scope ?? (xrd.apiVersion === "apiextensions.crossplane.io/v2" ? "Namespaced" : "LegacyCluster");
  if (scope !== "Namespaced" && scope !== "Cluster" && scope !== "LegacyCluster") {
    report({ path: ["spec", "scope"], message: "spec.scope: must be Namespaced, Cluster or LegacyCluster." });
    return [];
  }
  // The CRD keeps the XRD's layout, so the path of a fault in one is its path in the other.
  const read = (role: Role, names: Json | undefined, reportTo: Report): SourceKind[] => {
    const versions = isList(spec.versions)
      ? spec.versions.map((version) => extendVersion(objectOr(version), role))
      : [];
    const namespaced = role === "Namespaced" || role === "Claim";
    const crd = {
      metadata: xrd.metadata,
      spec: { ...spec, names, versions, scope: namespaced ? "Namespaced" : "Cluster" },
    };
    return readCrd(crd, { ...options, report: reportTo }).map((kind) => ({ ...kind, crd: xrd }));
  };
  const reported = new Set<string>();
  const composites = read(scope, spec.names, (problem) => {
    reported.add(problem.path.join());
    report(problem);
  });
  if (!spec.claimNames) return composites;
  const claims = read("Claim", spec.claimNames, ({ path, message }) => {
    if (path[1] === "names")
      report({ path: path.with(1, "claimNames"), message: message.replace("names", "claimNames") });
    else if (!reported.has(path.join())) report({ path, message });
  });
  return [...composites, ...claims];
}

/** Crossplane keeps only `spec` and `status` of the schema, and its own fields win. */
function extendVersion(version: JsonObject, role: Role): JsonObject {
  const root = objectOr(member(version.schema, "openAPIV3Schema"));
  const extend = (part: "spec" | "status"): JsonObject => {
    const own = objectOr(member(root.properties, part));
    return { ...own, type: "object", properties: { ...objectOr(own.properties), ...CROSSPLANE_FIELDS[role][part] } };
  };
  const properties = { spec: extend("spec"), status: extend("status") };
  const openAPIV3Schema = { description: root.description ?? null, type: "object", required: ["spec"], properties };
  return { ...version, subresources: { ...objectOr(version.subresources), status: {} }, schema: { openAPIV3Schema } };
}

function objectOr(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}
