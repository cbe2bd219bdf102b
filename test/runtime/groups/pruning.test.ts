import { controllerRef, unstructured, type Progress, type Transport } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Endpoints, Namespace, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { constructorOf, crdOf, GROUP, object } from "../../scenarios/kinds.js";
import { failureOf, managersOf, World, resultOf } from "../../scenarios/world.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { setEnv } from "../../support/for-one-test.js";
import { waitFor } from "../../support/wait-for.js";

const PART_OF = "applyset.kubernetes.io/part-of";
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const names = (objects: readonly { name: string }[]) => objects.map(({ name }) => name);

describeOnCluster("pruning", { controllers: true }, (cluster) => {
  async function setUp() {
    const world = await World.on(cluster());
    const { ns } = world;
    const recordedKinds = async () =>
      (await world.read(Secret, "web")).metadata.annotations["applyset.kubernetes.io/contains-group-kinds"];
    const prune = { applySet: "web", namespace: ns };
    return {
      world,
      ns,
      applier: world.applier("app"),
      prune,
      recordedKinds,
      map: (name: string) => ConfigMap(name, ns),
    };
  }

  test("refuses a second manager under one set's name, and follows a renamed one", async () => {
    const { world, applier, prune, map } = await setUp();
    await applier.applyAll([map("a"), map("b")], { prune });
    const writes = await world.writesDuring(async () => {
      for (const call of [
        world.applier("rival").applyAll([map("c")], { prune }),
        world.applier("rival").deleteSet(prune),
      ].map(failureOf)) {
        expect(await call).toMatchObject({
          path: "prune.applySet",
          message: expect.stringMatching(/"app".*migrateFrom/),
        });
      }
    });
    expect(writes).toEqual([]);

    const renamed = await world.applier("new", { migrateFrom: ["app"] }).applyAll([map("a")], { prune });
    expect([names(renamed.pruned), renamed.errors]).toEqual([["b"], []]);
    expect(managersOf(await world.read(Secret, "web"))).toEqual(["new Update"]);
    expect((await world.applier("new").applyAll([map("a")], { prune })).errors).toEqual([]);
    await expect(applier.applyAll([map("b")], { prune })).rejects.toThrow('"new"');
  });

  test("lets only one of two managers have a set that both start at once", async () => {
    const { world, prune, map } = await setUp();
    const runs = await Promise.allSettled(
      ["a", "b"].map((name) => world.applier(name).applyAll([map(name)], { prune })),
    );
    expect(runs.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  });

  test("spares whatever only copied the label", async () => {
    const { world, ns, applier, prune, map, recordedKinds } = await setUp();
    const service = Service("web", ns).withSpec({ selector: { app: "web" }, ports: [{ port: 80 }] });
    await applier.applyAll([service, Endpoints("manual", ns), map("a"), map("b")], { prune });
    await waitFor(
      "the Service's Endpoints",
      async () => (await world.read(Endpoints, "web"))?.metadata.labels[PART_OF],
    );
    const { labels, managedFields } = (await world.read(ConfigMap, "a")).metadata;
    await world.create(ConfigMap, { metadata: { name: "copy", labels } });
    await world.create(ConfigMap, { metadata: { name: "deep-copy", labels, managedFields } });
    await world.update(ConfigMap, "b", { metadata: { managedFields: [{}] } });

    const { pruned, kept } = await applier.applyAll([service], { prune });
    expect([names(pruned), kept]).toMatchObject([
      ["a", "manual"],
      [{ name: "b", reason: expect.stringContaining("no managedFields") }],
    ]);
    expect(await recordedKinds()).toBe("ConfigMap,Service");
  });

  test("spares a Namespace that holds another set", async () => {
    const { ns, applier, prune, map } = await setUp();
    const [ofRecord, ofMember, empty] = ["record", "member", "empty"].map((name) => Namespace(`${ns}-${name}`));
    const other = { applySet: "other", namespace: `${ns}-record` };
    await applier.applyAll([ofRecord, ofMember, ConfigMap("c", `${ns}-member`)], { prune: other });
    await applier.applyAll([ofRecord, ofMember, empty, map("a")], { prune: { ...prune, adopt: true } });

    const { pruned, kept } = await applier.applyAll([map("a")], { prune });
    expect([names(pruned), ...kept.map(({ reason }) => reason)]).toEqual([
      [`${ns}-empty`],
      expect.stringContaining(`would delete ConfigMap ${ns}-member/c`),
      expect.stringContaining(`would delete Secret ${ns}-record/other`),
    ]);
    await applier.deleteSet(other);
    expect(names((await applier.applyAll([map("a")], { prune })).pruned)).toEqual([`${ns}-member`, `${ns}-record`]);
  });

  test("spares a member that somebody else has since given a controller", async () => {
    const { world, applier, prune, map } = await setUp();
    await applier.applyAll([map("a"), map("b")], { prune });
    const owner = controllerRef(await world.create(ConfigMap, { metadata: { name: "owner" } }));
    await world.update(ConfigMap, "b", { metadata: { ownerReferences: [owner] } });
    const { pruned, kept } = await applier.applyAll([map("a")], { prune });
    expect([pruned, names(kept), (await world.read(ConfigMap, "b")).metadata.labels]).toEqual([[], ["b"], undefined]);
  });

  test("spares a CRD that has another set's objects", async () => {
    const { ns, applier, prune, map } = await setUp();
    const crd = crdOf("Shared", { spec: object({}) });
    await applier.applyAll([unstructured(crd)], { prune });
    await applier.applyAll([constructorOf(crd)("s", ns)], { prune: { ...prune, applySet: "other" } });
    expect((await applier.applyAll([map("a")], { prune })).pruned).toEqual([]);
    await applier.deleteSet({ ...prune, applySet: "other" }, { wait: true });
    expect(names((await applier.applyAll([map("a")], { prune })).pruned)).toEqual([crd.metadata.name]);
  });

  test("finds a member through another version, and keeps it on record while none is served", async () => {
    const { world, ns, applier, prune, map, recordedKinds } = await setUp();
    const crd = crdOf("Aging", { spec: object({}) }, undefined, ["v1", "v2"]);
    await applier.applyAll([unstructured(crd)]);
    const Aging = constructorOf(crd);
    const serve = async (...served: boolean[]) => {
      const versions = crd.spec.versions.map((version, index) => ({ ...version, served: served[index] }));
      await world.must("PATCH", `${CRDS}/${crd.metadata.name}`, { spec: { versions } }, "application/merge-patch+json");
      for (const [index, { name }] of versions.entries()) {
        const type = { apiVersion: `${GROUP}/${name}`, kind: "Aging" };
        await waitFor("discovery", async () => (await world.applier("probe").serves(type)) === served[index]);
      }
    };
    await applier.applyAll([Aging("a", ns), Aging("b", ns), map("m")], { prune });

    await serve(false, true);
    const blocked = await resultOf(applier.applyAll([Aging("b", ns), map("m")], { prune }));
    expect(blocked.results.map(({ outcome }) => outcome)).toEqual(["failed", "skipped"]);
    expect(names((await applier.applyAll([constructorOf(crd, 1)("b", ns), map("m")], { prune })).pruned)).toEqual([
      "a",
    ]);

    await serve(false, false);
    expect(await applier.applyAll([map("m")], { prune })).toMatchObject({ pruned: [], errors: [] });
    expect(await recordedKinds()).toContain("Aging");
    await expect(applier.deleteSet(prune)).rejects.toThrow("no version is served");
    await serve(true, false);
    expect(names((await applier.applyAll([map("m")], { prune })).pruned)).toEqual(["b"]);
  });

  test("previews a member that moves to a version which the same call adds as a change", async () => {
    const { ns, applier, prune } = await setUp();
    const fields = { spec: object({ a: { type: "string" }, b: { type: "string" } }) };
    const [before, after] = [["v1"], ["v1", "v2"]].map((versions) => crdOf("Moving", fields, undefined, versions));
    const at = (version: string, spec: object) =>
      unstructured({ apiVersion: `${GROUP}/${version}`, kind: "Moving", metadata: { name: "m", namespace: ns }, spec });
    await applier.applyAll([unstructured(before!), at("v1", { a: "1", b: "2" })], { prune });
    const next = [unstructured(after!), at("v2", { a: "1" })];
    const { plans } = await applier.diffAll(next, { prune });
    expect(plans[1]).toMatchObject({ creates: false, unchecked: true, changes: [{ type: "remove", path: "spec.b" }] });
    expect((await applier.applyAll(next, { prune, dryRun: true })).results[1]?.outcome).toBe("applied");
  });

  test("fails only the object whose CRD has gone, and then forgets its kind", async () => {
    const { world, ns, applier, prune, map, recordedKinds } = await setUp();
    const crd = crdOf("Optional", { spec: object({}) });
    const Optional = constructorOf(crd);
    await applier.applyAll([unstructured(crd)]);
    await applier.applyAll([Optional("o", ns), map("a")], { prune });
    await world.must("DELETE", `${CRDS}/${crd.metadata.name}`);
    await waitFor("the CRD to go", async () => (await world.raw("GET", `${CRDS}/${crd.metadata.name}`)).status === 404);
    await waitFor("discovery", async () => !(await world.applier("probe").serves(Optional)));

    const { results } = await resultOf(applier.applyAll([Optional("o", ns), map("b")], { prune }));
    expect(results.map(({ outcome }) => outcome)).toEqual(["failed", "created"]);
    const result = await applier.applyAll([(await applier.serves(Optional)) && Optional("o", ns), map("b")], { prune });
    expect([names(result.pruned), result.errors, await recordedKinds()]).toEqual([["a"], [], "ConfigMap"]);
  });

  test("lets what keep accepts leave the set, with its namespace", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const inner = `${ns}-data`;
    await applier.applyAll([Namespace(inner), Secret("precious", inner), map("a"), map("b")], { prune });
    const keeping = { prune: { ...prune, keep: (it: { kind: string }) => it.kind === "Secret" } };
    const result = await applier.applyAll([map("a")], keeping);
    expect([names(result.pruned), names(result.kept)]).toEqual([["b"], [inner, "precious"]]);
    expect(await applier.applyAll([map("a")], { prune })).toMatchObject({ pruned: [], kept: [] });
    expect((await applier.get(Secret, "precious", inner))?.metadata.labels).toBeUndefined();
    expect((await world.read(Namespace, inner)).metadata.deletionTimestamp).toBeUndefined();
  });

  test("spares the namespace of what an earlier run kept, and no other", async () => {
    const { ns, applier, prune, map } = await setUp();
    const [full, other] = [`${ns}-full`, `${ns}-other`];
    const keeping = { ...prune, keep: (it: { kind: string }) => it.kind === "Secret" };
    const rest = [Namespace(full), Namespace(other), map("a")];
    await applier.applyAll([...rest, Secret("precious", full).withStringData({ a: "1" })], { prune: keeping });
    await applier.applyAll(rest, { prune: keeping });
    const { pruned, kept } = await applier.deleteSet(keeping);
    expect([names(pruned), names(kept)]).toEqual([["a", other], [full]]);
  });

  test("frees a kept object from an owner that is pruned", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const outsider = { ...controllerRef((await applier.apply(map("outsider"))).object), controller: false };
    const owner = controllerRef((await applier.applyAll([map("a")], { prune })).get(ConfigMap, "a")!);
    await applier.applyAll([map("a"), Secret("precious", ns).withOwnerReferences(owner, outsider)], { prune });
    await applier.deleteSet({ ...prune, keep: ({ kind }) => kind === "Secret" });
    expect((await world.read(Secret, "precious")).metadata.ownerReferences).toEqual([outsider]);
  });

  test("frees a member that still has a config from an only owner that is pruned", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const configs = [Secret("password", ns), map("guarded"), map("stays")];
    const first = await applier.applyAll([map("a"), ...configs], { prune });
    const [going, staying] = ["a", "stays"].map((name) => controllerRef(first.get(ConfigMap, name)!));
    await world.update(Secret, "password", { metadata: { ownerReferences: [going] } });
    const both = [going, { ...staying, controller: false }];
    await world.update(ConfigMap, "guarded", { metadata: { ownerReferences: both } });
    const writes = await world.writesDuring(() => applier.applyAll(configs, { prune }));
    expect((await world.read(Secret, "password")).metadata).not.toHaveProperty("ownerReferences");
    expect(writes.join()).not.toContain("guarded");
    expect(await world.read(ConfigMap, "a")).toBeUndefined();
  });

  test("still finds a member of which, for a while, only the scale was applied", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    await applier.applyAll([map("a"), world.web()], { prune });
    await applier.applyAll([map("a"), Deployment.scale("web", ns).withSpec({ replicas: 0 })], { prune });
    expect((await applier.applyAll([map("a")], { prune })).pruned).toMatchObject([{ kind: "Deployment" }]);
  });

  test("carries a createOnly member over to a renamed manager", async () => {
    const { world, ns, applier, prune } = await setUp();
    const options = { prune, createOnly: true };
    const password = (value: string) => [Secret("password", ns).withStringData({ value })];
    await applier.applyAll(password("first"), options);
    const renamed = world.applier("new", { migrateFrom: ["app"] });
    expect((await renamed.diffAll(password("second"), options)).errors).toEqual([]);
    const result = await renamed.applyAll(password("second"), options);
    expect(result.get(Secret, "password")?.data).toEqual({ value: btoa("first") });
    expect(names((await world.applier("new").deleteSet(prune)).pruned)).toEqual(["password"]);
  });

  test("waits for a set without listing the other objects of its namespace", async () => {
    const { world, prune, map } = await setUp();
    await world.create(ConfigMap, { metadata: { name: "bystander" } });
    const replies: string[] = [];
    const transport: Transport = {
      async request(request) {
        const reply = await world.transport.request(request);
        replies.push(reply.body);
        return reply;
      },
    };
    const applier = world.applier("app", { transport });
    const ready: string[] = [];
    const onProgress = ({ type, name }: Progress) => void (type === "ready" && ready.push(name));
    for (let run = 0; run < 2; run++) await applier.applyAll([map("a"), map("b")], { prune, wait: true, onProgress });
    const { pruned, errors } = await applier.deleteSet(prune, { wait: true });
    expect([ready, names(pruned), errors]).toEqual([["a", "b", "a", "b"], ["a", "b"], []]);
    expect(replies.filter((body) => body.includes("bystander"))).toEqual([]);
  });

  test("foresees that the record cannot be written", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const elsewhere = { ...prune, namespace: `${ns}-absent` };
    await expect(applier.diffAll([map("a")], { prune: elsewhere })).rejects.toThrow("not found");
    await expect(applier.diffAll([map("a")], { prune: { ...prune, applySet: "My Set" } })).rejects.toThrow("invalid");
    expect((await applier.diffAll([Namespace(elsewhere.namespace)], { prune: elsewhere })).errors).toEqual([]);
    await applier.diffAll([map("a")], { prune });
    expect(await world.read(Secret, "web")).toBeUndefined();
  });

  test.for([[[]], [["--server-side"]]])("adopts a set that kubectl applied with %j", async ([flags]) => {
    const { ns, applier, prune, map } = await setUp();
    setEnv({ KUBECTL_APPLYSET: "true" });
    const input = [map("a").withData({ keep: "1", drop: "2" }), map("b")].map((it) => JSON.stringify(it)).join("\n");
    const args = ["apply", "-n", ns, "--prune", "--applyset=web", "-f", "-", ...flags!];
    expect(await cluster().kubectl(args, { input })).toMatchObject({ code: 0 });
    const configs = [map("a").withData({ keep: "1" })];
    await expect(applier.applyAll(configs, { prune })).rejects.toThrow("adopt: true");

    const options = { prune: { ...prune, adopt: true } };
    expect(String(await applier.diffAll(configs, options))).toMatch(/- data.drop: "2".*\/b would be deleted/s);
    const failed = await resultOf(applier.applyAll([...configs, map("Not Valid")], options));
    expect([failed.errors.length, failed.pruned]).toEqual([1, []]);
    await expect(applier.applyAll(configs, { prune })).rejects.toThrow("adopt: true");
    const result = await applier.applyAll(configs, options);
    expect([result.get(ConfigMap, "a")?.data, names(result.pruned)]).toEqual([{ keep: "1" }, ["b"]]);
    expect((await applier.diffAll(configs, { prune })).noop).toBe(true);

    const copy = JSON.stringify(map("copy").withLabels(result.get(ConfigMap, "a")!.metadata.labels));
    expect(await cluster().kubectl(["apply", "-f", "-", ...flags!], { input: copy })).toMatchObject({ code: 0 });
    expect((await applier.applyAll(configs, options)).pruned).toEqual([]);
  });

  test("creates a member again that only a lagging copy still shows", async () => {
    const { world, applier, prune, map } = await setUp();
    const live = (await applier.applyAll([map("a")], { prune })).results.map(({ object }) => object!);
    await world.remove(ConfigMap, "a");
    expect((await applier.applyAll([map("a")], { prune, live })).results[0]?.outcome).toBe("created");
  });
});
