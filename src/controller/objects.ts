// How the parts of an operator name, stamp and compare objects.
import type { Clock } from "../base/clock.js";
import type { JsonObject } from "../base/json.js";
import type { ClusterObject, KindConstructor } from "../builder/resource-types.js";
import { describeObject, type TypeMeta } from "../cluster/identity.js";
import { LEAF, leavesOf, mapChildren, pathsOf, union, type FieldSet } from "../fieldpath/field-set.js";
import { formatPath } from "../fieldpath/path.js";
import { compare } from "../merge/compare.js";
import { anySchema, type Schema } from "../schema/schema.js";
import type { ObjectName } from "./types.js";

export type AnyKind = KindConstructor<ClusterObject, unknown>;

/** The runtime holds objects as plain JSON, and an operator knows that they have metadata. */
export function typed(object: JsonObject): ClusterObject {
  return object as unknown as ClusterObject;
}

export function untyped(object: ClusterObject): JsonObject {
  return object as unknown as JsonObject;
}

export function isSameType(a: TypeMeta, b: TypeMeta): boolean {
  return a.kind === b.kind && a.apiVersion === b.apiVersion;
}

export function keyOf({ name, namespace = "" }: ObjectName): string {
  return `${namespace}/${name}`;
}

/** No object's name holds a slash, but one that a user gives may, and must not pass for another. */
export function nameIn(key: string): ObjectName {
  const slash = key.indexOf("/");
  return { name: key.slice(slash + 1), namespace: key.slice(0, slash) || undefined };
}

/** As in `Deployment prod/web`. */
export function describe({ kind, metadata: { name, namespace } }: Pick<ClusterObject, "kind" | "metadata">): string {
  return describeObject({ kind, name, namespace });
}

export function hasFinalizer({ metadata }: ClusterObject, name: string): boolean {
  return metadata.finalizers?.includes(name) ?? false;
}

/** The time of day as a server wants a MicroTime: with six digits after the point. */
export function microTime(clock: Clock): string {
  return clock.date().toISOString().replace("Z", "000Z");
}

const BOOKKEEPING = /^metadata\.(resourceVersion|generation|managedFields)\b/;

/** The paths at which two states of an object differ, or only those at which the second has a value. */
export function differingPaths(
  schema: Schema | undefined,
  before: JsonObject,
  after: JsonObject,
  only?: "written",
): string[] {
  const { written, removed } = compare(schema ?? anySchema, before, after);
  const paths = [...pathsOf(leavesOf(withWholeItems(only ? written : union(written, removed))))].map(formatPath);
  return paths.filter((path) => !BOOKKEEPING.test(path));
}

/** An item that has come or gone is one difference, however many fields it has. */
function withWholeItems(set: FieldSet): FieldSet {
  return mapChildren(set, set.member, (child, step) =>
    child.member && step.startsWith("k:") ? LEAF : withWholeItems(child),
  );
}
