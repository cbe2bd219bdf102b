import { member, textMember, type JsonObject } from "../base/json.js";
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

/** Versions count up on every server that uses etcd. Where they are not numbers, any other one may be newer. */
export function isNewer(version: string, than: string): boolean {
  if (version === than) return false;
  return !/^\d+$/.test(version + than) || BigInt(version) > BigInt(than);
}

/** A text field of an object's metadata. `field` is one of the API's own words, so no prototype has it. */
export function metaText(object: unknown, field: string): string | undefined {
  const value = (object as { metadata?: Record<string, unknown> } | undefined)?.metadata?.[field];
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Empty if the object, or the label, is absent. */
export function labelOf(object: JsonObject | undefined, key: string): string {
  return textMember(member(object?.metadata, "labels"), key);
}

export function annotationOf(object: JsonObject | undefined, key: string): string {
  return textMember(member(object?.metadata, "annotations"), key);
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

/** Many CRDs have a group that ends in `.k8s.io` too, such as those of Gateway API. */
const BUILT_IN_GROUP =
  /^([^.]*|(admissionregistration|apiextensions|apiregistration|authentication|authorization|certificates|coordination|discovery|events|flowcontrol\.apiserver|internal\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io)$/;

export function isBuiltIn({ apiVersion }: TypeMeta): boolean {
  return BUILT_IN_GROUP.test(splitApiVersion(apiVersion).group);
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
