import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { checkConvergence, createFakeCluster } from "gen-applyconfig/testing";
import { expect, onTestFinished, test } from "vitest";
import { Website } from "./generated/web.example.com/v1/index.js";
import { websiteOperator } from "./operator.js";

async function setUp() {
  const cluster = createFakeCluster({ kinds: [Website, Deployment, Service, ConfigMap] });
  cluster.seed(Website("blog", "prod").withSpec({ html: "Hello", public: true }), { fieldManager: "author" });
  const hosts = new Set<string>();
  const operator = websiteOperator(hosts, { transport: cluster, leaderElection: false });
  onTestFinished(() => operator.stop());
  await operator.start();
  await operator.idle();
  return { cluster, hosts, operator, site: () => cluster.get(Website, "blog", "prod")! };
}

test("a site gets its children, and is ready once they are", async () => {
  const { cluster, operator, site } = await setUp();
  expect(cluster.get(ConfigMap, "blog", "prod")?.data).toEqual({ "index.html": "Hello" });
  expect(site().status).toMatchObject({ host: "blog.prod.example.com", observedGeneration: 1 });
  expect(site().status?.conditions?.[0]).toMatchObject({ type: "Ready", status: "False" });

  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  const conditions = [
    { type: "Available", status: "True" },
    { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
  ];
  cluster.update(cluster.get(Deployment, "blog", "prod")!, {
    status: { observedGeneration: 1, ...counts, conditions },
  });
  await operator.idle();
  expect(site().status?.conditions?.[0]).toMatchObject({ type: "Ready", status: "True" });
});

test("a settled site causes no request", async () => {
  const { cluster, operator, site } = await setUp();
  const { reconciles } = operator.stats();
  cluster.clearRequests();
  cluster.update(site(), { metadata: { labels: { team: "a" } } });
  await operator.idle();
  expect([operator.stats().reconciles, cluster.requests]).toEqual([reconciles + 1, []]);
});

test("a scaler keeps its replicas", async () => {
  const { cluster, operator, site } = await setUp();
  cluster.update(cluster.get(Deployment, "blog", "prod")!, { spec: { replicas: 5 } }, { fieldManager: "scaler" });
  cluster.update(site(), { spec: { image: "nginx:2" } });
  await operator.idle();
  expect(cluster.get(Deployment, "blog", "prod")?.spec).toMatchObject({
    replicas: 5,
    template: { spec: { containers: [{ image: "nginx:2" }] } },
  });
});

test("a site that stops being public loses its Service and its host", async () => {
  const { cluster, hosts, operator, site } = await setUp();
  cluster.update(site(), { spec: { public: false } });
  await operator.idle();
  expect([cluster.get(Service, "blog", "prod"), site().status?.host, hosts.size]).toEqual([undefined, undefined, 0]);
});

test("a deleted site gives up its host, and its children go with it", async () => {
  const { cluster, hosts, operator, site } = await setUp();
  expect(hosts.size).toBe(1);
  cluster.delete(site());
  await operator.idle();
  expect([site(), hosts.size, cluster.list(Deployment)]).toEqual([undefined, 0, []]);
});

test("a site converges from creation to deletion, whatever fails", { tags: ["slow"] }, async () => {
  const site = (html: string, isPublic: boolean) => Website("blog", "prod").withSpec({ html, public: isPublic });
  await checkConvergence({
    kinds: [Website, Deployment, Service, ConfigMap],
    outside: () => new Set<string>(),
    operator: (options, hosts) => websiteOperator(hosts, options),
    steps: [site("Hello", true), site("Closed", false), (cluster) => cluster.delete(Website("blog", "prod"))],
    always(cluster, hosts) {
      if (!cluster.get(Website, "blog", "prod")) expect(hosts.size).toBe(0);
    },
    runs: 40,
  });
});
