import { isObject, jsonEqual, listMember, member, type Json, type JsonObject } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import { valueAt } from "../../../openapi/place.js";
import type { Kind } from "../../../schema/kind.js";
import { forbiddenChange, invalidValue, type Cause } from "../refusal.js";
import { convertEvent } from "../objects/events.js";
import { compareAmounts } from "../objects/amounts.js";

/** Finds the forbidden changes from `old` to `object`. */
type Rule = (object: JsonObject, old: JsonObject) => Cause[];

const IMMUTABLE = "field is immutable";

const STATEFUL_SET_MUTABLE = [
  ...["replicas", "ordinals", "template", "updateStrategy", "revisionHistoryLimit"],
  ...["persistentVolumeClaimRetentionPolicy", "minReadySeconds"],
];

/** A suspended Job that never started may still be told where to run. */
const SCHEDULING = ["affinity", "nodeSelector", "tolerations", "schedulingGates"];

/** By the name of a built-in kind. */
const RULES = new Map<string, readonly Rule[]>([
  ["ClusterRoleBinding", [roleRef]],
  ["ConfigMap", [frozen("data", "binaryData")]],
  ["CustomResourceDefinition", [fixed("spec.scope"), fixed("spec.names.kind")]],
  ["DaemonSet", [fixed("spec.selector")]],
  ["Deployment", [fixed("spec.selector")]],
  ["Event", [event]],
  ["IngressClass", [fixed("spec.controller")]],
  [
    "Job",
    [
      jobTemplate,
      jobCompletions,
      fixed("spec.selector"),
      fixed("spec.completionMode"),
      ...["podFailurePolicy", "successPolicy", "backoffLimitPerIndex", "managedBy"].map((key) => fixed(`spec.${key}`)),
    ],
  ],
  ["PersistentVolumeClaim", [claimSpec, claimSize]],
  ["Pod", [podSpec, podTolerations]],
  ["PriorityClass", [forbiddenToChange("value", "may not be changed in an update.")]],
  ["ReplicaSet", [fixed("spec.selector")]],
  ["RoleBinding", [roleRef]],
  ["RuntimeClass", [fixed("handler")]],
  ["Secret", [fixed("type"), frozen("data")]],
  ["Service", [clusterIp]],
  ["StatefulSet", [statefulSetSpec]],
  [
    "StorageClass",
    [
      forbiddenToChange("parameters", "updates to parameters are forbidden."),
      forbiddenToChange("provisioner", "updates to provisioner are forbidden."),
      forbiddenToChange("reclaimPolicy", "updates to reclaimPolicy are forbidden."),
      fixed("volumeBindingMode"),
    ],
  ],
]);

/** The changes that the code of a built-in kind forbids. */
export function immutableFaults(kind: Kind, object: JsonObject, old: JsonObject): Cause[] {
  const rules = kind.custom ? undefined : RULES.get(kind.kind);
  return rules?.flatMap((rule) => rule(object, old)) ?? [];
}

function without(value: Json | undefined, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(isObject(value) ? value : {}).filter(([key]) => !keys.includes(key)));
}

function fixed(path: string): Rule {
  const keys = path.split(".");
  return (object, old) => {
    const value = valueAt(object, keys);
    return jsonEqual(value, valueAt(old, keys)) ? [] : [invalidValue(path, stringifyJson(value ?? null), IMMUTABLE)];
  };
}

function forbiddenToChange(path: string, problem: string): Rule {
  return (object, old) => fixed(path)(object, old).map(() => forbiddenChange(path, problem));
}

function frozen(...fields: string[]): Rule {
  return (object, old) => {
    if (old.immutable !== true) return [];
    return ["immutable", ...fields]
      .filter((field) => !jsonEqual(object[field], old[field]))
      .map((field) => forbiddenChange(field, "field is immutable when `immutable` is set"));
  };
}

function roleRef(object: JsonObject, old: JsonObject): Cause[] {
  if (jsonEqual(object.roleRef, old.roleRef)) return [];
  return [invalidValue("roleRef", stringifyJson(object.roleRef ?? {}), "cannot change roleRef")];
}

function clusterIp(object: JsonObject, old: JsonObject): Cause[] {
  if ([object, old].some(({ spec }) => member(spec, "type") === "ExternalName")) return [];
  const [address, former] = [member(object.spec, "clusterIP"), member(old.spec, "clusterIP")];
  if (!address || address === former) return [];
  return [invalidValue("spec.clusterIPs[0]", stringifyJson([address]), "may not change once set")];
}

function statefulSetSpec(object: JsonObject, old: JsonObject): Cause[] {
  const fixedPart = ({ spec }: JsonObject): Json => without(spec, STATEFUL_SET_MUTABLE);
  if (jsonEqual(fixedPart(object), fixedPart(old))) return [];
  const names = STATEFUL_SET_MUTABLE.map((name) => `'${name}'`);
  const mutable = `${names.slice(0, -1).join(", ")} and ${names.at(-1)}`;
  return [forbiddenChange("spec", `updates to statefulset spec for fields other than ${mutable} are forbidden`)];
}

function jobTemplate(object: JsonObject, old: JsonObject): Cause[] {
  const isUnstarted = member(old.spec, "suspend") === true && member(old.status, "startTime") === undefined;
  const podOf = (job: JsonObject): Json => without(valueAt(job, ["spec", "template", "spec"]), SCHEDULING);
  return isUnstarted && jsonEqual(podOf(object), podOf(old)) ? [] : fixed("spec.template")(object, old);
}

function jobCompletions(object: JsonObject, old: JsonObject): Cause[] {
  return member(old.spec, "completionMode") === "Indexed" ? [] : fixed("spec.completions")(object, old);
}

function claimSpec(object: JsonObject, old: JsonObject): Cause[] {
  const unset = ["volumeName", "storageClassName"].filter((key) => member(old.spec, key) === undefined);
  const whileBound = member(old.status, "phase") === "Bound" ? ["resources", "volumeAttributesClassName"] : [];
  const fixedPart = ({ spec }: JsonObject): Json => without(spec, [...unset, ...whileBound]);
  if (jsonEqual(fixedPart(object), fixedPart(old))) return [];
  const problem =
    "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims";
  return [forbiddenChange("spec", problem)];
}

/** A request may be lowered only to undo an expansion that has not happened. */
function claimSize(object: JsonObject, old: JsonObject): Cause[] {
  const [size, former] = [object, old].map(({ spec }) => valueAt(spec, ["resources", "requests", "storage"]));
  const capacity = valueAt(old.status, ["capacity", "storage"]) ?? 0;
  if (compareAmounts(size, former) !== -1 || compareAmounts(size, capacity) === 1) return [];
  return [forbiddenChange("spec.resources.requests.storage", "field can not be less than status.capacity")];
}

/** A test may also play the scheduler, and name a node. */
function podSpec(object: JsonObject, old: JsonObject): Cause[] {
  const mutable = ["activeDeadlineSeconds", "tolerations", "terminationGracePeriodSeconds", "schedulingGates"];
  if (member(old.spec, "nodeName") === undefined) mutable.push("nodeName");
  const fixedPart = ({ spec }: JsonObject): Json => ({
    ...without(spec, mutable),
    containers: listMember(spec, "containers").map((container) => without(container, ["image"])),
    initContainers: listMember(spec, "initContainers").map((container) => without(container, ["image"])),
  });
  if (jsonEqual(fixedPart(object), fixedPart(old))) return [];
  const problem =
    "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`," +
    "`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations)";
  return [forbiddenChange("spec", problem)];
}

function podTolerations(object: JsonObject, old: JsonObject): Cause[] {
  const tolerationsOf = ({ spec }: JsonObject): Json[] =>
    listMember(spec, "tolerations").map((each) => without(each, ["tolerationSeconds"]));
  const kept = tolerationsOf(object);
  if (tolerationsOf(old).every((former) => kept.some((each) => jsonEqual(each, former)))) return [];
  return [forbiddenChange("spec.tolerations", "existing toleration can not be modified except its tolerationSeconds")];
}

/** Through events.k8s.io, only the series of an Event can change. Messages use the core group's names. */
function event(object: JsonObject, old: JsonObject): Cause[] {
  if (object.apiVersion === "v1") return [];
  const [after, before] = [convertEvent(object, "v1"), convertEvent(old, "v1")];
  const fields = Object.keys(without({ ...before, ...after }, ["metadata", "series"]));
  return fields.flatMap((field) => fixed(field)(after, before));
}
