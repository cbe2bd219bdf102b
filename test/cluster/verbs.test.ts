import { createApplier, unstructured, type Transport, type TransportRequest } from "gen-applyconfig";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { World } from "../scenarios/world.js";
import { describeOnCluster } from "../support/describe-cluster.js";

/** For what only other distributions of the server say. */
function mockServer(documents: Record<string, object>) {
  const writes: TransportRequest[] = [];
  const transport: Transport = {
    async request(request) {
      if (request.method !== "GET") writes.push(request);
      return { status: 200, headers: {}, body: request.body ?? JSON.stringify(documents[request.path]) };
    },
  };
  return { writes, applier: createApplier({ fieldManager: "app", transport }) };
}

test("a server that was built from source is judged by its major and minor", async () => {
  const applyTo = (minor: string) =>
    mockServer({ "/version": { gitVersion: "v0.0.0-master+$Format:%H$", major: "1", minor } }).applier.apply(
      ConfigMap("c", "prod"),
    );
  expect((await applyTo("34+")).outcome).toBe("applied");
  await expect(applyTo("18")).rejects.toThrow("no trustworthy server-side apply");
});

test("of two resources for one kind, the one that can be patched is used", async () => {
  const resource = (name: string, verbs: string[]) => ({ name, kind: "Template", namespaced: true, verbs });
  const { applier, writes } = mockServer({
    "/version": { gitVersion: "v1.34.0" },
    "/apis/template.openshift.io/v1": {
      resources: [resource("processedtemplates", ["create"]), resource("templates", ["create", "patch"])],
    },
  });
  await applier.apply(
    unstructured({ apiVersion: "template.openshift.io/v1", kind: "Template", metadata: { name: "t" } }),
  );
  expect(writes[0]?.path).toContain("/namespaces/default/templates/t?");
});

test("a body that no server takes is refused unsent, long keys and all", async () => {
  const { applier, writes } = mockServer({ "/version": { gitVersion: "v1.34.0" } });
  const half = "x".repeat(2_000_000);
  const config = ConfigMap("c", "prod")
    .withData({ ["k".repeat(200)]: half })
    .withData({ b: half });
  await expect(applier.apply(config)).rejects.toMatchObject({
    status: 413,
    message: expect.stringContaining("at most 3145728 bytes"),
  });
  expect(writes).toEqual([]);
});

describeOnCluster("a slow reader of a list", { apiServerArgs: ["--watch-cache=false"] }, (cluster) => {
  test("goes on after its token has expired, and gets nothing twice", async () => {
    const world = await World.on(cluster());
    const statuses: number[] = [];
    const applier = world.applier("app", {
      onEvent: (event) => void (event.type === "request" && statuses.push(event.status)),
    });
    const names = Array.from({ length: 520 }, (_, index) => `c${String(index).padStart(3, "0")}`);
    await applier.applyAll(names.map((name) => ConfigMap(name, world.ns)));
    const listed: string[] = [];
    for await (const { metadata } of applier.list(ConfigMap, world.ns)) {
      if (listed.push(metadata.name) > 1) continue;
      // A server that compacts every second would also expire the list that starts again.
      await world.update(ConfigMap, "c000", { data: { a: "1" } });
      const revision = (await world.must("GET", `${world.path(ConfigMap)}?limit=1`)).metadata.resourceVersion;
      const compaction = { method: "POST", body: JSON.stringify({ revision }) };
      expect((await fetch(`${cluster().etcdUrl}/v3/kv/compaction`, compaction)).status).toBe(200);
    }
    expect([listed, statuses.includes(410)]).toEqual([names, true]);
  });
});
