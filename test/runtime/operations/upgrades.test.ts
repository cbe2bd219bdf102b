import { unstructured, type Applier, type ClusterObject } from "gen-applyconfig";
import { createOperator } from "gen-applyconfig/controller";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { describe, expect, onTestFinished, test } from "vitest";
import { constructorOf, crdOf, crds, object, Trait } from "../../scenarios/kinds.js";
import { managersOf, ownedBy, World } from "../../scenarios/world.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { waitFor } from "../../support/wait-for.js";

const string = { type: "string" };
const FINALIZER = "example.com/held";

const versionsOf = ({ metadata }: ClusterObject) =>
  (metadata.managedFields ?? []).map(({ manager, apiVersion }) => `${manager} ${apiVersion?.split("/")[1]}`).sort();

describeOnCluster("upgrades", { crds }, (cluster) => {
  describe("a CRD that goes from v1alpha1 to v1", () => {
    /** Each object has every sort of entry that the manager "app" can have, at v1alpha1. */
    async function upgrading(kind: string, names: string[]) {
      const world = await World.on(cluster());
      const properties = {
        spec: object({ a: string, b: string, c: string, d: string }),
        status: object({ phase: string }),
      };
      const crd = (...versions: string[]) => crdOf(kind, properties, { status: {} }, versions);
      await world.installCrds([crd("v1", "v1alpha1")]);
      const [V1, Old] = [constructorOf(crd("v1")), constructorOf(crd("v1alpha1"))];
      const old = world.applier("app");
      for (const name of names) {
        await world.applier("user").apply(V1(name, world.ns).withSpec({ d: "1" }));
        await old.apply(Old(name, world.ns).withSpec({ a: "1", b: "1" }));
        await old.apply(Old.status(name, world.ns).withStatus({ phase: "Ready" }));
        const live = await world.update(Old, name, { spec: { c: "1" } }, "app");
        await old.addFinalizer(await old.release(Old, live, ["spec.b"]), FINALIZER);
      }
      const dropOld = async () => {
        await old.apply(Old("probe", world.ns).withSpec({ a: "1" }));
        await world.installCrds([crd("v1")]);
        const probe = () => world.applier("other").apply(V1("probe", world.ns), { dryRun: true });
        await waitFor("the server to forget v1alpha1", () =>
          probe().then(
            () => false,
            () => true,
          ),
        );
      };
      return { world, V1, Old, dropOld, config: (name: string) => V1(name, world.ns).withSpec({ a: "1" }) };
    }
    const ALL_MOVED = ["app v1", "app v1", "app v1", "app/finalizers v1", "app/released v1", "user v1"];

    test.for([
      ["before", "Early"],
      ["after", "Late"],
    ] as const)("all our entries move with any call %s the old version goes", async ([when, kind]) => {
      const calls: Record<string, (applier: Applier, live: ClusterObject) => Promise<unknown>> = {
        plain: (applier) => applier.apply(config("plain")),
        unforced: (applier, live) => applier.apply(unstructured(config("unforced")), { live, force: false }),
        pinned: (applier, live) => applier.apply(config("pinned").withResourceVersion(live.metadata.resourceVersion)),
        once: (applier) => applier.apply(config("once"), { createOnly: true }),
        status: (applier) => applier.apply(V1.status("status", world.ns).withStatus({ phase: "Ready" })),
        finalizer: (applier, live) => applier.addFinalizer(live, FINALIZER),
        release: (applier, live) => applier.release(V1, live, ["spec.b"]),
      };
      const { world, V1, config, dropOld } = await upgrading(kind, Object.keys(calls));
      if (when === "after") await dropOld();
      for (const [name, call] of Object.entries(calls)) await call(world.applier("app"), await world.read(V1, name));
      if (when === "before") await dropOld();

      for (const name of Object.keys(calls)) {
        const { object: live } = await world.applier("user").apply(V1(name, world.ns).withSpec({ d: "2" }));
        expect([name, versionsOf(live), live.spec]).toEqual([name, ALL_MOVED, { a: "1", b: "1", c: "1", d: "2" }]);
        const restarted = world.applier("app");
        const settled = async () =>
          restarted.addFinalizer((await restarted.apply(config(name), { live })).object, FINALIZER);
        expect((await world.sentDuring(settled)).filter((request) => request.includes(world.ns))).toEqual([]);
      }
      expect(world.warnings).toEqual([]);
    });

    test("a skipped apply moves the rest, and leaves others' entries unless they block", async () => {
      const { world, V1, Old, config, dropOld } = await upgrading("Skipped", ["x", "y"]);
      for (const name of ["x", "y"]) await world.update(Old, name, { metadata: { labels: { by: "them" } } }, "them");
      const path = `${world.path(V1, "x")}?fieldManager=app`;
      const live = await world.must("PATCH", path, config("x").toJSON(), "application/apply-patch+yaml");
      const { outcome, object: moved } = await world.applier("app").apply(config("x"), { live });
      expect([outcome, versionsOf(moved)]).toEqual(["skipped", [...ALL_MOVED, "them v1alpha1"].sort()]);

      await dropOld();
      expect(versionsOf((await world.applier("app").apply(config("y"))).object)).toEqual(
        [...ALL_MOVED, "them v1"].sort(),
      );
    });

    test("a manager that writes at two versions settles", async () => {
      const { world, V1, Old, config } = await upgrading("Twofold", ["x"]);
      const applier = world.applier("app");
      const status = Old.status("x", world.ns).withStatus({ phase: "Ready" });
      const round = async () => {
        await applier.apply(config("x"), { live: await world.read(V1, "x") });
        await applier.apply(status, { live: await world.read(Old, "x") });
      };
      for (let count = 0; count < 4; count++) await round();
      expect(await world.sentDuring(round)).toEqual([]);
    });

    test("an operator moves its entries although it has nothing to write", async () => {
      const { world, V1, dropOld } = await upgrading("Operated", ["x"]);
      const operator = createOperator({
        fieldManager: "app",
        kubeConfig: cluster().kubeConfig,
        namespaces: [world.ns],
      });
      operator.control(V1, { finalizer: { name: FINALIZER, cleanUp: async () => {} }, reconcile: async () => {} });
      onTestFinished(() => operator.stop());
      await operator.start();
      await operator.idle();
      expect(versionsOf(await world.read(V1, "x"))).toEqual(ALL_MOVED);
      await operator.stop();
      await dropOld();
      expect((await world.applier("user").apply(V1("x", world.ns).withSpec({ d: "2" }))).outcome).toBe("applied");
    });
  });

  test("what an apply drops from a list that has since been keyed goes", async () => {
    const world = await World.on(cluster());
    const item = object({ name: string, note: string, mode: { ...string, default: "auto" } }, { required: ["name"] });
    const crd = (ports: object, tags: object) =>
      crdOf("Keyed", {
        spec: object({
          ports: { type: "array", items: item, ...ports },
          tags: { type: "array", items: string, ...tags },
        }),
      });
    const keyed = crd(
      { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"] },
      { "x-kubernetes-list-type": "set" },
    );
    const [Stale, Fresh] = [constructorOf(crd({}, {})), constructorOf(keyed)];
    const [full, less] = [
      { ports: [{ name: "a", note: "n", mode: "manual" }, { name: "b" }], tags: ["x", "y"] },
      { ports: [{ name: "a" }], tags: ["x"] },
    ];
    const builds = {
      fresh: (name: string) => Fresh(name, world.ns).withSpec(less),
      stale: (name: string) => Stale(name, world.ns).withSpec(less),
      unstructured: (name: string) => unstructured(Fresh(name, world.ns).withSpec(less)),
    };
    const names = Object.keys(builds).flatMap((build) => [`${build}-live`, `${build}-blind`]);
    await world.installCrds([crd({}, {})]);
    for (const name of [...names, "shared", "probe"])
      await world.applier("app").apply(Stale(name, world.ns).withSpec(full));
    await world.applier("other").apply(Stale("shared", world.ns).withSpec({ tags: full.tags }));
    await world.installCrds([keyed]);
    await waitFor("the keys", async () => {
      const { object: probe } = await world.applier("other").apply(builds.fresh("probe"), { dryRun: true });
      return ownedBy(probe, "other").some((path) => path.includes("[name="));
    });
    // A dry run goes by the published schema, which changes in its own time.
    await waitFor("the keys to be published", async () => (await world.applier("probe").verify([Fresh])).length === 0);

    const theirs = { name: "theirs", mode: "auto" };
    for (const name of names) {
      await world.applier("other").apply(Fresh(name, world.ns).withSpec({ ports: [theirs] }));
      const config = builds[name.split("-")[0] as "fresh"](name);
      const applier = world.applier("app");
      const options = name.endsWith("live") ? { live: await world.read(Fresh, name) } : {};
      const expected = { ports: [{ name: "a", mode: "auto" }, theirs], tags: ["x"] };
      for (const dryRun of [true, false]) {
        const { object: result } = await applier.apply(config, { ...options, dryRun });
        expect([name, dryRun, result.spec]).toEqual([name, dryRun, expected]);
      }
      expect(await world.writesDuring(() => applier.apply(config))).toHaveLength(1);
    }
    expect((await world.applier("app").apply(builds.fresh("shared"))).object.spec).toMatchObject({ tags: full.tags });
  });

  test("an item that never was ours stays, though nobody owns it, and costs one look", async () => {
    const world = await World.on(cluster());
    const config = Trait("t", world.ns).withSpec({ items: [{ name: "ours" }] });
    const applier = world.applier("app");
    await applier.apply(config);
    const { metadata } = await world.update(Trait, "t", { spec: { items: [{ name: "ours" }, { name: "injected" }] } });
    const managedFields = metadata.managedFields.filter(({ manager }: { manager: string }) => manager === "app");
    await world.update(Trait, "t", { metadata: { managedFields } });
    expect(await world.sentDuring(() => applier.apply(config))).toHaveLength(2);
    expect(await world.sentDuring(() => applier.apply(config))).toHaveLength(1);
    expect((await world.read(Trait, "t")).spec.items).toHaveLength(2);
  });

  test("a dropped service account goes, whoever applied it without its twin", async () => {
    const world = await World.on(cluster());
    const withAccount = (name: string) =>
      world.web("web:1", name).merge({ spec: { template: { spec: { serviceAccountName: "admin" } } } });
    const kubectl = async (name: string, ...flags: string[]) => {
      const input = JSON.stringify(withAccount(name));
      expect((await cluster().kubectl(["apply", "-f", "-", "--validate=false", ...flags], { input })).code).toBe(0);
    };
    const accountsAfter = async (name: string, options: object, withLive = false) => {
      const applier = world.applier("app", options);
      const live = withLive ? await world.read(Deployment, name) : undefined;
      const results = [];
      for (const dryRun of [true, false]) {
        const pod = (await applier.apply(world.web("web:1", name), { live, dryRun })).object.spec?.template.spec;
        results.push(pod?.serviceAccountName, pod?.serviceAccount);
      }
      return [name, ...new Set(results)];
    };
    for (const name of ["blind", "live"]) {
      await kubectl(name, "--server-side", "--field-manager=app");
      expect(await accountsAfter(name, {}, name === "live")).toEqual([name, undefined]);
    }
    await kubectl("server", "--server-side");
    expect(await accountsAfter("server", { migrateFrom: ["kubectl"] })).toEqual(["server", undefined]);
    await kubectl("client");
    expect(await accountsAfter("client", { migrateFrom: ["kubectl-client-side-apply"] })).toEqual([
      "client",
      undefined,
    ]);
    await kubectl("three");
    const lastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration";
    expect(await accountsAfter("three", { strategy: "three-way", lastAppliedAnnotation })).toEqual([
      "three",
      undefined,
    ]);

    await world.create(
      Deployment,
      withAccount("taken")
        .merge({ spec: { template: { spec: { serviceAccountName: "old" } } } })
        .toJSON(),
    );
    await kubectl("taken", "--server-side", "--field-manager=app", "--force-conflicts");
    expect(await accountsAfter("taken", {})).toEqual(["taken", undefined]);

    await kubectl("shared", "--server-side");
    await kubectl("shared", "--server-side", "--field-manager=app");
    expect(await accountsAfter("shared", {})).toEqual(["shared", "admin"]);
  });

  test("an empty serviceAccountName is not skipped while its twin keeps the account", async () => {
    const world = await World.on(cluster());
    const named = (serviceAccountName: string) =>
      world.web("web:1", "web").merge({ spec: { template: { spec: { serviceAccountName } } } });
    await world.create(Deployment, named("old").toJSON());
    const flags = ["--validate=false", "--server-side", "--field-manager=app", "--force-conflicts"];
    const input = JSON.stringify(named(""));
    expect((await cluster().kubectl(["apply", "-f", "-", ...flags], { input })).code).toBe(0);
    const live = await world.read(Deployment, "web");
    expect(live.spec.template.spec.serviceAccountName).toBe("old");

    const { object } = await world.applier("app").apply(named(""), { live });
    expect(object.spec?.template.spec?.serviceAccountName).toBeUndefined();
    expect((await world.applier("app").apply(named(""), { live: object })).outcome).toBe("skipped");
  });

  test("an apply migrates only the part that it writes, and migrate both", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app", { migrateFrom: ["old"] });
    for (const name of ["status", "main", "both"]) {
      await world.create(Trait, { metadata: { name }, spec: { others: "theirs" } }, "old");
      await world.update(Trait, name, { status: { replicas: 1 } }, "old", "status");
    }
    const status = Trait.status("status", world.ns).withStatus({ phase: "Ready" });
    const { object: live } = await applier.apply(status);
    expect([live.status, ownedBy(live, "old")]).toEqual([{ phase: "Ready" }, expect.arrayContaining(["spec.others"])]);
    expect(await world.sentDuring(() => applier.apply(status, { live }))).toEqual([]);
    const labelled = await world.applier("app").apply(Trait("status", world.ns).withLabels({ a: "b" }));
    expect(labelled.object.spec).toEqual({ others: "theirs" });

    const { object: main } = await applier.apply(Trait("main", world.ns).withSpec({ auto: true }));
    expect([main.spec, ownedBy(main, "old")]).toEqual([{ auto: true }, expect.arrayContaining(["status.replicas"])]);
    const { object: both } = await applier.migrate(Trait, await world.read(Trait, "both"), { from: ["old"] });
    expect(managersOf(both)).toEqual(["app Apply", "app Apply"]);
  });
});
