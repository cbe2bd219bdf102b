import { setTimeout as sleep } from "node:timers/promises";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { expect } from "vitest";
import { extract, setCondition, unstructured, type Applicable, type Applier } from "../../src/index.js";
import { constructorOf, crdOf, Machine, object as objectOf, Trait } from "./kinds.js";
import { installRewritingWebhook } from "./webhook.js";
import { failureOf, ownedBy, type Scenario } from "./world.js";

/** A server stamps an entry's time in whole seconds, so only a later repeat shows a write. */
const nextSecond = () => sleep(1100);

async function outcomeOf(applier: Applier, config: Applicable<unknown>, live: object) {
  return (await applier.apply(config, { live })).outcome;
}

export const needlessWrites: Scenario[] = [
  {
    topic: "no endless reconcile",
    title: "defaults inside an atomic value cause no endless reconcile",
    realOnly: true,
    async run(world) {
      const machine = (name: string) => Machine(name, world.ns).withSpec({ infrastructureRef: { name: "vm" } });
      const emptyLabels = (name: string) => ({
        ...{ apiVersion: Machine.apiVersion, kind: Machine.kind },
        ...{ metadata: { name, namespace: world.ns, labels: {} }, spec: { size: "s" } },
      });
      const ours = async (config: Applicable, fillAtomicDefaults = true) =>
        (await world.applier("app", { fillAtomicDefaults }).apply(config)).object.metadata.resourceVersion;
      const plain = async (config: object, name: string) => {
        const path = `${world.path(Machine, name)}?fieldManager=app`;
        return (await world.must("PATCH", path, config, "application/apply-patch+yaml")).metadata.resourceVersion;
      };
      const round = async () => ({
        ours: [await ours(machine("ours")), await ours(Machine.from(emptyLabels("ours-labels")))],
        plain: await plain(machine("plain"), "plain"),
        plainLabels: await plain(emptyLabels("plain-labels"), "plain-labels"),
        unfilled: await ours(machine("unfilled"), false),
      });
      const first = await round();
      await nextSecond();
      const second = await round();

      expect(second.ours).toEqual(first.ours);
      expect(machine("ours").toJSON().spec).toEqual({ infrastructureRef: { name: "vm" } });
      expect(second.plainLabels).not.toBe(first.plainLabels);
      if (world.minor > 29) return;
      expect(second.plain).not.toBe(first.plain);
      expect(second.unfilled).not.toBe(first.unfilled);
    },
  },
  {
    topic: "no endless reconcile",
    title: "two managers that send the same body do not conflict",
    async run(world) {
      const cpu = {
        spec: { template: { spec: { containers: [{ name: "app", resources: { limits: { cpu: "1000m" } } }] } } },
      };
      for (const config of [
        Machine("m", world.ns).withSpec({ infrastructureRef: { name: "vm" } }),
        world.web().merge(cpu),
      ]) {
        await world.applier("one").apply(config);
        expect((await world.applier("two", { force: false }).apply(config)).outcome).toBe("applied");
      }
    },
  },
  {
    topic: "rewriting webhooks",
    title: "a field that a webhook rewrites is applied once",
    realOnly: true,
    async run(world) {
      await installRewritingWebhook(world);
      const config = ConfigMap("c", world.ns).withData({ image: "web" });
      const applier = world.applier("app");
      expect((await applier.apply(config)).object.data).toEqual({ image: "mirror/web" });
      // Only an update shows that the webhook does not act on creation alone.
      expect(await outcomeOf(applier, config, await world.read(ConfigMap, "c"))).toBe("applied");
      const live = await world.update(ConfigMap, "c", { data: { theirs: "x" } });
      expect(await world.sentDuring(() => applier.apply(config, { live }))).toEqual([]);

      const restarted = world.applier("app");
      const { object, outcome } = await restarted.apply(config, { live });
      expect([outcome, await outcomeOf(restarted, config, object)]).toEqual(["applied", "skipped"]);
    },
  },
  {
    topic: "skipping",
    title: "an unchanged intent sends nothing",
    async run(world) {
      const applier = world.applier("app");
      const service = Service("web", world.ns).withSpec({ ports: [{ port: 80 }] });
      const cases = [
        [Deployment, world.web(), { replicas: 1 }],
        [Service, service, { loadBalancer: {} }],
        [Trait, Trait("web", world.ns).withSpec({ auto: false, items: [{ name: "a" }] }), { phase: "Ready" }],
      ] as const;
      for (const [kind, config, status] of cases) {
        await applier.apply(config);
        await world.update(kind, "web", { status }, "controller", "status");
        const live = await world.update(kind, "web", { metadata: { labels: { theirs: "x" } } });
        for (const sender of [applier, world.applier("app")]) {
          const act = async () =>
            expect(await sender.apply(config, { live })).toEqual({ object: live, outcome: "skipped" });
          expect(await world.sentDuring(act)).toEqual([]);
        }
      }
      expect(applier.stats()).toEqual({ sent: 3, skipped: 3, remembered: 3 });
    },
  },
  {
    topic: "skipping",
    title: "any change that matters is sent",
    async run(world) {
      const items = [{ name: "a" }, { name: "b" }];
      const config = Trait("t", world.ns).withSpec({ auto: true, items });
      const recreate = async () => {
        await world.remove(Trait, "t");
        return world.create(Trait, config.toJSON());
      };
      const reorder = () => world.update(Trait, "t", { spec: { items: items.toReversed() } });
      const disturbances = [
        () => world.update(Trait, "t", { spec: { auto: false } }),
        () => world.update(Trait, "t", { spec: { auto: null } }),
        reorder,
        () => world.update(Trait, "t", { metadata: { managedFields: [{}] } }),
        recreate,
      ];
      const veteran = world.applier("app");
      for (const disturb of disturbances) {
        for (const applier of [veteran, world.applier("app")]) {
          await veteran.apply(config);
          const { object, outcome } = await applier.apply(config, { live: await disturb() });
          // 1.21 keeps the stored order of a keyed list.
          const expected = { auto: true, items: world.minor > 21 ? items : expect.arrayContaining(items) };
          if (world.minor > 21 || disturb !== reorder) expect(outcome).toBe("applied");
          expect(object.spec).toEqual(expected);
        }
      }
    },
  },
  {
    topic: "skipping",
    title: "a dropped field is sent, even one that was never stored",
    async run(world) {
      const paused = world.web().merge({ spec: { paused: false } });
      const veteran = world.applier("app");
      for (const applier of [veteran, world.applier("app")]) {
        const { object: before } = await veteran.apply(world.web().merge({ spec: { paused: true } }));
        const { object: live } = await veteran.apply(paused, { live: before });
        expect(ownedBy(live, "app")).toContain("spec.paused");
        expect(await outcomeOf(veteran, paused, live)).toBe("skipped");
        expect(ownedBy((await applier.apply(world.web(), { live })).object, "app")).not.toContain("spec.paused");
      }
    },
  },
  {
    topic: "skipping",
    title: "a copy from before our own write proves nothing",
    async run(world) {
      const applier = world.applier("app");
      const config = (a: string) => ConfigMap("c", world.ns).withData({ a });
      const writes = [
        () => applier.apply(config("2")),
        () => applier.apply(config("2"), { fieldManager: "colleague" }),
        () => applier.delete(ConfigMap, "c", world.ns),
        () => applier.apply(unstructured(config("2"))),
      ];
      for (const write of writes) {
        const { object: lagging } = await applier.apply(config("1"));
        await write();
        await applier.apply(config("1"), { live: lagging });
        expect((await world.read(ConfigMap, "c")).data).toEqual({ a: "1" });
      }
    },
  },
  {
    topic: "extract, edit, apply",
    title: "applying what was extracted changes nothing",
    async run(world) {
      const applier = world.applier("app");
      const container = { name: "app", ports: [{ containerPort: 80 }], env: [{ name: "EMPTY", value: "" }] };
      const pod = { containers: [container], volumes: [{ name: "tmp", emptyDir: {} }], securityContext: {} };
      await applier.apply(world.web().merge({ spec: { paused: false, template: { spec: pod } } }));
      const theirs = { containers: [{ name: "proxy", image: "proxy" }], securityContext: { runAsUser: 7 } };
      const { object: live } = await world
        .applier("mesh")
        .apply(Deployment("web", world.ns).withSpec({ template: { spec: theirs } }));

      const config = extract(Deployment, live, { fieldManager: "app" });
      const { uid, resourceVersion } = live.metadata;
      expect(config.toJSON().metadata).toEqual({ name: "web", namespace: world.ns, uid, resourceVersion });
      expect(config.toJSON().spec?.template?.spec).toMatchObject({
        volumes: pod.volumes,
        containers: [{ ports: container.ports }],
      });
      expect(JSON.stringify(config)).not.toMatch(/proxy|runAsUser|TCP|strategy/);
      const { object } = await applier.apply(config);
      expect([object.spec, ownedBy(object, "app")]).toEqual([live.spec, ownedBy(live, "app")]);

      const edited = extract(Deployment, object, { fieldManager: "app" }).withLabels({ edited: "yes" });
      expect((await applier.apply(edited)).object.metadata.labels).toEqual({ edited: "yes" });
      expect(await failureOf(applier.apply(config))).toMatchObject({ status: 409 });
      await applier.delete(Deployment, "web", world.ns);
      expect(await failureOf(applier.apply(edited))).toMatchObject({ status: 409 });
      expect(await world.read(Deployment, "web")).toBeUndefined();
    },
  },
  {
    topic: "extract, edit, apply",
    title: "extract keeps fields that the schema does not know",
    async run(world) {
      const applier = world.applier("app");
      const spec = { auto: true, rules: ["x"], items: [{ name: "a", value: "1" }], g: {}, free: { deep: { a: 1 } } };
      await applier.apply(Trait("t", world.ns).withSpec(spec));
      const { object: live } = await world
        .applier("other")
        .apply(Trait("t", world.ns).withSpec({ items: [{ name: "b" }], g: { b: 1 } }));
      const OldTrait = constructorOf(crdOf("Trait", { spec: objectOf({ auto: { type: "boolean" } }) }));

      const config = extract(OldTrait, live, { fieldManager: "app" });
      expect(config.toJSON().spec).toEqual(spec);
      const { object } = await applier.apply(config.withSpec((current) => current.merge({ auto: false })));
      expect(object.spec).toEqual({ ...(live.spec as object), auto: false });
    },
  },
  {
    topic: "extract, edit, apply",
    title: "what was extracted from a copy without managedFields removes nothing",
    async run(world) {
      const applier = world.applier("app");
      const { object } = await applier.apply(ConfigMap("c", world.ns).withData({ a: "1" }));
      const stripped = { ...object, metadata: { ...object.metadata, managedFields: undefined } };
      const error = await failureOf(
        applier.apply(extract(ConfigMap, stripped, { fieldManager: "app" }).withData({ b: "2" })),
      );
      expect(error).toMatchObject({ name: "InvalidConfigError", path: "metadata.managedFields" });

      const { object: bare } = await applier.apply(ConfigMap("bare", world.ns));
      const filled = await applier.apply(extract(ConfigMap, bare, { fieldManager: "app" }).withData({ b: "2" }));
      expect(filled.object.data).toEqual({ b: "2" });
    },
  },
  {
    topic: "conditions",
    title: "an unchanged condition writes nothing, and others stay",
    since: 22,
    async run(world) {
      // A Trait's conditions merge by type; a Machine's are one atomic list.
      for (const kind of [Trait, Machine]) {
        const applier = world.applier("app");
        const report = async (sender: Applier, type: string, status: boolean) => {
          const live = await world.read(kind, "x");
          const result = await sender.apply(
            setCondition(kind.status("x", world.ns), live, { type, status, reason: "Checked" }),
            { live },
          );
          return { ...result, conditions: (await world.read(kind, "x")).status.conditions };
        };
        await applier.apply(kind("x", world.ns));
        await report(world.applier("other"), "Billed", true);
        const first = await report(applier, "Ready", true);
        expect(first.conditions).toMatchObject([
          { type: "Billed" },
          { type: "Ready", status: "True", observedGeneration: 1 },
        ]);
        await nextSecond();
        expect(await report(world.applier("app"), "Ready", true)).toMatchObject({
          outcome: "skipped",
          conditions: first.conditions,
        });

        const { conditions, object } = await report(applier, "Ready", false);
        expect(conditions).toMatchObject([first.conditions[0], { status: "False" }]);
        expect(conditions[1].lastTransitionTime > first.conditions[1].lastTransitionTime).toBe(true);
        const extracted = extract(kind, object, { fieldManager: "app", subresource: "status" });
        expect(extracted.toJSON().status).toEqual({ conditions: kind === Trait ? [conditions[1]] : conditions });
        expect(await outcomeOf(applier, extracted, object)).toBe("skipped");
      }
    },
  },
];
