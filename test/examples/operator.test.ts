import { readFileSync } from "node:fs";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { Website } from "../../examples/operator/generated/web.example.com/v1/index.js";
import { startOperator } from "../../examples/operator/operator.js";
import { World } from "../scenarios/world.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";

describeOnCluster("the example operator", {}, (cluster) => {
  test("runs a site from creation to deletion, and sends no write once settled", async () => {
    await cluster().installCrds([parse(readFileSync("examples/operator/website.yaml", "utf8"))]);
    const world = await World.on(cluster());
    const hosts = new Set<string>();
    async function start() {
      const applier = world.applier("website-operator");
      const stop = await startOperator(cluster().kubeConfig, applier, hosts);
      onTestFinished(stop);
      return { applier, stop };
    }
    const ready = async () => (await world.read(Website, "blog")).status?.conditions[0].status;

    const first = await start();
    await world.create(Website, { metadata: { name: "blog" }, spec: { html: "Hello", public: true } });
    await waitFor("a first condition", async () => (await ready()) === "False");
    await world.update(Deployment, "blog", { spec: { replicas: 5 } }, "hpa", "scale");
    await world.update(
      Deployment,
      "blog",
      { status: { replicas: 5, readyReplicas: 5, availableReplicas: 5 } },
      "kcm",
      "status",
    );
    await waitFor("readiness", async () => (await ready()) === "True");
    await world.remove(ConfigMap, "blog");
    expect((await waitFor("the page to return", () => world.read(ConfigMap, "blog"))).data).toEqual({
      "index.html": "Hello",
    });
    await first.stop();

    const writes = await world.writesDuring(async () => {
      const { applier } = await start();
      for (let round = 1; round <= 3; round++) {
        const { skipped } = applier.stats();
        await world.update(Deployment, "blog", { status: { observedGeneration: round } }, "kcm", "status");
        await waitFor("a reconcile", () => applier.stats().skipped >= skipped + 4);
      }
    });
    expect(writes).toEqual([]);

    await world.update(Website, "blog", { spec: { public: false, image: "nginx:2" } });
    await waitFor("the Service to be pruned", async () => !(await world.read(Service, "blog")));
    const deployment = await world.read(Deployment, "blog");
    expect(deployment.spec).toMatchObject({ replicas: 5, template: { spec: { containers: [{ image: "nginx:2" }] } } });

    await world.update(Website, "blog", { spec: { public: true } });
    await waitFor("the host", () => hosts.size === 1);
    await world.remove(Website, "blog");
    await waitFor("the site to go", async () => !(await world.read(Website, "blog")));
    expect(hosts.size).toBe(0);
  });
});
