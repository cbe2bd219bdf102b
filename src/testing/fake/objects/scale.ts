import { int32, object, string } from "../../../builder/table.js";
import { at, cut, isEmptySet, under, union } from "../../../fieldpath/field-set.js";
import { fieldStep } from "../../../fieldpath/path.js";
import { isOwner, type Entry } from "../../../merge/managed-fields.js";
import type { Owned } from "../../../merge/ownership.js";
import { member, type Json, type JsonObject } from "../../../base/json.js";
import { valueAt } from "../../../openapi/place.js";
import type { Kind } from "../../../schema/kind.js";
import { resource } from "../catalog/standard-kinds.js";
import { metaText, withMetadata } from "./metadata.js";
import { mergePatch } from "./patches.js";

export const SCALE: Kind = {
  apiVersion: "autoscaling/v1",
  kind: "Scale",
  plural: "scales",
  namespaced: true,
  schema: resource({
    spec: object(() => ({ replicas: { ...int32, default: 0 } })),
    status: object(() => ({ replicas: int32, selector: string })),
  }),
};

const REPLICAS = ["spec", "replicas"].map(fieldStep);

/** Where the kind keeps a replica count, as in `.spec.size`. */
export function replicasPath({ scale }: Kind, part: "spec" | "status"): string {
  return typeof scale === "object" ? scale[part] : `.${part}.replicas`;
}

function namesOf(kind: Kind, part: "spec" | "status"): string[] {
  return replicasPath(kind, part).split(".").slice(1);
}

export function replicasOf(kind: Kind, parent: JsonObject, part: "spec" | "status"): Json | undefined {
  return valueAt(parent, namesOf(kind, part));
}

/** The Scale of an object. Its owners are those of the replica count. */
export function toScale(kind: Kind, { object: parent, entries }: Owned): Owned {
  const identity = ["name", "namespace", "uid", "resourceVersion", "creationTimestamp"];
  const replicas = replicasOf(kind, parent, "spec");
  const scale = {
    kind: SCALE.kind,
    apiVersion: SCALE.apiVersion,
    spec: replicas ? { replicas } : {},
    status: { replicas: replicasOf(kind, parent, "status") ?? 0 },
  };
  const path = namesOf(kind, "spec").map(fieldStep);
  return {
    object: withMetadata(scale, Object.fromEntries(identity.map((key) => [key, member(parent.metadata, key)]))),
    entries: entries
      .filter((entry) => at(entry.fields, path).member)
      .map((entry) => ({ ...entry, apiVersion: SCALE.apiVersion, fields: under(REPLICAS) })),
  };
}

/** The object after a write to its Scale. */
export function fromScale(kind: Kind, parent: Owned, scale: Owned): Owned {
  const names = namesOf(kind, "spec");
  const path = names.map(fieldStep);
  const owners = scale.entries.filter((entry) => at(entry.fields, REPLICAS).member);
  const kept = parent.entries.map((entry): Entry => {
    const owner = owners.find((candidate) => isOwner(candidate, entry));
    if (!owner) return { ...entry, fields: cut(entry.fields, path) };
    return { ...entry, time: owner.time, fields: union(entry.fields, under(path)) };
  });
  const added = owners
    .filter((owner) => !parent.entries.some((entry) => isOwner(entry, owner)))
    .map((owner) => ({ ...owner, apiVersion: kind.apiVersion, fields: under(path) }));

  const replicas = member(scale.object.spec, "replicas") ?? 0;
  const patch = names.reduceRight<Json>((value, name) => ({ [name]: value }), replicas);
  return {
    object: withMetadata(mergePatch(parent.object, patch) as JsonObject, {
      resourceVersion: metaText(scale.object, "resourceVersion"),
    }),
    entries: [...kept, ...added].filter((entry) => !isEmptySet(entry.fields)),
  };
}
