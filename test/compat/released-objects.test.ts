// cluster-objects.jsonl is what the release left on a real server after `store`. Today's code takes over from there.
import { createApplier, extract, unstructured, type ApplierOptions } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import type { Cluster } from "../support/cluster.js";
import { FORMATS, frozen } from "./frozen.js";
import { managersOf, pathOf, readObjects, restore } from "./restore.js";
import { configsOf, LONG_MANAGER } from "./stored-objects.js";

const { map, secret, deployment, members } = configsOf({ createApplier, unstructured, ConfigMap, Secret, Deployment });

for (const format of FORMATS) {
  describeOnCluster(`objects as format ${format} stored them`, {}, (cluster) => opensObjects(format, cluster));
}

function opensObjects(format: number, cluster: () => Cluster) {
  const released = readObjects(frozen("cluster-objects.jsonl", format));
  const asReleased = (name: string) => released.find(({ metadata }) => metadata.name === name);
  const read = (name: string) => cluster().request("GET", pathOf(asReleased(name)));
  const stored = async (name: string) => (await read(name)).body;

  function applierWith(options: Partial<ApplierOptions> = {}) {
    const applier = createApplier({ fieldManager: "operator", kubeConfig: cluster().kubeConfig, ...options });
    onTestFinished(() => applier.close());
    return applier;
  }

  beforeAll(async () => {
    await restore(cluster(), released);
  });

  test("a manager's fields are extracted, skipped and dropped", async () => {
    const applier = applierWith();
    const live = await stored("plain");
    expect(extract(ConfigMap, live, { fieldManager: "operator" }).toJSON().data).toEqual({ a: "1", b: "2" });
    expect((await applier.apply(map("plain", { a: "1", b: "2" }), { live })).outcome).toBe("skipped");
    expect((await applier.apply(map("plain"))).object.data).toEqual({ a: "1" });
  });

  test("a set is settled as it is, and what leaves it is pruned in every kind and namespace on its record", async () => {
    const applier = applierWith();
    const prune = { applySet: "web", namespace: "stored" };
    const names = ["kept", "dropped", "far", "password", "depot"];
    const before = await Promise.all(names.map(stored));
    expect(await applier.applyAll(members, { prune })).toMatchObject({ errors: [], pruned: [] });
    expect(await Promise.all(names.map(stored))).toEqual(before);

    const { errors, pruned } = await applier.applyAll([map("kept")], { prune });
    expect(errors).toEqual([]);
    expect(pruned.map(({ name }) => name).sort()).toEqual(["depot", "dropped", "far", "password"]);
    expect((await Promise.all(names.map(read))).map(({ status }) => status)).toEqual([200, 404, 404, 404, 404]);
  });

  test("a set of the three-way strategy is pruned", async () => {
    const prune = { applySet: "legacy", namespace: "stored" };
    const result = await applierWith({ strategy: "three-way" }).applyAll([map("legacy-kept")], { prune });
    expect(result).toMatchObject({ errors: [], pruned: [{ name: "legacy-dropped" }] });
  });

  test("each three-way manager finds its own annotation", async () => {
    const applier = applierWith({ strategy: "three-way" });
    const second = await applier.apply(map("shared", { c: "3" }), { fieldManager: "second" });
    expect(second.object.data).toEqual({ a: "1", b: "2", c: "3" });
    const { object } = await applier.apply(map("shared"));
    expect(object.data).toEqual({ a: "1", c: "3" });
    expect(Object.keys(object.metadata.annotations!)).toEqual(Object.keys(asReleased("shared").metadata.annotations));
  });

  test("a Secret's blanked annotation, and one under the user's own key, say what to remove", async () => {
    const blanked = await applierWith({ strategy: "three-way" }).apply(secret("blanked", { a: "1" }));
    expect(blanked.object.data).toEqual({ a: btoa("1") });
    const ownKey = applierWith({ strategy: "three-way", lastAppliedAnnotation: "a.io/last" });
    expect((await ownKey.apply(map("own-key"))).object.data).toEqual({ a: "1" });
  });

  test("a three-way object migrates to server-side apply", async () => {
    const { object } = await applierWith({ migrateFrom: ["operator"] }).apply(map("upgraded"));
    expect([object.data, object.metadata.annotations]).toEqual([{ a: "1" }, undefined]);
  });

  test.for([
    ["held", "operator"],
    ["held-long", LONG_MANAGER],
  ] as const)(
    "the holders on %s keep their fields, and gain more under the same names",
    async ([name, fieldManager]) => {
      const applier = applierWith({ fieldManager });
      await applier.release(Deployment, await stored(name), ["spec.minReadySeconds"]);
      await applier.addFinalizer(await stored(name), "example.com/second");
      const { object } = await applier.apply(deployment(name));
      expect(object.spec).toMatchObject({ replicas: 3, minReadySeconds: 5 });
      expect(object.metadata.finalizers).toEqual(["example.com/first", "example.com/second"]);
      expect(managersOf(object)).toEqual(managersOf(asReleased(name)));
      const removed = await applier.removeFinalizer(object, "example.com/first");
      expect(removed?.metadata.finalizers).toEqual(["example.com/second"]);
    },
  );

  test("what an interrupted repair holds is adopted by the next apply", async () => {
    expect(managersOf(await stored("repaired"))).toEqual(["operator", "operator/repair"]);
    await applierWith().apply(deployment("repaired").withSpec((spec) => spec.withStrategy({ type: "Recreate" })));
    const object = await stored("repaired");
    expect([managersOf(object), object.spec.minReadySeconds]).toEqual([["operator"], undefined]);
  });
}
