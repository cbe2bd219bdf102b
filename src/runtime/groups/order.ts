import { groupKindOf, isBuiltIn, type Identity } from "../../cluster/identity.js";
import type { Found, Member } from "./group.js";

const RBAC = "rbac.authorization.k8s.io";
const ADMISSION = "admissionregistration.k8s.io";

/** In the order of applying. A built-in kind that is not named here counts as a workload. */
const STAGES = {
  containers: ["Namespace", "CustomResourceDefinition.apiextensions.k8s.io"],
  // What admission looks up, and what must govern a pod from its start. A token Secret needs its account.
  policies: [
    ...["ServiceAccount", "ResourceQuota", "LimitRange", `Role.${RBAC}`, `ClusterRole.${RBAC}`],
    ...["NetworkPolicy.networking.k8s.io", "PodDisruptionBudget.policy", "PodSecurityPolicy.policy"],
    ...["PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io", "StorageClass.storage.k8s.io"],
    "IngressClass.networking.k8s.io",
  ],
  // A claim that comes before its volume is given another.
  settings: ["Secret", "ConfigMap", "PersistentVolume", `RoleBinding.${RBAC}`, `ClusterRoleBinding.${RBAC}`],
  claims: ["PersistentVolumeClaim"],
  // A pod's environment names only the Services that exist as it starts.
  services: ["Service"],
  workloads: [],
  // Custom resources too. In reverse, they go while the controller that finalizes them still runs.
  controlled: ["Ingress.networking.k8s.io", "Ingress.extensions", "HorizontalPodAutoscaler.autoscaling"],
  // These would put requests for the rest of the set to a server that is not running yet.
  interceptors: [
    `MutatingWebhookConfiguration.${ADMISSION}`,
    `ValidatingWebhookConfiguration.${ADMISSION}`,
    "APIService.apiregistration.k8s.io",
  ],
  subresources: [],
};

type Stage = keyof typeof STAGES;

const APPLYING = Object.keys(STAGES) as Stage[];
/** The reverse, but for Services: the controller that finalizes a load balancer may be among the workloads. */
const DELETING: Stage[] = [
  "interceptors",
  "controlled",
  "services",
  "workloads",
  "claims",
  "settings",
  "policies",
  "containers",
];
const STAGE_OF = new Map(APPLYING.flatMap((stage) => STAGES[stage].map((groupKind) => [groupKind, stage])));

function stageOf(identity: Identity): Stage {
  return STAGE_OF.get(groupKindOf(identity)) ?? (isBuiltIn(identity) ? "workloads" : "controlled");
}

/** The members to apply together, stage by stage. */
export function inApplyingOrder(members: readonly Member[]): Member[][] {
  return inStages(members, APPLYING, ({ identity, intent }) =>
    intent.subresource ? "subresources" : stageOf(identity),
  );
}

export function inDeletingOrder(objects: readonly Found[]): Found[][] {
  return inStages(objects, DELETING, ({ ref }) => stageOf(ref));
}

function inStages<Item>(items: readonly Item[], order: readonly Stage[], stageOfItem: (item: Item) => Stage): Item[][] {
  const stages = new Map(order.map((stage) => [stage, [] as Item[]]));
  for (const item of items) stages.get(stageOfItem(item))?.push(item);
  return [...stages.values()].filter((stage) => stage.length > 0);
}
