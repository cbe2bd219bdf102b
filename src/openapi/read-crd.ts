import { isList, isObject, member, type Json } from "../base/json.js";
import type { Kind } from "../schema/kind.js";
import { nameFault, type NamePart } from "./kind-names.js";
import { valueAt, type DocumentPath } from "./place.js";
import { readRoot } from "./read-schema.js";
import { throwProblem, type ReadOptions } from "./schema-problem.js";
import type { SourceKind } from "./source-schema.js";

const V1BETA1 = "apiextensions.k8s.io/v1beta1";

export function isCrd(document: unknown): boolean {
  return member(document, "kind") === "CustomResourceDefinition";
}

/** Whether a server prunes nothing, and so asks for no structural schema. That is the default of `v1beta1`. */
export function keepsUnknownFields(crd: unknown): boolean {
  const byDefault = member(crd, "apiVersion") === V1BETA1;
  return (valueAt(crd, ["spec", "preserveUnknownFields"]) ?? byDefault) === true;
}

/** One kind for each served version of a `v1` or `v1beta1` CustomResourceDefinition. */
export function readCrd(crd: unknown, options: ReadOptions = {}): SourceKind[] {
  const { select, report = throwProblem } = options;
  const at = (path: DocumentPath): Json | undefined => valueAt(crd, path);
  const legacy = at(["apiVersion"]) === V1BETA1;
  const title = at(["metadata", "name"]);
  let sound = true;
  const complain = (path: DocumentPath, complaint: string): void => {
    sound = false;
    report({ path, message: `${path.join(".")}: ${complaint}${typeof title === "string" ? ` (in ${title})` : ""}` });
  };
  const name = (part: NamePart, ...path: DocumentPath): string => {
    const value = at(path);
    const fault = nameFault(part, value);
    if (fault !== undefined) complain(path, fault);
    return typeof value === "string" ? value : "";
  };

  const group = name("group", "spec", "group");
  const kind = name("kind", "spec", "names", "kind");
  const plural = name("plural", "spec", "names", "plural");
  const scope = at(["spec", "scope"]) ?? (legacy ? "Namespaced" : undefined);
  if (scope !== "Namespaced" && scope !== "Cluster") complain(["spec", "scope"], "must be Namespaced or Cluster.");
  const versions = servedVersions(at(["spec", "versions"]), legacy, complain).map(({ base, namePath }) => ({
    base,
    version: name("version", ...namePath),
  }));
  if (!sound || !isObject(crd)) return [];

  const unpruned = keepsUnknownFields(crd);
  return versions.flatMap(({ base, version }): SourceKind[] => {
    const apiVersion = `${group}/${version}`;
    if (select?.(apiVersion, kind) === false) return [];
    const own = [...base, "schema", "openAPIV3Schema"];
    const keys = legacy && !at(own) ? ["spec", "validation", "openAPIV3Schema"] : own;
    if (!at(keys) && !unpruned) complain(own, "is missing. Every version of a v1 CRD needs a schema.");
    const subresources = at([...base, "subresources"]) ?? (legacy ? at(["spec", "subresources"]) : undefined);
    const scale = readScale(member(subresources, "scale"));
    const warning = at([...base, "deprecationWarning"]);
    return [
      {
        apiVersion,
        kind,
        plural,
        namespaced: scope === "Namespaced",
        custom: true,
        ...(isObject(member(subresources, "status")) && { status: true }),
        ...(scale && { scale }),
        ...(at([...base, "deprecated"]) === true && { deprecated: typeof warning === "string" ? warning : "" }),
        schema: readRoot(at(keys), { keys, name: `${apiVersion} ${kind}` }, { custom: true, unpruned, report }),
        crd,
      },
    ];
  });
}

function servedVersions(
  versions: Json | undefined,
  legacy: boolean,
  complain: (path: DocumentPath, complaint: string) => void,
): { base: DocumentPath; namePath: DocumentPath }[] {
  if (!isList(versions) || versions.length === 0) {
    if (legacy) return [{ base: ["spec"], namePath: ["spec", "version"] }];
    complain(["spec", "versions"], "must list at least one version.");
    return [];
  }
  const seen = new Set<Json | undefined>();
  return versions.flatMap((version, index) => {
    const base = ["spec", "versions", index];
    const [name, served] = [member(version, "name"), member(version, "served")];
    if (seen.has(name)) complain([...base, "name"], "an earlier version has this name too.");
    if (typeof served !== "boolean") complain([...base, "served"], "must be true or false.");
    seen.add(name);
    return served === true ? [{ base, namePath: [...base, "name"] }] : [];
  });
}

function readScale(scale: Json | undefined): Kind["scale"] {
  if (!isObject(scale)) return undefined;
  const [spec, status] = [scale.specReplicasPath, scale.statusReplicasPath];
  if (typeof spec !== "string" || typeof status !== "string") return true;
  return spec === ".spec.replicas" && status === ".status.replicas" ? true : { spec, status };
}
