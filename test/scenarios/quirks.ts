import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { expect } from "vitest";
import { extract, unstructured, type Applicable, type ClusterObject } from "../../src/index.js";
import { waitFor } from "../support/wait-for.js";
import { constructorOf, crdOf, object as objectOf, Trait } from "./kinds.js";
import { failureOf, managersOf, ownedBy, type Scenario } from "./world.js";

export const quirks: Scenario[] = [
  {
    topic: "server quirks",
    title: "a uid keeps a status or a Scale from a namesake",
    since: 22,
    async run(world) {
      const { ns } = world;
      const cases = [
        [Trait, Trait("web", ns), Trait.status("web", ns).withStatus({ replicas: 2 })],
        [Trait, Trait("web", ns), Trait.scale("web", ns).withSpec({ replicas: 2 })],
        [Deployment, world.web(), Deployment.status("web", ns).withStatus({ replicas: 2 })],
        [Deployment, world.web(), Deployment.scale("web", ns).withSpec({ replicas: 2 })],
      ] as const;
      for (const [kind, config, part] of cases) {
        const applier = world.applier("app");
        const create = async () => (await applier.apply<ClusterObject>(config)).object;
        const live = await create();
        const guarded: Applicable<unknown> = part.withUid(live.metadata.uid);
        expect(await world.sentDuring(() => applier.apply(guarded, { live }))).toHaveLength(1);
        // By now the copy is out of date, which alone is no reason to fail.
        for (const options of [{ live }, {}]) await world.applier("other").apply(guarded, options);

        await world.remove(kind, "web");
        expect(await failureOf(applier.apply(guarded))).toMatchObject({ status: 404 });
        const namesake = await create();
        const versionless = { ...live, metadata: { ...live.metadata, resourceVersion: undefined } };
        for (const copy of [live, namesake, versionless, undefined]) {
          const error = await failureOf(world.applier("late").apply(guarded, { live: copy }));
          expect(error).toMatchObject({ name: "ApiError", status: 409 });
        }
        expect(await world.read(kind, "web")).toEqual(namesake);
        await world.remove(kind, "web");
      }
    },
  },
  {
    topic: "server quirks",
    title: "an object can be emptied",
    async run(world) {
      const applier = world.applier("app", { force: false });
      const trait = (spec: object) => Trait("t", world.ns).withSpec(spec);
      for (const field of ["g", "maybe", "free", "defaulted"]) {
        for (const wrap of [trait, (spec: object) => unstructured(trait(spec))]) {
          const { object: full } = await applier.apply(trait({ [field]: { a: 2 }, auto: false }));
          const emptied = wrap({ [field]: {}, auto: true });
          if (field === "g") {
            expect((await applier.apply(emptied, { dryRun: true })).object.spec).toEqual({ g: {}, auto: true });
            expect(await world.read(Trait, "t")).toEqual(full);
          }
          const { object } = await applier.apply(emptied.withResourceVersion(full.metadata.resourceVersion));
          expect(object.spec).toEqual({ [field]: field === "defaulted" ? { a: 1 } : {}, auto: true });
          expect(managersOf(object)).toEqual(["app Apply"]);
        }
      }
    },
  },
  {
    topic: "server quirks",
    title: "a field can be dropped from a container that another manager owns",
    async run(world) {
      await world.create(Trait, { metadata: { name: "t" }, spec: { g: {}, items: [] } });
      const applier = world.applier("app");
      await applier.apply(Trait("t", world.ns).withSpec({ g: { a: 1 }, items: [{ name: "a" }] }));
      const { object } = await applier.apply(Trait("t", world.ns));
      // 1.21 gives the owner of an empty container a share in whatever is put into it.
      if (world.minor === 21) expect(ownedBy(object, "someone")).toContain("spec.g.a");
      else expect(object.spec).toEqual({ g: {}, items: [] });
    },
  },
  {
    topic: "server quirks",
    title: "a status can be emptied",
    since: 22,
    async run(world) {
      const applier = world.applier("app");
      await applier.apply(Trait("t", world.ns).withSpec({ auto: true }));
      await applier.apply(Trait.status("t", world.ns).withStatus({ phase: "Ready" }));
      const { object } = await applier.apply(Trait.status("t", world.ns).withStatus({}));
      expect([object.status, managersOf(object)]).toEqual([{}, ["app Apply", "app Apply"]]);
    },
  },
  {
    topic: "server quirks",
    title: "a custom resource can be scaled",
    since: 22,
    async run(world) {
      await world.applier("app").apply(Trait("t", world.ns).withSpec({ replicas: 1 }));
      const scaler = world.applier("scaler");
      const scale = (replicas: number) => Trait.scale("t", world.ns).withSpec({ replicas });
      const error = await failureOf(scaler.apply(scale(3), { force: false }));
      expect(error.conflicts).toMatchObject([{ manager: "app", path: "spec.replicas" }]);
      expect((await scaler.apply(scale(3))).object.spec).toEqual({ replicas: 3 });
      await scaler.apply(scale(0), { force: false });
      expect((await world.read(Trait, "t")).spec).toEqual({ replicas: 0 });
    },
  },
  {
    topic: "server quirks",
    title: "a custom resource that has no replica count can be scaled without force",
    since: 22,
    async run(world) {
      await world.applier("app").apply(Trait("t", world.ns).withSpec({ auto: true }));
      const scaler = world.applier("scaler", { force: false });
      const scale = Trait.scale("t", world.ns).withSpec({ replicas: 3 });
      expect((await scaler.diff(scale)).changes).toContainEqual({ type: "add", path: "spec.replicas", after: 3 });
      await scaler.apply(scale);
      expect((await world.read(Trait, "t")).spec).toEqual({ auto: true, replicas: 3 });
    },
  },
  {
    topic: "server quirks",
    title: "a defaulted strategy can become Recreate, and go back",
    realOnly: true,
    async run(world) {
      const applier = world.applier("app", { force: false });
      const strategy = (type: "Recreate" | "RollingUpdate") =>
        world.web("web:2").merge({ spec: { strategy: { type } } });
      const { object: first } = await applier.apply(world.web());
      const invalid = await failureOf(applier.apply(strategy("Recreate").merge({ spec: { replicas: -1 } })));
      expect([invalid.status, await world.read(Deployment, "web")]).toEqual([422, first]);

      const { object } = await applier.apply(strategy("Recreate"));
      expect([object.spec?.strategy, object.metadata.generation]).toEqual([{ type: "Recreate" }, 2]);
      expect(managersOf(object)).toEqual(["app Apply"]);
      expect((await applier.apply(strategy("RollingUpdate"))).object.spec?.strategy).toEqual(first.spec?.strategy);
    },
  },
  {
    topic: "server quirks",
    title: "our entries at a removed version are repaired, and others' are explained",
    realOnly: true,
    async run(world) {
      const crd = (...versions: string[]) =>
        crdOf("Aging", { spec: objectOf({ a: { type: "string" }, b: { type: "string" } }) }, undefined, versions);
      const [Current, Old] = [constructorOf(crd("v1")), constructorOf(crd("v1beta1"))];
      await world.installCrds([crd("v1", "v1beta1")]);
      const applier = world.applier("app");
      await applier.apply(Old("x", world.ns).withSpec({ a: "1", b: "2" }));
      await world.applier("other").apply(Old("y", world.ns).withSpec({ a: "1" }));
      const live = await world.read(Current, "x");
      expect(() => extract(Current, live, { fieldManager: "app" })).toThrow(
        /last applied at scenarios.example.com\/v1beta1/,
      );

      await world.installCrds([crd("v1")]);
      await waitFor(
        "the version to go",
        async () => (await world.raw("GET", `/apis/${Old.apiVersion}`)).status === 404,
      );
      const config = Current("y", world.ns).withSpec({ a: "1" });
      await waitFor("the server to forget it", () =>
        applier.apply(config, { dryRun: true }).then(
          () => false,
          () => true,
        ),
      );
      expect((await failureOf(applier.apply(config))).message).toMatch(/no longer has.*migrate/);
      expect((await applier.migrate(Current, await world.read(Current, "y"), { from: [] })).migrated).toBe(true);
      expect((await applier.apply(config)).object.spec).toEqual({ a: "1" });

      const ours = Current("x", world.ns).withSpec({ a: "1" });
      expect((await applier.diff(ours)).changes).toContainEqual({ type: "remove", path: "spec.b", before: "2" });
      expect((await applier.apply(ours)).object.spec).toEqual({ a: "1" });
    },
  },
];
