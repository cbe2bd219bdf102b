import { readFileSync } from "node:fs";
import { loadManifests } from "gen-applyconfig/manifests";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { Website } from "../../examples/operator/generated/web.example.com/v1/index.js";
import { websiteOperator } from "../../examples/operator/operator.js";
import { createApplier } from "../../src/index.js";
import { bindRole, Link } from "../controller/link.js";
import { World } from "../scenarios/world.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";

test("the manual shows the example's own RBAC rules", () => {
  const rules = readFileSync("examples/operator/rbac.yaml", "utf8").match(/- \{ apiGroups.*/g);
  expect(rules).toHaveLength(7);
  for (const rule of rules!) expect(readFileSync("docs/controllers.md", "utf8")).toContain(rule);
});

const options = {
  crds: ["examples/operator/website.yaml"],
  apiServerArgs: ["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"],
};

describeOnCluster("the example operator", options, (cluster) => {
  beforeAll(async () => {
    const admin = createApplier({ fieldManager: "admin", transport: cluster().transport });
    expect((await admin.applyAll(await loadManifests("examples/operator/rbac.yaml"))).errors).toEqual([]);
  });

  test.for(["one namespace", "all namespaces"])("runs a site with just its RBAC rules, in %s", async (scope) => {
    const world = await World.on(cluster());
    const confined = scope === "one namespace";
    await bindRole(world, "website-operator", confined ? world.ns : undefined, "websites.web.example.com");
    await bindRole(world, "website-operator-election", world.ns, "leases.coordination.k8s.io");
    const link = new Link(cluster().transport, { "impersonate-user": world.ns });
    const hosts = new Set<string>();
    const complaints: unknown[] = [];
    const operator = websiteOperator(hosts, {
      transport: link,
      namespaces: confined ? [world.ns] : undefined,
      leaderElection: { name: "website-operator", namespace: world.ns, leaseDuration: 90_000, renewDeadline: 60_000 },
      onError: (error) => complaints.push(error),
      onWarning: (warning) => warning.includes("no longer wait") || complaints.push(warning),
    });
    onTestFinished(() => operator.stop());
    await operator.start();
    const ready = async () => (await world.read(Website, "blog")).status?.conditions[0].status;

    await world.create(Website, { metadata: { name: "blog" }, spec: { html: "Hello", public: true } });
    await waitFor("a first condition", async () => (await ready()) === "False");
    await world.update(Deployment, "blog", { spec: { replicas: 5 } }, "hpa", "scale");
    const counts = { replicas: 5, updatedReplicas: 5, readyReplicas: 5, availableReplicas: 5 };
    const conditions = [
      { type: "Available", status: "True" },
      { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
    ];
    const status = { observedGeneration: 2, ...counts, conditions };
    await world.update(Deployment, "blog", { status }, "kcm", "status");
    await waitFor("readiness", async () => (await ready()) === "True");
    await world.remove(ConfigMap, "blog");
    await waitFor("the page to return", () => world.read(ConfigMap, "blog"));

    await world.update(Website, "blog", { spec: { public: false, image: "nginx:2" } });
    await waitFor("the Service to be deleted", async () => !(await world.read(Service, "blog")));
    const deployment = await world.read(Deployment, "blog");
    expect(deployment.spec).toMatchObject({ replicas: 5, template: { spec: { containers: [{ image: "nginx:2" }] } } });
    // The API server's check of cluster IPs records Events of its own, on the Service.
    const events = `/api/v1/namespaces/${world.ns}/events?fieldSelector=involvedObject.kind%3DWebsite`;
    const event = await waitFor("an Event", async () => (await world.must("GET", events)).items[0]);
    expect(event).toMatchObject({ message: "Deleted the Service.", involvedObject: { kind: "Website", name: "blog" } });

    await world.update(Website, "blog", { spec: { public: true } });
    await waitFor("the host", () => hosts.size === 1);
    await world.remove(Website, "blog");
    await waitFor("the site to go", async () => !(await world.read(Website, "blog")));
    await operator.stop();
    expect([hosts.size, complaints, link.statuses.has(403)]).toEqual([0, [], false]);
  });
});
