import { groupBy } from "../../base/group-by.js";
import { unstructured, type UnstructuredBuilder } from "../../runtime/helpers/unstructured.js";
import { isContainer } from "../../runtime/ownership/deletion.js";
import { splitApiVersion } from "../../schema/kind.js";
import type { AnyKind } from "../objects.js";
import type { PolicyRule, RbacOptions } from "../types.js";

const RBAC = "rbac.authorization.k8s.io";
const EVENTS = { apiGroups: ["events.k8s.io"], resources: ["events"], verbs: ["create", "patch"] };
const LEASES = { apiGroups: ["coordination.k8s.io"], resources: ["leases"] };
const READ = ["get", "list", "watch"];
const WRITE = ["create", "patch", "delete"];

/** What `control` and `watches` were told. */
export interface Declaration {
  readonly kind: AnyKind;
  readonly owns: readonly AnyKind[];
  readonly reads: readonly AnyKind[];
  readonly watches: readonly AnyKind[];
  readonly hasFinalizer: boolean;
}

/** Where an operator works. */
export interface Reach {
  /** Undefined for all. */
  readonly namespaces: readonly string[] | undefined;
  /** The default for objects that name none. */
  readonly home: string;
  /** It takes over fields from former managers. */
  readonly migrates: boolean;
  readonly lease: { readonly name: string; readonly namespace: string } | undefined;
}

/** A rule in one namespace or, with none, in the whole cluster. */
interface Grant extends PolicyRule {
  readonly namespace: string | undefined;
}

/** An account, and for the cluster and each namespace that needs one, a role and its binding. */
export function rbacFor(
  controllers: readonly Declaration[],
  reach: Reach,
  options: RbacOptions,
): UnstructuredBuilder[] {
  const { name, namespace: home, rules = [], clusterRules = [] } = options;
  const { lease, namespaces = [undefined] } = reach;
  const needed = controllers.flatMap((controller) => grantsFor(controller, reach));
  if (lease)
    needed.push({
      ...LEASES,
      resourceNames: [lease.name],
      verbs: ["get", "create", "patch"],
      namespace: lease.namespace,
    });
  const own = [...grant(namespaces, rules), ...grant([undefined], clusterRules)];
  const byNamespace = groupBy([...merged(needed), ...own], ({ namespace }) => namespace);
  const roles = [...byNamespace].flatMap(([namespace, grants]) => {
    const [apiVersion, metadata] = [`${RBAC}/v1`, { name, namespace }];
    const kind = namespace === undefined ? "ClusterRole" : "Role";
    const subjects = [{ kind: "ServiceAccount", name, namespace: home }];
    return [
      { apiVersion, kind, metadata, rules: grants.map(({ namespace, ...rule }) => rule) },
      { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: RBAC, kind, name }, subjects },
    ];
  });
  return [{ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace: home } }, ...roles].map(
    unstructured,
  );
}

/** docs/running.md gives the reason for each verb. */
function grantsFor({ kind, owns, reads, watches, hasFinalizer }: Declaration, reach: Reach): Grant[] {
  const { namespaces = [undefined], home, migrates } = reach;
  const on = (target: AnyKind, verbs: readonly string[], subresource = ""): Grant[] => {
    const rule = {
      apiGroups: [splitApiVersion(target.apiVersion).group],
      resources: [target.plural + subresource],
      verbs,
    };
    return grant(target.namespaced ? namespaces : [undefined], [rule]);
  };
  const { custom, status } = kind["~kind"];
  const isRemote = (child: AnyKind): boolean => isContainer(child) || (kind.namespaced && !child.namespaced);
  const hasRemoteChildren = owns.some(isRemote);
  const isPatched = hasFinalizer || hasRemoteChildren || (status && (custom || migrates));
  return [
    ...on(kind, isPatched ? [...READ, "patch"] : READ),
    ...(status ? on(kind, ["patch"], "/status") : []),
    ...(owns.every(isRemote) ? [] : on(kind, ["update"], "/finalizers")),
    ...owns.flatMap((child) => on(child, [...READ, ...WRITE])),
    ...reads.flatMap((read) => on(read, ["list", "watch"])),
    ...watches.flatMap((watched) => on(watched, READ)),
    ...grant(kind.namespaced ? namespaces : ["default"], [EVENTS]),
    ...grant(kind.namespaced ? namespaces : [home], hasRemoteChildren ? [{ ...LEASES, verbs: ["get", ...WRITE] }] : []),
  ];
}

function grant(namespaces: readonly (string | undefined)[], rules: readonly PolicyRule[]): Grant[] {
  return namespaces.flatMap((namespace) => rules.map((rule) => ({ ...rule, namespace })));
}

/** One rule for each resource, with all of its verbs. */
function merged(grants: readonly Grant[]): Grant[] {
  const byTarget = new Map<string, Grant>();
  for (const { verbs, ...target } of grants) {
    const key = JSON.stringify([target.namespace, target.apiGroups, target.resources, target.resourceNames]);
    byTarget.set(key, { ...target, verbs: [...new Set([...(byTarget.get(key)?.verbs ?? []), ...verbs])] });
  }
  return [...byTarget.values()];
}
