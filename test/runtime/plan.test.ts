import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { beforeAll, expect, test } from "vitest";
import { controllerRef, extract, InvalidConfigError, owners, plan, unstructured } from "../../src/index.js";
import { crds, Machine, Trait } from "../scenarios/kinds.js";
import { World } from "../scenarios/world.js";
import { describeOnCluster } from "../support/describe-cluster.js";

const options = { fieldManager: "app" };

describeOnCluster("plan and diff", {}, (cluster) => {
  beforeAll(() => cluster().installCrds(crds));

  test("a plan throws where the apply would fail", async () => {
    const world = await World.on(cluster());
    const [a, b] = await Promise.all(["a", "b"].map((name) => world.create(Trait, { metadata: { name } })));
    const child = (owner: object) => ConfigMap("c", world.ns).withOwnerReferences(controllerRef(owner));
    const { object: live } = await world.applier("app").apply(child(a));
    expect(plan(child(a), live, options).noop).toBe(true);
    expect(() => plan(child(b), live, options)).toThrow("is already controlled by Trait a");
    expect(() => plan(child(a).withUid("1"), undefined, options)).toThrow("metadata.uid: there is no live object");
    expect(() => plan(Trait.status("t", world.ns), undefined, options)).toThrow("status: there is no live object");
  });

  test("agree on values, removals, order, owners and conflicts, and write nothing", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const trait = (spec: object) => Trait("t", world.ns).withSpec(spec);
    const items = [{ name: "a" }, { name: "b" }, { name: "gone", value: "1" }];
    await applier.apply(trait({ auto: true, rules: ["x"], items, tags: { shared: "1" } }));
    const { object: live } = await world
      .applier("other")
      .apply(trait({ replicas: 3, others: "same", tags: { shared: "1" } }));
    const next = trait({ auto: false, replicas: 4, others: "same", items: [items[1], items[0]], defaulted: {} });

    const forced = plan(next, live, options);
    expect(forced.toString()).toBe(
      [
        `Trait ${world.ns}/t would change`,
        "~ spec.auto: true -> false",
        "+ spec.defaulted.a: 1",
        '~ spec.items: reordered to [name="b"] [name="a"]',
        '- spec.items[name="gone"]: {"name":"gone","value":"1"}',
        "~ spec.replicas: 3 -> 4",
        '- spec.rules: ["x"]',
        '@ spec.others: owner "other" (Apply) -> "app" (Apply) and "other" (Apply)',
        '@ spec.replicas: owner "other" (Apply) -> "app" (Apply)',
        '@ spec.tags.shared: owner "app" (Apply) and "other" (Apply) -> "other" (Apply)',
      ].join("\n  "),
    );
    const polite = plan(next, live, { ...options, force: false });
    expect(polite).toEqual({ ...forced, conflicts: [{ manager: "other", operation: "Apply", path: "spec.replicas" }] });
    expect(await applier.diff(next)).toEqual(forced);
    expect(await applier.diff(unstructured(next), { force: false })).toEqual(polite);
    expect(await world.read(Trait, "t")).toEqual(live);
  });

  test("name a field's owners in one order, whoever wrote last", async () => {
    const world = await World.on(cluster());
    const config = ConfigMap("c", world.ns).withData({ a: "1" });
    await world.create(ConfigMap, config.toJSON(), "early");
    const { object } = await world.applier("late").apply(config);
    expect(
      owners(object)
        .at(-1)
        ?.owners.map((owner) => owner.manager),
    ).toEqual(["early", "late"]);
  });

  test("agree on a creation and on a no-op", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const config = Machine("m", world.ns).withSpec({ infrastructureRef: { name: "vm" } });
    const creation = plan(config, undefined, options);
    expect(creation).toMatchObject({
      noop: false,
      creates: true,
      changes: [{ type: "add", path: "spec.infrastructureRef" }],
    });
    expect(await applier.diff(config)).toEqual(creation);

    const { object: live } = await applier.apply(config);
    for (const result of [plan(config, live, options), await applier.diff(config)]) {
      expect(result).toEqual({ noop: true, creates: false, changes: [], conflicts: [] });
    }
  });

  test("agree on a built-in default, and only diff sees a Scale", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const { object: live } = await applier.apply(world.web().merge({ spec: { replicas: 3 } }));
    const reset = plan(world.web(), live, options);
    expect(reset.changes[0]).toEqual({ type: "change", path: "spec.replicas", before: 3, after: 1 });
    expect(await applier.diff(world.web())).toEqual(reset);
    const scaled = await applier.diff(Deployment.scale("web", world.ns).withSpec({ replicas: 5 }));
    expect(scaled.changes[0]).toEqual({ type: "change", path: "spec.replicas", before: 3, after: 5 });
  });

  test("mask a Secret's values", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const secret = (stringData: Record<string, string>) =>
      Secret("s", world.ns)
        .withStringData(stringData)
        .withAnnotations({ copy: JSON.stringify(stringData) });
    const { object: live } = await applier.apply(secret({ changed: "hunter1", removed: "hunter2" }));
    const next = secret({ changed: "hunter3", added: "hunter4" });
    for (const result of [plan(next, live, options), await applier.diff(next), plan(next, undefined, options)]) {
      expect(result.toString()).toContain('+ data.added: "***"');
      expect(result.toString() + JSON.stringify(result)).not.toMatch(/hunter|aHVudGVy/);
    }
  });

  test("a live object that is malformed or another is an error, and never a skip", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const config = ConfigMap("c", world.ns).withData({ a: "1" });
    const { object: live } = await applier.apply(config);
    const [entry] = live.metadata.managedFields!;
    const withMetadata = (metadata: object) => ({ ...live, metadata: { ...live.metadata, ...metadata } });
    const foreign = (fields: object) =>
      withMetadata({ managedFields: [entry, { ...entry, manager: "other", ...fields }] });
    const malformed = {
      "metadata.managedFields": withMetadata({ managedFields: {} }),
      "metadata.managedFields[1].fieldsType": foreign({ fieldsType: "FieldsV2" }),
      "metadata.managedFields[1].operation": foreign({ operation: "Patch" }),
      "metadata.managedFields[1].fieldsV1": foreign({ fieldsV1: { "f:data": { "k:{": {} } } }),
      kind: { ...live, kind: "Secret" },
      apiVersion: { ...live, apiVersion: "v2" },
    };
    const others = {
      "metadata.name": withMetadata({ name: "d" }),
      "metadata.namespace": withMetadata({ namespace: "x" }),
      "": {},
    };
    for (const [path, copy] of Object.entries({ ...malformed, ...others })) {
      const refusal = expect.objectContaining({ name: "InvalidConfigError", path });
      expect(() => plan(config, copy, options)).toThrow(refusal);
      if (path in malformed) expect(() => extract(ConfigMap, copy, options)).toThrow(refusal);
      expect((await applier.apply(config, { live: copy })).outcome).toBe("applied");
    }
    expect((await applier.apply(config, { live })).outcome).toBe("skipped");
    expect(() => owners(malformed["metadata.managedFields[1].fieldsV1"])).toThrow(InvalidConfigError);
  });
});
