import { groupKindOf, isCrd, isNamespace, type Identity } from "../../../cluster/identity.js";
import { splitApiVersion } from "../../../schema/kind.js";

const RBAC = "rbac.authorization.k8s.io";
const ADMISSION = "admissionregistration.k8s.io";

/** What admission looks up when another object names it. */
const LOOKED_UP = [
  ...["ServiceAccount", "Secret", "ConfigMap", "ResourceQuota", "LimitRange", `Role.${RBAC}`, `ClusterRole.${RBAC}`],
  ...["PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io", "StorageClass.storage.k8s.io"],
  "IngressClass.networking.k8s.io",
];
/** A workload should start with its rights. */
const BINDINGS = [`RoleBinding.${RBAC}`, `ClusterRoleBinding.${RBAC}`];
/** These would put requests for the rest of the set to a server that is not running yet. */
const INTERCEPTORS = [
  `MutatingWebhookConfiguration.${ADMISSION}`,
  `ValidatingWebhookConfiguration.${ADMISSION}`,
  "APIService.apiregistration.k8s.io",
];

const STAGES = ["containers", "looked up", "bindings", "built-in", "custom", "interceptors", "subresources"] as const;

/** Namespaces and CRDs take their content with them when they are deleted. */
export function isContainer(identity: Identity): boolean {
  return isNamespace(identity) || isCrd(identity);
}

/** Built-in groups are named `apps` or `storage.k8s.io`, and hardly any CRD's is. */
export function isBuiltIn({ apiVersion }: Identity): boolean {
  return /^[^.]*(\.k8s\.io)?$/.test(splitApiVersion(apiVersion).group);
}

function stageOf(identity: Identity, subresource: string | undefined): (typeof STAGES)[number] {
  const groupKind = groupKindOf(identity);
  if (subresource) return "subresources";
  if (isContainer(identity)) return "containers";
  if (LOOKED_UP.includes(groupKind)) return "looked up";
  if (BINDINGS.includes(groupKind)) return "bindings";
  if (INTERCEPTORS.includes(groupKind)) return "interceptors";
  // In reverse, custom resources go while the controller that finalizes them still runs.
  return isBuiltIn(identity) ? "built-in" : "custom";
}

/** The groups to apply one after another. They are deleted in reverse. */
export function inStages<Item>(
  items: readonly Item[],
  identityOf: (item: Item) => Identity & { readonly subresource?: string | undefined },
): Item[][] {
  const stages = new Map(STAGES.map((stage) => [stage, [] as Item[]]));
  for (const item of items) {
    const identity = identityOf(item);
    stages.get(stageOf(identity, identity.subresource))?.push(item);
  }
  return [...stages.values()].filter((stage) => stage.length > 0);
}
