import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { expect } from "vitest";
import { extract, unstructured, type Applicable } from "../../src/index.js";
import { Trait } from "./kinds.js";
import { failureOf, managersOf, ownedBy, type Scenario } from "./world.js";

const old = { metadata: { name: "c" }, data: { keep: "1", drop: "2" } };

export const adoption: Scenario[] = [
  {
    topic: "migration",
    title: "an object made by create and update is migrated",
    async run(world) {
      await world.create(ConfigMap, old, "app");
      await world.update(ConfigMap, "c", { data: { later: "3" } }, "app-v0");
      const live = await world.update(ConfigMap, "c", { data: { theirs: "4" } });
      const applier = world.applier("app");
      const next = ConfigMap("c", world.ns).withData({ keep: "1" });
      const from = ["app", "app-v0"];

      const dry = await applier.migrate(ConfigMap, live, { from, dryRun: true });
      expect(dry).toMatchObject({ migrated: true, wouldRemove: ["data.drop", "data.keep", "data.later"] });
      expect((await applier.migrate(ConfigMap, live, { from, next, dryRun: true })).wouldRemove).toEqual([
        "data.drop",
        "data.later",
      ]);
      expect(await world.read(ConfigMap, "c")).toEqual(live);

      const { object } = await applier.migrate(ConfigMap, live, { from });
      expect([object.data, managersOf(object)]).toEqual([live.data, ["app Apply", "someone Update"]]);
      for (const copy of [live, object]) {
        expect(await world.applier("app").migrate(ConfigMap, copy, { from })).toEqual({
          object,
          migrated: false,
          adopted: [],
          wouldRemove: [],
        });
      }
      expect((await applier.apply(next)).object.data).toEqual({ keep: "1", theirs: "4" });
    },
  },
  {
    topic: "migration",
    title: "an object made by client-side kubectl apply is migrated",
    realOnly: true,
    async run(world) {
      const input = JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", ...old });
      expect(await world.cluster!.kubectl(["apply", "-n", world.ns, "-f", "-"], { input })).toMatchObject({ code: 0 });
      const applier = world.applier("app");
      await applier.migrate(ConfigMap, await world.read(ConfigMap, "c"), { from: ["kubectl-client-side-apply"] });
      const { object } = await applier.apply(ConfigMap("c", world.ns).withData({ keep: "1" }));
      expect([object.data, object.metadata.annotations]).toEqual([{ keep: "1" }, undefined]);
    },
  },
  {
    topic: "migration",
    title: "an object with no managedFields is migrated",
    async run(world) {
      await world.create(ConfigMap, old);
      const live = await world.update(ConfigMap, "c", { metadata: { managedFields: [{}] } });
      const applier = world.applier("app");
      const from = ["before-first-apply"];
      const dry = await applier.migrate(ConfigMap, live, { from, dryRun: true });
      expect(dry.wouldRemove).toEqual(["data.drop", "data.keep"]);
      expect(await world.read(ConfigMap, "c")).toEqual(live);

      expect((await applier.migrate(ConfigMap, live, { from })).object.data).toEqual(old.data);
      // The old copy still shows no owners, and must not lead to an apply of nothing.
      expect((await world.applier("app").migrate(ConfigMap, live, { from })).object.data).toEqual(old.data);
      expect((await applier.apply(ConfigMap("c", world.ns).withData({ keep: "1" }))).object.data).toEqual({
        keep: "1",
      });
    },
  },
  {
    topic: "migration",
    title: "status entries are migrated, and scale entries are not",
    since: 22,
    async run(world) {
      await world.create(Trait, { metadata: { name: "t" }, spec: { auto: true, replicas: 1 } }, "old");
      await world.update(Trait, "t", { spec: { replicas: 5 } }, "old", "scale");
      const live = await world.update(Trait, "t", { status: { phase: "Old", replicas: 1 } }, "old", "status");
      const applier = world.applier("app");
      await applier.migrate(Trait, live, { from: ["old"] });
      await applier.apply(Trait("t", world.ns).withSpec({ others: "x" }));
      const { object } = await applier.apply(Trait.status("t", world.ns).withStatus({ replicas: 2 }));
      expect([object.spec, object.status]).toEqual([{ others: "x", replicas: 5 }, { replicas: 2 }]);
    },
  },
  {
    topic: "migration",
    title: "migrateFrom migrates on first contact",
    async run(world) {
      const config = ConfigMap("c", world.ns).withData({ keep: "new" });
      const options = { migrateFrom: ["old", "app", "before-first-apply"], force: false };
      const pasts = [
        () => world.create(ConfigMap, old, "old"),
        () => world.create(ConfigMap, old, "app"),
        () =>
          world.create(ConfigMap, old).then(() => world.update(ConfigMap, "c", { metadata: { managedFields: [{}] } })),
      ];
      const veteran = world.applier("app", options);
      for (const past of pasts) {
        for (const [applier, withLive] of [
          [veteran, false],
          [world.applier("app", options), false],
          [world.applier("app", options), true],
        ] as const) {
          const live = await past();
          const { object } = await applier.apply(config, withLive ? { live } : {});
          expect([object.data, managersOf(object)]).toEqual([{ keep: "new" }, ["app Apply"]]);
          expect(await world.sentDuring(() => applier.apply(config))).toHaveLength(1);
          await world.remove(ConfigMap, "c");
        }
      }

      const live = await world.create(ConfigMap, old, "old");
      const pinned = config.withUid(live.metadata.uid).withResourceVersion(live.metadata.resourceVersion);
      expect((await world.applier("app", options).apply(pinned, { live })).object.data).toEqual({ keep: "new" });
    },
  },
  {
    topic: "migration",
    title: "what was extracted before a migration cannot empty the object",
    async run(world) {
      const applier = world.applier("app", { migrateFrom: ["old"] });
      const live = await world.create(ConfigMap, { metadata: { name: "c" }, data: { a: "1" } }, "old");
      const edit = (object: object) => extract(ConfigMap, object, { fieldManager: "app" }).withData({ b: "2" });
      expect((await failureOf(applier.apply(edit(live), { live }))).message).toContain("Call applier.migrate first");
      expect(await world.read(ConfigMap, "c")).toEqual(live);
      const { object } = await applier.migrate(ConfigMap, live, { from: ["old"] });
      expect((await applier.apply(edit(object))).object.data).toEqual({ a: "1", b: "2" });
    },
  },
  {
    topic: "migration",
    title: "the next config is checked before the migration, and may be unstructured or pinned",
    async run(world) {
      const live = await world.create(ConfigMap, { metadata: { name: "c" }, data: { a: "1", b: "2" } }, "old");
      const migrate = (next: Applicable<unknown>) =>
        world.applier("app").migrate(ConfigMap, live, { from: ["old"], next });
      expect(await failureOf(migrate(ConfigMap("another", world.ns)))).toMatchObject({ path: "metadata.name" });
      expect(await world.read(ConfigMap, "c")).toEqual(live);
      const next = ConfigMap("c", world.ns).withData({ a: "1" }).withResourceVersion(live.metadata.resourceVersion);
      expect((await migrate(unstructured(next))).wouldRemove).toEqual(["data.b"]);
    },
  },
  {
    topic: "releasing a field",
    title: "released fields keep their values",
    async run(world) {
      const applier = world.applier("app");
      const full = world.web().merge({
        spec: { replicas: 5, minReadySeconds: 9, template: { spec: { securityContext: { runAsUser: 7 } } } },
      });
      const { object: live } = await applier.apply(full);
      const released = await applier.release(Deployment, live, ["spec.replicas"]);
      expect(ownedBy(released, "app")).not.toContain("spec.replicas");
      await applier.release(Deployment, live, ["spec.minReadySeconds", "spec.template.spec.securityContext"]);
      const { object } = await applier.apply(world.web());
      expect([object.spec, object.metadata.generation]).toEqual([live.spec, live.metadata.generation]);
      expect(await world.writesDuring(() => applier.release(Deployment, object, ["spec.replicas"]))).toEqual([]);

      const scaled = await world.update(Deployment, "web", { spec: { replicas: 8 } }, "hpa");
      expect(ownedBy(scaled, "app/released")).not.toContain("spec.replicas");
      expect((await applier.apply(world.web())).object.spec?.replicas).toBe(8);
      for (const path of ["spec.replica", "spec.selector.matchLabels", "spec.template.spec.containers[0]", "spec..x"]) {
        expect(await failureOf(applier.release(Deployment, object, [path]))).toMatchObject({
          name: "InvalidConfigError",
        });
      }
    },
  },
  {
    topic: "releasing a field",
    title: "a field that is released ahead of a migration keeps its value",
    async run(world) {
      const applier = world.applier("app", { migrateFrom: ["old", "before-first-apply"] });
      for (const name of ["tracked", "untracked"]) {
        let live = await world.create(ConfigMap, { ...old, metadata: { name, finalizers: ["example.com/a"] } }, "old");
        if (name === "untracked") live = await world.update(ConfigMap, name, { metadata: { managedFields: [{}] } });
        await applier.addFinalizer(live, "example.com/a");
        await applier.release(ConfigMap, live, ["data.keep"]);
        const { object } = await applier.apply(ConfigMap(name, world.ns));
        expect([object.data, object.metadata.finalizers]).toEqual([{ keep: "1" }, ["example.com/a"]]);
      }
    },
  },
  {
    topic: "releasing a field",
    title: "a released item outlives the manager's whole list",
    async run(world) {
      const applier = world.applier("app");
      const items = [
        { name: "a.b", value: "1" },
        { name: "c", value: "2" },
      ];
      const { object: live } = await applier.apply(Trait("t", world.ns).withSpec({ items }));
      await applier.release(Trait, live, ['spec.items[name="a.b"]']);
      expect((await applier.apply(Trait("t", world.ns))).object.spec).toEqual({ items: [items[0]] });
    },
  },
];
