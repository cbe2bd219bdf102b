import { createApplier, unstructured, type Applicable } from "../../src/index.js";
import type { Cluster } from "../support/cluster.js";
import { waitFor } from "../support/wait-for.js";

interface Account {
  readonly name: string;
  readonly namespace: string;
}

interface Role {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
  readonly rules?: { readonly resources: string[]; readonly verbs: string[] }[];
}

const userOf = ({ name, namespace }: Account) => `system:serviceaccount:${namespace}:${name}`;

/** The headers with which the administrator's requests count as an account's. */
export function asAccount(account: Account): Record<string, string> {
  return { "impersonate-user": userOf(account) };
}

/** Applies what `rbac` gave, and waits until each role counts. */
export async function grantRights(cluster: Cluster, configs: readonly Applicable<unknown>[]): Promise<void> {
  const { results } = await createApplier({ fieldManager: "admin", transport: cluster.transport }).applyAll(configs);
  const objects = results.map(({ object }) => object!);
  const roles = objects.filter(({ kind }) => kind.endsWith("Role"));
  await untilRolesCount(cluster, objects[0]!.metadata as Account, roles);
}

/** The server's authorizer learns of roles and bindings a moment after they are stored. */
export async function untilRolesCount(
  cluster: Cluster,
  account: Account,
  roles: readonly { readonly metadata: { readonly namespace?: string | undefined }; readonly rules?: unknown }[],
): Promise<void> {
  const user = userOf(account);
  for (const { metadata, rules } of roles) {
    const { apiGroups, resources, resourceNames, verbs } = (rules as Record<string, string[]>[]).at(-1)!;
    const [resource, subresource] = resources![0]!.split("/");
    const { namespace } = metadata;
    const target = { group: apiGroups![0], resource, subresource, name: resourceNames?.[0], namespace };
    const review = { spec: { user, resourceAttributes: { ...target, verb: verbs![0] } } };
    await waitFor("the role to count", async () => {
      const { body } = await cluster.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review);
      return body.status.allowed;
    });
  }
}

/** The account's requests that the audit log shows as forbidden. */
export function refusalsOf(cluster: Cluster, account: Account): string[] {
  const requests = cluster.auditLog().filter(({ user }) => user === userOf(account));
  if (requests.length === 0) throw new Error(`The audit log has no request of ${userOf(account)}.`);
  return requests.filter(({ status }) => status === 403).map(({ verb, path }) => `${verb} ${path}`);
}

/** What `configs` grant and no request in the audit log has needed. An apply that made its object has needed `create`. */
export function unusedRights(cluster: Cluster, account: Account, configs: readonly Applicable<unknown>[]): string[] {
  const requests = cluster.auditLog().filter(({ user }) => user === userOf(account));
  const isUsed = (namespace: string | undefined, target: string, verb: string) =>
    requests.some(
      (request) =>
        (request.verb === verb || (verb === "create" && request.status === 201)) &&
        [request.resource, request.subresource].filter(Boolean).join("/") === target &&
        (namespace === undefined || request.namespace === namespace),
    );
  return configs.flatMap((config) => {
    const { metadata, rules = [] } = config.toJSON() as Role;
    return rules.flatMap(({ resources, verbs }) =>
      resources.flatMap((target) =>
        verbs
          .filter((verb) => !isUsed(metadata.namespace, target, verb))
          .map((verb) => `${metadata.namespace ?? "*"} ${target}: ${verb}`),
      ),
    );
  });
}

export function withoutVerb(configs: readonly Applicable<unknown>[], verb: string): Applicable<unknown>[] {
  return configs.map((config) => {
    const role = config.toJSON() as Role;
    const rules = role.rules?.map((rule) => ({ ...rule, verbs: rule.verbs.filter((each) => each !== verb) }));
    return unstructured({ ...role, rules: rules?.filter(({ verbs }) => verbs.length > 0) });
  });
}
