import type { JsonObject } from "../base/json.js";
import { printable } from "../base/printable.js";
import { splitApiVersion } from "../schema/kind.js";

/** A kind at one version. */
export interface TypeMeta {
  readonly apiVersion: string;
  readonly kind: string;
}

/** What says which object is meant. */
export interface Identity extends TypeMeta {
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** An absent object is created whatever version an apply names, and no stored object has this one. */
export const ONLY_IF_ABSENT = "1";

/** A text field of an object's metadata. `field` is one of the API's own words, so no prototype has it. */
export function metaText(object: unknown, field: string): string | undefined {
  const value = (object as { metadata?: Record<string, unknown> } | undefined)?.metadata?.[field];
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** As in `Deployment prod/web`. */
export function describeObject({ kind, namespace, name }: Omit<Identity, "apiVersion">): string {
  return printable(`${kind} ${namespace === undefined ? "" : `${namespace}/`}${name}`);
}

/** The same for every version of one object. */
export function objectKey({ apiVersion, kind, namespace = "", name }: Identity): string {
  return `${splitApiVersion(apiVersion).group}/${kind}/${namespace}/${name}`;
}

/** As in `ConfigMap` and `Deployment.apps`. Operators store it on their children, so it must never change. */
export function groupKindOf({ apiVersion, kind }: TypeMeta): string {
  const { group } = splitApiVersion(apiVersion);
  return group === "" ? kind : `${kind}.${group}`;
}

/** The items of a built-in list have no type, so it is added. */
export function withType(object: JsonObject, { apiVersion, kind }: TypeMeta): JsonObject {
  return object.apiVersion && object.kind ? object : { ...object, apiVersion, kind };
}

export function isSecret(object: { readonly apiVersion?: unknown; readonly kind?: unknown }): boolean {
  return object.kind === "Secret" && object.apiVersion === "v1";
}

export function isNamespace({ apiVersion, kind }: TypeMeta): boolean {
  return kind === "Namespace" && apiVersion === "v1";
}

export function isCrd({ apiVersion, kind }: TypeMeta): boolean {
  return kind === "CustomResourceDefinition" && apiVersion.startsWith("apiextensions.k8s.io/");
}
