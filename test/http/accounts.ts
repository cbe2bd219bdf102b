import { expect } from "vitest";
import type { Cluster } from "../support/cluster.js";
import { waitFor } from "../support/wait-for.js";

const RBAC = "rbac.authorization.k8s.io";

/** Lets every authenticated user write ConfigMaps, and nothing else. */
export async function allowConfigMaps(cluster: Cluster): Promise<void> {
  const metadata = { name: "configmaps" };
  const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["*"] }];
  await cluster.request("POST", `/apis/${RBAC}/v1/clusterroles`, { metadata, rules });
  await cluster.request("POST", `/apis/${RBAC}/v1/clusterrolebindings`, {
    metadata,
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", ...metadata },
    subjects: [{ apiGroup: RBAC, kind: "Group", name: "system:authenticated" }],
  });
  await waitFor(
    "the role to count",
    async () => (await cluster.kubectl(["get", "configmaps", "--as=anyone"])).code === 0,
  );
}

/** Makes a service account in `default`, and returns a token of its own. */
export async function accountToken(cluster: Cluster, name: string): Promise<string> {
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  await cluster.request("POST", accounts, { metadata: { name } });
  const reply = await cluster.request("POST", `${accounts}/${name}/token`, { spec: {} });
  expect(reply.status, reply.text).toBe(201);
  return reply.body.status.token;
}

/** The user that a refusal names. */
export function refusedUser(message: string): string | undefined {
  return /User "(?:system:serviceaccount:default:)?([^"]+)"/.exec(message)?.[1];
}
