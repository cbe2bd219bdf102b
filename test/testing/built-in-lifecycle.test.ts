import { createApplier, unstructured } from "gen-applyconfig";
import { Namespace, PersistentVolumeClaim, Pod, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { createFakeCluster } from "gen-applyconfig/testing";
import { expect, test } from "vitest";
import { onBothServers, type TestNamespace } from "./both-servers.js";
import { builtInSamples } from "./built-in-samples.js";
import { APPLY } from "./servers.js";

const containers = [{ name: "a", image: "a" }];
const claim = { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } };
const ports = [{ name: "http", port: 80 }];
const eventually = <Value>(read: () => Promise<Value>) => expect.poll(read, { timeout: 60_000 });

const stop = (ns: TestNamespace, name: string, gracePeriodSeconds = 0) =>
  ns.send("DELETE", ns.path(Pod, name), { gracePeriodSeconds });

function applyService(ns: TestNamespace, name: string, spec: object) {
  const body = { apiVersion: "v1", kind: "Service", metadata: { name }, spec };
  return ns.send("PATCH", `${ns.path(Service, name)}?fieldManager=a`, body, APPLY);
}

onBothServers({ kinds: [Pod, PersistentVolumeClaim, Service], controllers: true }, (newNamespace) => {
  test("the status of an absent Service is refused as an invalid create", async () => {
    const ns = await newNamespace();
    const body = { apiVersion: "v1", kind: "Service", metadata: { name: "a" }, status: {} };
    expect((await ns.send("PATCH", `${ns.path(Service, "a")}/status?fieldManager=a`, body, APPLY)).status).toBe(422);
    expect(await ns.get(Service, "a")).toBeUndefined();
  });

  test("a new finalizer takes the place of a duplicate", async () => {
    const ns = await newNamespace();
    const [a, b, c] = ["a", "b", "c"].map((name) => `example.com/${name}`);
    await ns.create(Service, "a", { metadata: { finalizers: [c, c, a] }, spec: { ports } });
    const body = { apiVersion: "v1", kind: "Service", metadata: { name: "a", finalizers: [c, b] } };
    const reply = await ns.send("PATCH", `${ns.path(Service, "a")}?fieldManager=a&force=true`, body, APPLY);
    expect(reply.body.metadata.finalizers).toEqual([c, b, a]);
  });

  test("a scheduled Pod stays until its kubelet has stopped it", async () => {
    const ns = await newNamespace();
    await ns.create(Pod, "a", { spec: { containers, nodeName: "node" } });
    const { metadata } = await ns.delete(Pod, "a");
    expect(metadata.deletionGracePeriodSeconds).toBe(30);
    expect(Date.parse(metadata.deletionTimestamp) - Date.parse(metadata.creationTimestamp)).toBeGreaterThan(29_000);
    await ns.patch(Pod, "a", { metadata: { labels: { a: "b" } } });
    expect((await stop(ns, "a", 60)).body.metadata.deletionGracePeriodSeconds).toBe(30);
    await stop(ns, "a");
    expect(await ns.get(Pod, "a")).toBeUndefined();
  });

  test("a Pod that has no node, or has ended, goes at once", async () => {
    const ns = await newNamespace();
    await ns.create(Pod, "waiting", { spec: { containers } });
    await ns.create(Pod, "ended", { spec: { containers, nodeName: "node" } });
    const status = { phase: "Succeeded" };
    await ns.send("PATCH", `${ns.path(Pod, "ended")}/status`, { status }, "application/merge-patch+json");
    for (const name of ["waiting", "ended"]) await ns.delete(Pod, name);
    expect((await ns.list(Pod)).items).toEqual([]);
  });

  test("a claim stays while a scheduled Pod uses it", async () => {
    const ns = await newNamespace();
    for (const name of ["used", "unused"]) {
      const { metadata } = await ns.create(PersistentVolumeClaim, name, claim);
      expect(metadata.finalizers).toEqual(["kubernetes.io/pvc-protection"]);
    }
    const volumes = [{ name: "a", persistentVolumeClaim: { claimName: "used" } }];
    await ns.create(Pod, "a", { spec: { containers, volumes, nodeName: "node" } });
    for (const name of ["used", "unused"]) {
      expect((await ns.delete(PersistentVolumeClaim, name)).metadata.deletionTimestamp).toBeDefined();
    }
    await eventually(() => ns.get(PersistentVolumeClaim, "unused")).toBeUndefined();
    expect(await ns.get(PersistentVolumeClaim, "used")).toBeDefined();
    await stop(ns, "a");
    await eventually(() => ns.get(PersistentVolumeClaim, "used")).toBeUndefined();
  });

  test("nothing is created in a namespace once it is deleted, and default cannot be", async () => {
    const ns = await newNamespace();
    await ns.delete(Namespace, ns.name);
    await eventually(async () => (await ns.post(Secret, "a", {}, "?dryRun=All")).status).toBe(404);
    expect((await ns.send("DELETE", ns.path(Namespace, "default"), {})).status).toBe(403);
  });

  test("a headless Service with no selector has both families, so it cannot gain one", async () => {
    const ns = await newNamespace();
    const selecting = { clusterIP: "None", selector: { a: "b" } };
    expect((await applyService(ns, "a", { clusterIP: "None" })).body.spec.ipFamilies).toEqual(["IPv4", "IPv6"]);
    expect((await applyService(ns, "a", selecting)).body.message).toContain("not configured for dual-stack");
    // A write to the status ignores the spec.
    const type = "application/merge-patch+json";
    expect((await ns.send("PATCH", `${ns.path(Service, "a")}/status`, { spec: selecting }, type)).status).toBe(200);
  });

  test("a Service keeps its address and ports for as long as its type needs them", async () => {
    const ns = await newNamespace();
    const specAfter = async (spec: object) => (await applyService(ns, "a", spec)).body.spec;
    const balanced = { type: "LoadBalancer", externalTrafficPolicy: "Local", ports };
    const first = await specAfter(balanced);
    expect(first).toMatchObject({
      clusterIP: expect.stringMatching(/^10\.0\.\d+\.\d+$/),
      healthCheckNodePort: expect.any(Number),
      ports: [{ nodePort: expect.any(Number) }],
    });
    expect((await ns.patch(Service, "a", { spec: { clusterIP: null, clusterIPs: null, ports } })).spec).toEqual(first);
    for (const spec of [
      { clusterIP: first.clusterIP, ports },
      { type: "NodePort", ports: [{ port: 80, nodePort: first.ports[0].nodePort }] },
      { type: "NodePort", ports: [{ port: 80, nodePort: 80 }] },
    ]) {
      expect((await applyService(ns, "b", spec)).status).toBe(422);
    }

    const outOfRange = { spec: { type: "NodePort", ports: [{ port: 80, nodePort: 80 }] } };
    expect((await ns.post(Service, "b", outOfRange, "?dryRun=All")).status).toBe(201);

    const plain = { sessionAffinity: "None", ports: [{ ...ports[0], protocol: "TCP", targetPort: 80 }] };
    expect(await specAfter({ ports })).toEqual({
      ...plain,
      type: "ClusterIP",
      clusterIP: first.clusterIP,
      clusterIPs: [first.clusterIP],
      ipFamilies: ["IPv4"],
      ipFamilyPolicy: "SingleStack",
      internalTrafficPolicy: "Cluster",
    });
    const external = { type: "ExternalName", externalName: "example.com" };
    expect(await specAfter({ ...external, ports })).toEqual({ ...plain, ...external });
  });
});

onBothServers({ kinds: builtInSamples.map(([kind]) => kind) }, (newNamespace) => {
  test("a new process skips the same objects", async () => {
    const ns = await newNamespace();
    const newApplier = () => createApplier({ fieldManager: "a", transport: ns.transport, onWarning: () => {} });
    const [first, second] = [newApplier(), newApplier()];
    const written = [];
    for (const [index, [kind, content]] of builtInSamples.entries()) {
      const metadata = { name: `s${index}`, ...(kind.namespaced && { namespace: ns.name }) };
      const config = unstructured({ apiVersion: kind.apiVersion, kind: kind.kind, ...content, metadata });
      const { object: live } = await first.apply(config);
      if ((await second.apply(config, { live })).outcome !== "skipped") written.push(kind.kind);
    }
    // Admission adds to the tolerations that this Pod has, which are one value.
    expect(written).toEqual(["Pod"]);
  });
});

test("a namespace that was never created is there, until one of its name is deleted", async () => {
  const cluster = createFakeCluster();
  const applier = createApplier({ fieldManager: "a", transport: cluster });
  await applier.apply(Secret("a", "prod"));
  cluster.delete(cluster.seed(Namespace("prod")));
  await expect(applier.apply(Secret("a", "prod"))).rejects.toMatchObject({ status: 404 });
  await expect(applier.apply(Secret("a", "Prod"))).rejects.toThrow();
  await applier.apply(Namespace("prod"));
  await applier.apply(Secret("a", "prod"));
  expect(cluster.list(Secret)).toHaveLength(1);
});

test("a test plays the kubelet with gracePeriodSeconds", () => {
  const cluster = createFakeCluster({ kinds: [Pod] });
  const pod = cluster.seed(Pod("a", "prod").withSpec({ containers, nodeName: "node" }));
  cluster.delete(pod);
  expect(cluster.list(Pod)).toHaveLength(1);
  cluster.delete(pod, { gracePeriodSeconds: 0 });
  expect(cluster.list(Pod)).toEqual([]);
});

test("a Service's address does not depend on the order of creation, and no two share one", () => {
  const addressesOf = (names: string[]) => {
    const cluster = createFakeCluster({ kinds: [Service] });
    for (const name of names) cluster.seed(Service(name, "prod").withSpec({ ports }));
    return cluster.list(Service).map(({ spec }) => spec?.clusterIP);
  };
  expect(addressesOf(["a", "b", "c"])).toEqual(addressesOf(["c", "a", "b"]));
  expect(new Set(addressesOf(Array.from({ length: 1000 }, (_, index) => `s${index}`))).size).toBe(1000);
});
