import { isZero } from "../../builder/manifest.js";
import { fieldStep, formatPath } from "../../fieldpath/path.js";
import {
  isEmpty,
  isList,
  isObject,
  member,
  textMember,
  withMember,
  type Json,
  type JsonObject,
} from "../../base/json.js";
import { OWNER_UID, PART_OF } from "../../runtime/groups/marks.js";
import { splitApiVersion, type Kind } from "../../schema/kind.js";
import { objectMetaSchema } from "../../schema/object-meta.js";

/** Field names from the root. A list on the way stands for each of its items. */
type Fields = readonly string[];

const label = (name: string): Fields => ["metadata", "labels", name];
const annotation = (name: string): Fields => ["metadata", "annotations", name];

const OF_EVERY_OBJECT: readonly Fields[] = [
  ...[...objectMetaSchema.fields()].filter(([, field]) => field.serverOwned).map(([name]) => ["metadata", name]),
  // As preconditions, these two would tie the code to one stored object.
  ["metadata", "uid"],
  ["metadata", "resourceVersion"],
  annotation("kubectl.kubernetes.io/last-applied-configuration"),
  annotation("gen-applyconfig/last-applied"),
];

/** With these, the garbage collector, a set or an operator would delete a copy of the object. */
const TIES_TO_OWNERS: readonly Fields[] = [
  ["metadata", "ownerReferences"],
  ...[PART_OF, OWNER_UID, "gen-applyconfig/operator"].map(label),
  ...["gen-applyconfig/owner", "gen-applyconfig/child"].map(annotation),
];

const JOB_LABELS = ["controller-uid", "job-name"].flatMap((name) => [name, `batch.kubernetes.io/${name}`]).map(label);

/** What a cluster adds to one kind. A person may write some of these too, so they go only from a dump. */
const ADDED_BY_CLUSTER: Readonly<Record<string, (spec: Json | undefined) => readonly Fields[]>> = {
  "apps/Deployment": () => [annotation("deployment.kubernetes.io/revision")],
  "apps/DaemonSet": () => [annotation("deprecated.daemonset.template.generation")],
  "apps/StatefulSet": () => [["spec", "volumeClaimTemplates", "status"]],
  "batch/Job": (spec) =>
    member(spec, "manualSelector")
      ? []
      : [["spec", "selector"], ...JOB_LABELS, ...JOB_LABELS.map((path) => ["spec", "template", ...path])],
  "/Namespace": () => [label("kubernetes.io/metadata.name"), ["spec", "finalizers"]],
  "/PersistentVolumeClaim": () =>
    ["bind-completed", "bound-by-controller"].map((name) => annotation(`pv.kubernetes.io/${name}`)),
  // A token whose account has another uid is deleted.
  "/Secret": () => [annotation("kubernetes.io/service-account.uid")],
  "/Service": (spec) =>
    member(spec, "clusterIP") === "None" ? [] : ["clusterIP", "clusterIPs"].map((name) => ["spec", name]),
};

/** An object without what the server owns, and the paths that held something. */
export function withoutServerOwned(object: JsonObject, kind: Kind | undefined): { kept: JsonObject; lost: string[] } {
  const dumped = ["uid", "resourceVersion", "managedFields"].some((field) => member(object.metadata, field));
  const type = `${splitApiVersion(textMember(object, "apiVersion")).group}/${textMember(object, "kind")}`;
  const owned = [...OF_EVERY_OBJECT];
  if (dumped) owned.push(...TIES_TO_OWNERS, ...(ADDED_BY_CLUSTER[type]?.(object.spec) ?? []));
  // Without the subresource, a status is data like any other.
  if (kind ? kind.status : dumped) owned.unshift(["status"]);
  if (kind?.namespaced === false) owned.push(["metadata", "namespace"]);
  // With no schema, a status of zero values may be data.
  const holdsNothing = (value: Json): boolean => (kind ? isZero(value) : value === null || isEmpty(value));
  const lost = new Set<string>();
  let kept = object;
  for (const fields of owned) {
    const rest = remove(kept, fields, (value) => {
      if (!holdsNothing(value)) lost.add(formatPath(fields.map(fieldStep)));
    });
    if (isObject(rest)) kept = rest;
  }
  return { kept, lost: [...lost] };
}

/** An object that this leaves empty goes too. */
function remove(value: Json, fields: Fields, onRemoved: (value: Json) => void): Json | undefined {
  const [name, ...rest] = fields;
  if (name === undefined) {
    onRemoved(value);
    return undefined;
  }
  if (isList(value)) return value.map((item) => remove(item, fields, onRemoved) ?? {});
  const child = member(value, name);
  if (child === undefined || !isObject(value)) return value;
  const result = withMember(value, name, remove(child, rest, onRemoved));
  return isEmpty(result) ? undefined : result;
}
