import { KubeConfig } from "@kubernetes/client-node";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { Role, RoleBinding, type PolicyRuleApplyConfig } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { beforeAll, expect, test } from "vitest";
import { accountToken } from "../http/accounts.js";
import { crds, GROUP, Trait } from "../scenarios/kinds.js";
import { failureOf, World } from "../scenarios/world.js";
import { kubeConfigText } from "../support/cluster.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";

describeOnCluster("an account with only the access that the docs ask for", {}, (cluster) => {
  beforeAll(() => cluster().installCrds(crds));

  const rule = (group: string, resource: string, ...verbs: string[]) => ({
    apiGroups: [group],
    resources: [resource],
    verbs,
  });

  async function applierWith(world: World, ...rules: PolicyRuleApplyConfig[]) {
    const { ns } = world;
    const { url, caFile } = cluster();
    const kubeConfig = new KubeConfig();
    const token = await accountToken(cluster(), ns);
    kubeConfig.loadFromString(kubeConfigText({ server: url, "certificate-authority": caFile }, { token }));
    await world.applier("admin").applyAll([
      Role("narrow", ns).withRules([...rules, rule("", "services", "get")]),
      RoleBinding("narrow", ns)
        .withRoleRef({ apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "narrow" })
        .withSubjects([{ kind: "ServiceAccount", name: ns, namespace: "default" }]),
    ]);
    const applier = world.applier("app", { kubeConfig });
    await waitFor("the role to count", () =>
      applier.get(Service, "any", ns).then(
        () => true,
        () => false,
      ),
    );
    return applier;
  }

  test("applies, and with `live` guards a status, by `patch` alone", async () => {
    const world = await World.on(cluster());
    const rules = [rule(GROUP, "traits", "create", "patch"), rule(GROUP, "traits/status", "patch")];
    const applier = await applierWith(world, ...rules);
    const { object } = await applier.apply(Trait("t", world.ns).withSpec({ auto: true }));
    const live = await applier.addFinalizer(object, "example.com/cleanup");
    const status = Trait.status("t", world.ns).withUid(live.metadata.uid).withStatus({ phase: "Ready" });
    expect((await applier.apply(status, { live })).object.status).toEqual({ phase: "Ready" });
  });

  test("a set recovers from a config whose kind or namespace was forbidden", async () => {
    const world = await World.on(cluster());
    const { ns } = world;
    const members = rule("", "configmaps", "list", "create", "patch", "delete");
    const applier = await applierWith(world, members, rule("", "secrets", "get", "create", "patch"));
    const prune = { applySet: "web", namespace: ns };
    await applier.applyAll([ConfigMap("a", ns), ConfigMap("b", ns)], { prune });
    for (const forbidden of [Deployment("web", ns), ConfigMap("c", "default")]) {
      const writes = await world.writesDuring(async () => {
        const error = await failureOf(applier.applyAll([ConfigMap("a", ns), forbidden], { prune }));
        expect(error).toMatchObject({ status: 403, message: expect.stringContaining("Pruning must list") });
      });
      expect(writes).toEqual([]);
    }
    expect(await applier.applyAll([ConfigMap("a", ns)], { prune })).toMatchObject({
      errors: [],
      pruned: [{ name: "b" }],
    });
  });
});
