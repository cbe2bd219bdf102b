// What the parts of an operator need to know about objects and configs.
import { isRecord, refuseArgument } from "../base/arguments.js";
import { describeObject, groupKindOf, type TypeMeta } from "../cluster/identity.js";
import type { Applicable, ClusterObject, KindConstructor, OwnerReference, PlainConfig } from "../index.js";
import type { ObjectName } from "./types.js";

export type AnyKind = KindConstructor<ClusterObject, unknown>;

/** An object, a config as data, or only what names one. */
export interface Named extends TypeMeta {
  readonly metadata: ObjectName;
}

/** The builder of any kind. */
export interface Config extends Applicable<ClusterObject> {
  toJSON(): PlainConfig;
  merge(other: object): Config;
  withResourceVersion(version: string): Config;
}

export function asConfig(value: unknown, path: string): Config {
  const isBuilder = isRecord(value) && typeof value.withResourceVersion === "function" && "toJSON" in value;
  if (isBuilder && (value as unknown as Config).toJSON().kind) return value as unknown as Config;
  const expected = Array.isArray(value) ? "one builder (spread a list into the outer one)" : "the builder of a kind";
  return refuseArgument(path, isRecord(value) ? `${expected}, such as Kind.from(manifest) gives` : expected, value);
}

export function isSameType(a: TypeMeta, b: TypeMeta): boolean {
  return a.kind === b.kind && a.apiVersion === b.apiVersion;
}

/** Neither a namespace nor a name can hold a slash. */
export function keyOf({ name, namespace = "" }: ObjectName): string {
  return `${namespace}/${name}`;
}

/** As in `Deployment.apps/prod/web`. This is stored on children, so it must never change. */
export function placeOf(type: TypeMeta, name: ObjectName): string {
  return `${groupKindOf(type)}/${keyOf(name)}`;
}

export function nameIn(key: string): ObjectName {
  const [namespace, name = ""] = key.split("/");
  return { name, namespace: namespace || undefined };
}

/** As in `Deployment prod/web`. */
export function describe(kind: string, { name, namespace }: ObjectName): string {
  return describeObject({ kind, name, namespace: namespace || undefined });
}

export function controllerOf({ metadata }: ClusterObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

export function hasFinalizer({ metadata }: ClusterObject, name: string): boolean {
  return metadata.finalizers?.includes(name) ?? false;
}

export function messageOf(error: unknown): string {
  return isRecord(error) && typeof error.message === "string" ? error.message : String(error);
}
