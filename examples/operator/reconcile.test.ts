import { createApplier } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { createFakeCluster } from "gen-applyconfig/testing";
import { expect, test } from "vitest";
import { Website } from "./generated/web.example.com/v1/index.js";
import { reconcile } from "./reconcile.js";

async function setUp() {
  const cluster = createFakeCluster({ kinds: [Website, Deployment, Service, ConfigMap] });
  const applier = createApplier({ fieldManager: "website-operator", transport: cluster });
  const hosts = new Set<string>();
  const site = () => cluster.get(Website, "blog", "prod")!;
  const run = () => reconcile(applier, hosts, site());
  cluster.seed(Website("blog", "prod").withSpec({ html: "Hello", public: true }), { fieldManager: "author" });
  await run();
  return { cluster, hosts, site, run };
}

test("a site gets its children, and is ready once they are", async () => {
  const { cluster, site, run } = await setUp();
  expect(cluster.get(ConfigMap, "blog", "prod")?.data).toEqual({ "index.html": "Hello" });
  expect(site().status).toMatchObject({ host: "blog.prod.example.com", conditions: [{ status: "False" }] });

  cluster.update(cluster.get(Deployment, "blog", "prod")!, { status: { availableReplicas: 1 } });
  await run();
  expect(site().status?.conditions).toMatchObject([{ type: "Ready", status: "True" }]);
});

test("a settled site causes no write, and a scaler keeps its replicas", async () => {
  const { cluster, run } = await setUp();
  cluster.update(cluster.get(Deployment, "blog", "prod")!, { spec: { replicas: 5 } }, { fieldManager: "scaler" });
  cluster.clearRequests();
  await run();
  expect(cluster.writes).toEqual([]);
});

test("a site that stops being public loses its Service and its host", async () => {
  const { cluster, hosts, site, run } = await setUp();
  cluster.update(site(), { spec: { public: false } });
  await run();
  expect([cluster.get(Service, "blog", "prod"), site().status?.host, hosts.size]).toEqual([undefined, undefined, 0]);
});

test("a deleted site gives up its host before it goes", async () => {
  const { cluster, hosts, site, run } = await setUp();
  cluster.delete(site());
  expect(hosts.size).toBe(1);
  await run();
  expect([site(), hosts.size]).toEqual([undefined, 0]);
});
