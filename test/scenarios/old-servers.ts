import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { expect } from "vitest";
import { extract, UnsupportedServerError, unstructured } from "../../src/index.js";
import { namedListsMerge, traitLosesAField, twoControllers } from "./core.js";
import { Machine, Trait } from "./kinds.js";
import { pruning } from "./sets.js";
import { finalizers, oneController } from "./sharing.js";
import { failureOf, type Scenario } from "./world.js";

const KEY = "app.oam.dev/last-applied";
const threeWay = { strategy: "three-way", lastAppliedAnnotation: KEY } as const;
const always = { topic: "the three-way strategy", since: 0 };

export const oldServers: Scenario[] = [
  ...[traitLosesAField, twoControllers, namedListsMerge, oneController, finalizers, pruning].map(
    (scenario): Scenario => ({
      ...always,
      title: `three-way: ${scenario.name}`,
      run: (world) => scenario(world, threeWay),
    }),
  ),
  {
    ...always,
    title: "three-way merges by the schema",
    async run(world) {
      const applier = world.applier("app", threeWay);
      const probe = { name: "app", livenessProbe: { httpGet: { port: 80 } }, ports: [{ containerPort: 80 }] };
      await applier.apply(
        world
          .web()
          .withLabels({ ours: "1" })
          .merge({ spec: { template: { spec: { containers: [probe] } } } }),
      );
      await world.update(Deployment, "web", { metadata: { labels: { theirs: "1" } } });
      const { object } = await applier.apply(
        unstructured(world.web().merge({ spec: { strategy: { type: "Recreate" } } })),
      );
      expect(object.metadata.labels).toEqual({ theirs: "1" });
      expect(JSON.stringify(object.spec)).not.toMatch(/livenessProbe|ports|rollingUpdate/);

      const ref = (infrastructureRef: object) => Machine("m", world.ns).withSpec({ infrastructureRef });
      await applier.apply(ref({ name: "a", namespace: "elsewhere" }));
      const { object: live } = await applier.apply(ref({ name: "b" }));
      expect(live.spec).toEqual({ infrastructureRef: { name: "b", namespace: "default-namespace" } });
      expect((await applier.apply(ref({ name: "b" }), { live })).outcome).toBe("skipped");
      expect(await world.writesDuring(() => applier.apply(ref({ name: "b" })))).toEqual([]);
    },
  },
  {
    ...always,
    title: "three-way takes over another tool's annotation, and keeps no Secret value in it",
    async run(world) {
      const applier = world.applier("app", threeWay);
      const data = { a: "1", b: "2" };
      await world.create(
        ConfigMap,
        { metadata: { name: "c", annotations: { [KEY]: JSON.stringify({ data }) } }, data },
        "oam",
      );
      expect((await applier.apply(ConfigMap("c", world.ns).withData({ a: "1" }))).object.data).toEqual({ a: "1" });

      await applier.apply(Secret("s", world.ns).withStringData({ a: "hunter2", b: "x" }));
      const { object } = await applier.apply(Secret("s", world.ns).withStringData({ a: "hunter3" }));
      expect(object.data).toEqual({ a: btoa("hunter3") });
      expect(JSON.parse(object.metadata.annotations![KEY]!).data).toEqual({ a: "" });
    },
  },
  {
    ...always,
    title: "three-way loses no write in a race",
    async run(world) {
      const names = ["a", "b", "c", "d"];
      await Promise.all(
        names.map((name) => world.applier(name, threeWay).apply(Trait("t", world.ns).withSpec({ items: [{ name }] }))),
      );
      expect(new Set((await world.read(Trait, "t")).spec.items)).toEqual(new Set(names.map((name) => ({ name }))));
    },
  },
  {
    ...always,
    title: "three-way scales, and refuses what it cannot honour",
    async run(world) {
      const applier = world.applier("app", threeWay);
      const { object } = await applier.apply(world.web());
      await applier.apply(Deployment.scale("web", world.ns).withSpec({ replicas: 3 }));
      expect((await applier.apply(world.web())).object.spec?.replicas).toBe(3);
      const writes = await world.writesDuring(async () => {
        expect(await failureOf(applier.apply(world.web("web:2"), { force: false }))).toMatchObject({ path: "force" });
        expect(
          (await failureOf(applier.apply(ConfigMap("c", world.ns).withData({ a: "x".repeat(300_000) })))).message,
        ).toContain("too large");
        await expect(applier.apply(Deployment.status("web", world.ns).withStatus({ replicas: 1 }))).rejects.toThrow(
          UnsupportedServerError,
        );
        await expect(applier.release(Deployment, object, ["spec.replicas"])).rejects.toThrow(/three-way/);
        await expect(applier.migrate(Deployment, object, { from: ["app"] })).rejects.toThrow(/three-way/);
      });
      expect(writes).toEqual([]);
    },
  },
  {
    ...always,
    title: "an extracted config, which holds nothing, is refused",
    async run(world) {
      const applier = world.applier("app", { strategy: "three-way" });
      const { object: live } = await applier.apply(Secret("s", world.ns).withStringData({ a: "1" }));
      const edited = extract(Secret, live, { fieldManager: "app" }).withLabels({ a: "b" });
      expect(await failureOf(applier.apply(edited, { live }))).toMatchObject({ path: "extract" });
      expect(await world.read(Secret, "s")).toEqual(live);
    },
  },
  {
    topic: "migration",
    title: "an object of the three-way strategy is migrated",
    async run(world) {
      await world.applier("app", threeWay).apply(ConfigMap("c", world.ns).withData({ a: "1", b: "2" }));
      const { object } = await world
        .applier("app", { migrateFrom: ["app"] })
        .apply(ConfigMap("c", world.ns).withData({ a: "1" }));
      expect([object.data, object.metadata.annotations]).toEqual([{ a: "1" }, undefined]);
    },
  },
];
