import { splitApiVersion } from "../../schema/kind.js";
import { pascalCase } from "../../schema/setter-names.js";

export const META_MODULE = "meta/v1/index";

/** `apps/v1`, and `core/v1` for the empty group. */
export function versionFolder(apiVersion: string): string {
  const { group, version } = splitApiVersion(apiVersion);
  return `${group || "core"}/${version}`;
}

export function indexModulePath(apiVersion: string): string {
  return `${versionFolder(apiVersion)}/index`;
}

export function kindModulePath({ apiVersion, kind }: { readonly apiVersion: string; readonly kind: string }): string {
  return `${versionFolder(apiVersion)}/kinds/${pascalCase(kind)}`;
}

/** `io.k8s.api.apps.v1.Deployment` is `Deployment` in the package `io.k8s.api.apps.v1`. */
export function splitDefinitionName(name: string): { goPackage: string; shortName: string } {
  const dot = name.lastIndexOf(".");
  return { goPackage: name.slice(0, Math.max(dot, 0)), shortName: name.slice(dot + 1) };
}

/** The module of a package that holds none of the kinds being generated. Its name may be any text at all. */
export function packageModulePath(goPackage: string): string {
  const known = /^io\.k8s\.(?:api|apimachinery\.pkg\.apis)\.([a-z]+)\.(v[a-z0-9]+)$/.exec(goPackage);
  if (known) return `${known[1]}/${known[2]}/index`;
  const words = goPackage.toLowerCase().match(/[a-z0-9]+/g) ?? ["unnamed"];
  return `_shared/${words.join(".").slice(-200)}/index`;
}
