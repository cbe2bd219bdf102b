// What a server itself writes into objects of some built-in kinds, by its default admission plugins and as it stores them.
import {
  isObject,
  jsonEqual,
  listMember,
  member,
  textMember,
  withMember,
  type Json,
  type JsonObject,
} from "../../../base/json.js";
import { metaList } from "../../../merge/metadata.js";
import { valueAt } from "../../../openapi/place.js";
import type { Kind } from "../../../schema/kind.js";
import { compareAmounts } from "./amounts.js";
import { changeSpec, TEMPLATE_GENERATION, withTemplateLabels } from "./built-ins.js";
import { isDeleting, metaMap, metaText, withMetadata } from "./metadata.js";
import { mergePatch } from "./patches.js";

/** By kind, the finalizer that holds an object while it is in use. */
export const PROTECTIONS = new Map([
  ["PersistentVolume", "kubernetes.io/pv-protection"],
  ["PersistentVolumeClaim", "kubernetes.io/pvc-protection"],
]);

/** `old` is undefined for a new object, which has its `uid` by now. */
type Strategy = (object: JsonObject, old: JsonObject | undefined) => JsonObject;

const STRATEGIES = new Map<string, Strategy>([
  ["DaemonSet", daemonSet],
  ["Job", job],
  ["Namespace", (object, old) => withMember(object, "spec", old ? old.spec : { finalizers: ["kubernetes"] })],
  ["PersistentVolume", volume],
  ["PersistentVolumeClaim", claim],
  ["Pod", pod],
]);

/** For any write but one to the status. */
export function withServerFields(kind: Kind, object: JsonObject, old?: JsonObject): JsonObject {
  return (kind.custom ? undefined : STRATEGIES.get(kind.kind))?.(object, old) ?? object;
}

function merged(object: JsonObject, patch: JsonObject): JsonObject {
  return mergePatch(object, patch) as JsonObject;
}

function daemonSet(object: JsonObject, old: JsonObject | undefined): JsonObject {
  const count = Number(metaMap(old ?? object, "annotations")[TEMPLATE_GENERATION]) || 1;
  const hasChanged = old && !jsonEqual(member(object.spec, "template"), member(old.spec, "template"));
  return merged(object, { metadata: { annotations: { [TEMPLATE_GENERATION]: String(count + (hasChanged ? 1 : 0)) } } });
}

function job(object: JsonObject, old: JsonObject | undefined): JsonObject {
  if (old || member(object.spec, "manualSelector") === true) return object;
  const [name, uid] = [metaText(object, "name"), metaText(object, "uid")];
  const given = metaMap(member(object.spec, "template"), "labels");
  const matchLabels = { "batch.kubernetes.io/controller-uid": uid };
  const labels = {
    ...matchLabels,
    "batch.kubernetes.io/job-name": name,
    "controller-uid": uid,
    "job-name": name,
    ...given,
  };
  // A selector that is given stays, and so does not match.
  const selector = {
    matchLabels: { ...matchLabels, ...(valueAt(object.spec, ["selector", "matchLabels"]) as JsonObject) },
  };
  const own = jsonEqual(metaMap(object, "labels"), given) ? withMetadata(object, { labels: undefined }) : object;
  return withTemplateLabels(merged(own, { spec: { selector, template: { metadata: { labels } } } }));
}

function withProtection(object: JsonObject): JsonObject {
  const [finalizers, finalizer] = [metaList(object, "finalizers"), PROTECTIONS.get(object.kind as string) ?? ""];
  return finalizers.includes(finalizer) || isDeleting(object)
    ? object
    : withMetadata(object, { finalizers: [...finalizers, finalizer] });
}

function volume(object: JsonObject, old: JsonObject | undefined): JsonObject {
  if (old) return object;
  return merged(withProtection(object), { status: { lastPhaseTransitionTime: metaText(object, "creationTimestamp") } });
}

/** Each of the two names for a claim's source fills the other in. */
function claim(object: JsonObject, old: JsonObject | undefined): JsonObject {
  return changeSpec(old ? object : withProtection(object), (given) => {
    // For the sake of old clients, a source of a kind that the older name never took is dropped.
    const isTaken = ["PersistentVolumeClaim", "VolumeSnapshot"].includes(textMember(given.dataSource, "kind"));
    const spec = isTaken || given.dataSourceRef ? given : withMember(given, "dataSource", undefined);
    const source = spec.dataSource ?? spec.dataSourceRef;
    if (source === undefined || member(source, "namespace")) return spec;
    return { dataSource: source, dataSourceRef: source, ...spec };
  });
}

function pod(object: JsonObject, old: JsonObject | undefined): JsonObject {
  const admitted = changeSpec(object, (spec) => ({
    ...priorityOf(spec, old),
    ...spec,
    tolerations: withDefaultTolerations(listMember(spec, "tolerations")),
  }));
  return old ? admitted : merged(admitted, { status: { phase: "Pending", qosClass: qosClass(object.spec) } });
}

/** The fake looks up no PriorityClass. */
function priorityOf(spec: JsonObject, old: JsonObject | undefined): JsonObject {
  if (!isObject(old?.spec))
    return spec.priorityClassName ? {} : { priority: 0, preemptionPolicy: "PreemptLowerPriority" };
  return Object.fromEntries(
    Object.entries(old.spec).filter(([key]) => key === "priority" || key === "preemptionPolicy"),
  );
}

function withDefaultTolerations(given: readonly Json[]): Json[] {
  const tolerates = (key: string) => (toleration: Json) =>
    (member(toleration, "key") ?? key) === key && (member(toleration, "effect") ?? "NoExecute") === "NoExecute";
  const added = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"]
    .filter((key) => !given.some(tolerates(key)))
    .map((key) => ({ key, operator: "Exists", effect: "NoExecute", tolerationSeconds: 300 }));
  return [...given, ...added];
}

function qosClass(spec: Json | undefined): string {
  const containers = [...listMember(spec, "containers"), ...listMember(spec, "initContainers")];
  const pairs = containers.flatMap((container) =>
    ["cpu", "memory"].map((name) =>
      ["requests", "limits"].map((side) => valueAt(container, ["resources", side, name]) ?? "0"),
    ),
  );
  if (pairs.flat().every((amount) => amount === "0")) return "BestEffort";
  return pairs.every(([request, limit]) => limit !== "0" && compareAmounts(request, limit) === 0)
    ? "Guaranteed"
    : "Burstable";
}
