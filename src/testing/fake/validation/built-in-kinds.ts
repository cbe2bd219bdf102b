// What the code of the common built-in kinds asks of an object, once its defaults are filled in.
import { isObject, type JsonObject } from "../../../base/json.js";
import { tryParseJson } from "../../../base/json-text.js";
import { kindId, type Kind } from "../../../schema/kind.js";
import { newEventFaults } from "../objects/events.js";
import { tooLong, type Cause } from "../refusal.js";
import { configKey, dnsLabel, labelSelector, pathSegment, qualifiedName, subdomain } from "./names.js";
import { ingressSpec, networkPolicySpec, serviceSpec } from "./networking.js";
import { checkMounts, podSpec, podTemplate } from "./pods.js";
import {
  all,
  each,
  faultsBy,
  fields,
  notNegative,
  oneOf,
  positive,
  required,
  unlessEmpty,
  type Field,
  type Rule,
} from "./rules.js";
import { claimSpec, persistentVolumeSpec } from "./volumes.js";
import {
  atMostAll,
  cronJobSpec,
  daemonSetSpec,
  deploymentSpec,
  jobSpec,
  replicaSetSpec,
  replicationControllerSpec,
  statefulSetSpec,
} from "./workloads.js";

const MAX_DATA_BYTES = 1_048_576;
const RBAC = "rbac.authorization.k8s.io";

/** Checks the keys of a map, and gives the size of its values. */
function checkData(data: Field, encoding: "utf8" | "base64"): number {
  let size = 0;
  for (const key of data.keys()) {
    configKey(data.entry(key).holding(key));
    size += Buffer.byteLength(data.text(key), encoding);
  }
  return size;
}

function configMap(object: Field): void {
  const [data, binary] = [object.at("data"), object.at("binaryData")];
  if (checkData(data, "utf8") + checkData(binary, "base64") > MAX_DATA_BYTES) {
    object.faults.push(tooLong("[]", MAX_DATA_BYTES));
  }
  for (const key of binary.keys()) {
    if (data.has(key)) data.entry(key).holding(key).invalid("duplicate of key present in binaryData");
  }
}

/** By a Secret's type, the keys that it must have. */
const SECRET_KEYS = new Map([
  ["kubernetes.io/dockercfg", [".dockercfg"]],
  ["kubernetes.io/dockerconfigjson", [".dockerconfigjson"]],
  ["kubernetes.io/ssh-auth", ["ssh-privatekey"]],
  ["kubernetes.io/tls", ["tls.crt", "tls.key"]],
]);

function secret(object: Field): void {
  const [data, type] = [object.at("data"), object.text("type")];
  if (checkData(data, "base64") > MAX_DATA_BYTES) object.faults.push(tooLong("data", MAX_DATA_BYTES));
  for (const key of SECRET_KEYS.get(type) ?? []) {
    if (!data.has(key)) data.entry(key).missing();
    else if (key.startsWith(".docker") && !isObject(tryParseJson(Buffer.from(data.text(key), "base64").toString()))) {
      data.entry(key).holding("<secret contents redacted>").invalid("is not a JSON object");
    }
  }
  if (type === "kubernetes.io/basic-auth" && !data.has("username") && !data.has("password")) {
    for (const key of ["username", "password"]) data.entry(key).missing();
  }
  if (type === "kubernetes.io/service-account-token") {
    required()(object.at("metadata").at("annotations").entry("kubernetes.io/service-account.name"));
  }
}

function role(namespaced: boolean): Rule {
  const forResources = fields({ apiGroups: required(), resources: required() });
  const rule = fields({ verbs: required() }, (field) => {
    const urls = field.at("nonResourceURLs");
    if (!urls.value) forResources(field);
    else if (namespaced) urls.invalid("namespaced rules cannot apply to non-resource URLs");
    else if (field.has("apiGroups") || field.has("resources") || field.has("resourceNames")) {
      urls.invalid("rules cannot apply to both regular resources and non-resource URLs");
    }
  });
  const aggregationRule = fields({ clusterRoleSelectors: required(each(labelSelector)) });
  return fields({ rules: each(rule), aggregationRule });
}

function binding(namespaced: boolean): Rule {
  const kind = namespaced ? oneOf("Role", "ClusterRole") : oneOf("ClusterRole");
  const account = fields({ name: subdomain, apiGroup: oneOf(""), ...(!namespaced && { namespace: required() }) });
  const person = fields({ apiGroup: oneOf(RBAC) });
  const subject = fields({ kind: oneOf("ServiceAccount", "User", "Group"), name: required() }, (field) =>
    (field.text("kind") === "ServiceAccount" ? account : person)(field),
  );
  return fields({
    roleRef: fields({ apiGroup: oneOf(RBAC), kind, name: required(pathSegment) }),
    subjects: each(subject),
  });
}

const target = fields(
  { type: required(oneOf("AverageValue", "Utilization", "Value")), averageUtilization: positive },
  (field) => {
    if (field.keys().length < 2)
      field.at("averageUtilization").missing("must set either a target raw value or a target utilization");
  },
);

const namedMetric = fields({ metric: fields({ name: required(pathSegment) }), target });

const metric = fields(
  {
    type: required(oneOf("ContainerResource", "External", "Object", "Pods", "Resource")),
    resource: fields({ name: required(), target }),
    containerResource: fields({ name: required(), container: required(), target }),
    external: namedMetric,
    object: namedMetric,
    pods: namedMetric,
  },
  (field) => {
    const source = field.text("type").replace(/^./, (initial) => initial.toLowerCase());
    if (source && !field.has(source)) field.at(source).missing("must populate information for the given metric source");
  },
);

const scaleTarget = fields({ kind: required(pathSegment), name: required(pathSegment) }, (field) => {
  const apiVersion = field.text("apiVersion");
  if (apiVersion.includes("/") || field.text("kind") === "ReplicationController") return;
  field.at("apiVersion").holding(apiVersion).invalid("apiVersion must specify API group");
});

const autoscalerSpec = fields(
  { scaleTargetRef: scaleTarget, minReplicas: positive, maxReplicas: positive, metrics: each(metric) },
  (spec) => {
    const most = spec.at("maxReplicas");
    if (Number(most.value) < Number(spec.at("minReplicas").value)) {
      most.invalid("must be greater than or equal to `minReplicas`");
    }
  },
);

const budgetSpec = fields({ selector: labelSelector, minAvailable: atMostAll, maxUnavailable: atMostAll }, (spec) => {
  if (spec.has("minAvailable") && spec.has("maxUnavailable")) {
    spec.invalid("minAvailable and maxUnavailable cannot be both set");
  }
});

/** The controller adds eleven characters to name each Job. */
function cronJobName(name: Field): void {
  if (typeof name.value === "string" && name.value.length > 52) name.invalid("must be no more than 52 characters");
}

const withSpec = (spec: Rule): Rule => fields({ spec });

const RULES = new Map<string, Rule>(
  Object.entries({
    "v1 ConfigMap": configMap,
    "v1 Secret": secret,
    "v1 Pod": withSpec(all(podSpec, checkMounts)),
    "v1 PodTemplate": fields({ template: podTemplate(checkMounts) }),
    "v1 PersistentVolume": withSpec(persistentVolumeSpec),
    "v1 PersistentVolumeClaim": withSpec(claimSpec),
    "v1 ReplicationController": withSpec(replicationControllerSpec),
    "v1 Service": withSpec(serviceSpec),
    "apps/v1 DaemonSet": withSpec(daemonSetSpec),
    "apps/v1 Deployment": withSpec(deploymentSpec),
    "apps/v1 ReplicaSet": withSpec(replicaSetSpec),
    "apps/v1 StatefulSet": withSpec(statefulSetSpec),
    "autoscaling/v1 HorizontalPodAutoscaler": withSpec(autoscalerSpec),
    "autoscaling/v2 HorizontalPodAutoscaler": withSpec(autoscalerSpec),
    "batch/v1 CronJob": fields({ metadata: fields({ name: cronJobName }), spec: cronJobSpec }),
    "batch/v1 Job": withSpec(jobSpec),
    "coordination.k8s.io/v1 Lease": withSpec(fields({ leaseDurationSeconds: positive, leaseTransitions: notNegative })),
    "networking.k8s.io/v1 Ingress": withSpec(ingressSpec),
    "networking.k8s.io/v1 IngressClass": withSpec(fields({ controller: required() })),
    "networking.k8s.io/v1 NetworkPolicy": withSpec(networkPolicySpec),
    "node.k8s.io/v1 RuntimeClass": fields({ handler: required(dnsLabel) }),
    "policy/v1 PodDisruptionBudget": withSpec(budgetSpec),
    [`${RBAC}/v1 ClusterRole`]: role(false),
    [`${RBAC}/v1 ClusterRoleBinding`]: binding(false),
    [`${RBAC}/v1 Role`]: role(true),
    [`${RBAC}/v1 RoleBinding`]: binding(true),
    "storage.k8s.io/v1 StorageClass": fields({
      provisioner: required((name) => qualifiedName(name.holding((name.value as string).toLowerCase()))),
      reclaimPolicy: unlessEmpty(oneOf("Delete", "Retain")),
      volumeBindingMode: oneOf("Immediate", "WaitForFirstConsumer"),
    }),
  }),
);

/** A status is not looked at. `old` is the stored object, if there is one. */
export function builtInFaults(kind: Kind, object: JsonObject, old: JsonObject | undefined): Cause[] {
  const id = kindId(kind);
  if (id === "events.k8s.io/v1 Event") return old ? [] : newEventFaults(object);
  const rule = RULES.get(id);
  return rule ? faultsBy(rule, object) : [];
}
