import { jsonEqual, member, textMember, type JsonObject } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import { metaList } from "../../../merge/metadata.js";
import { splitApiVersion, type Kind } from "../../../schema/kind.js";
import { ownerReferenceSchema } from "../../../schema/object-meta.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { isDeleting, metaText } from "../objects/metadata.js";
import { forbiddenChange, invalidValue, tooLong, type Cause } from "../refusal.js";
import { annotationKey, dnsLabel, labels, pathSegment, qualifiedName, serviceName, subdomain } from "./names.js";
import { Field, fields, type Rule } from "./rules.js";

const MAX_ANNOTATIONS = 262_144;
const STANDARD_FINALIZERS = ["kubernetes", "orphan", "foregroundDeletion"];

/** The built-in groups in which a name is a subdomain, unless `NAMES` says otherwise. In the rest, almost any will do. */
const SUBDOMAIN_GROUPS =
  /^(v1$|(apps|batch|autoscaling)\/|(admissionregistration|coordination|discovery|networking|node|scheduling)\.k8s\.io\/)/;

const NAMES = new Map<string, Rule>([
  ["Event", pathSegment],
  ["IPAddress", pathSegment],
  ["LeaseCandidate", pathSegment],
  ["Namespace", dnsLabel],
  ["Service", serviceName],
  ["StatefulSet", dnsLabel],
  ["StorageClass", subdomain],
]);

/** The built-in groups in which a finalizer needs a domain. Elsewhere a server only warns. */
const STRICT_FINALIZER_GROUPS = new Set([
  ...["", "apps", "autoscaling", "batch"],
  ...["discovery", "networking", "rbac.authorization", "scheduling", "storage"].map((name) => `${name}.k8s.io`),
]);

/** The faults that a server finds in the metadata of any kind. `old` is the stored object, if there is one. */
export function metadataFaults(kind: Kind, object: JsonObject, old: JsonObject | undefined): Cause[] {
  const metadata = new Field(object.metadata, "metadata");
  if (old) metadata.faults.push(...changeFaults(object, old));
  else checkName(kind, metadata.at("name"));
  const hasChanged = (name: string): boolean => !jsonEqual(member(object.metadata, name), member(old?.metadata, name));
  if (hasChanged("labels") || hasChanged("annotations")) labelsAndAnnotations(metadata);
  if (hasChanged("ownerReferences")) checkOwners(metadata.at("ownerReferences"));
  checkFinalizers(kind, metadata.at("finalizers"));
  return metadata.faults;
}

function checkName(kind: Kind, name: Field): void {
  if (!name.value) return name.missing("name or generateName is required");
  const usual = kind.custom || SUBDOMAIN_GROUPS.test(kind.apiVersion) ? subdomain : pathSegment;
  ((kind.custom ? undefined : NAMES.get(kind.kind)) ?? usual)(name);
}

/** Also of a template's metadata. */
export const labelsAndAnnotations = fields({
  labels,
  annotations(field) {
    let size = 0;
    for (const key of field.keys()) {
      annotationKey(field.holding(key));
      size += Buffer.byteLength(key) + Buffer.byteLength(field.text(key));
    }
    if (size > MAX_ANNOTATIONS) field.faults.push(tooLong(field.path, MAX_ANNOTATIONS));
  },
});

function checkOwners(references: Field): void {
  let controller: string | undefined;
  for (const { value: reference } of references.items()) {
    const part = (name: string): Field => references.holding(reference).at(name).holding(textMember(reference, name));
    if (!/^([^/]*\/)?[^/]+$/.test(textMember(reference, "apiVersion"))) {
      part("apiVersion").invalid("version must not be empty");
    }
    for (const name of ["kind", "name", "uid"]) if (!member(reference, name)) part(name).invalid("must not be empty");
    if (member(reference, "controller") !== true) continue;
    const owner = `${textMember(reference, "kind")}/${textMember(reference, "name")}`;
    if (controller !== undefined) {
      const shown = JSON.stringify(references.value, [...ownerReferenceSchema.fields().keys()]);
      const rule = `Only one reference can have Controller set to true. Found "true" in references for ${controller} and ${owner}`;
      references.faults.push(invalidValue(references.path, shown, rule));
    }
    controller ??= owner;
  }
}

function checkFinalizers(kind: Kind, finalizers: Field): void {
  const items = finalizers.items();
  if (items.length === 0) return;
  const { group } = splitApiVersion(kind.apiVersion);
  const needsDomain = !kind.custom && STRICT_FINALIZER_GROUPS.has(group) && !isBuiltIn(kind, "Event");
  for (const item of items) {
    const name = item.value;
    qualifiedName(finalizers.holding(name));
    if (needsDomain && typeof name === "string" && !name.includes("/") && !STANDARD_FINALIZERS.includes(name)) {
      item.invalid("name is neither a standard finalizer name nor is it fully qualified");
    }
  }
  if (["orphan", "foregroundDeletion"].every((name) => items.some(({ value }) => value === name))) {
    finalizers.invalid("finalizer orphan and foregroundDeletion cannot be both set");
  }
}

function changeFaults(object: JsonObject, old: JsonObject): Cause[] {
  const faults = ["uid", "deletionTimestamp"]
    .filter((key) => metaText(object, key) !== metaText(old, key))
    .map((key) => invalidValue(`metadata.${key}`, JSON.stringify(metaText(object, key)), "field is immutable"));
  const added = metaList(object, "finalizers").filter((name) => !metaList(old, "finalizers").includes(name));
  if (added.length === 0 || !isDeleting(old)) return faults;
  const names = added.map((name) => stringifyJson(name)).sort();
  const problem = `no new finalizers can be added if the object is being deleted, found new finalizers []string{${names.join(", ")}}`;
  return [forbiddenChange("metadata.finalizers", problem), ...faults];
}
