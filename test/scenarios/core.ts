import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Lease } from "gen-applyconfig/k8s/coordination.k8s.io/v1";
import { ConfigMap, LimitRange, Secret, Volume } from "gen-applyconfig/k8s/core/v1";
import { NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { Role } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect } from "vitest";
import { ApiError, ApplyConflictError, type ApplierOptions } from "../../src/index.js";
import { Trait } from "./kinds.js";
import { failureOf, ownedBy, type Scenario, type World } from "./world.js";

type Options = Partial<ApplierOptions>;

export async function traitLosesAField(world: World, options: Options = {}) {
  const applier = world.applier("app", options);
  const first = await applier.apply(Trait("t", world.ns).withSpec({ auto: false, rules: ["a", "b", "c"] }));
  await world.update(Trait, "t", { spec: { others: "abc" } });
  const second = await applier.apply(Trait("t", world.ns).withSpec({ auto: true }));
  expect(second.object.spec).toEqual({ auto: true, others: "abc" });
  expect([first.outcome, second.outcome]).toEqual(["created", "applied"]);
}

export async function twoControllers(world: World, options: Options = {}) {
  const workload = () => world.applier("workload", options).apply(world.web());
  const scaler = () => world.applier("scaler", options).apply(Deployment("web", world.ns).withSpec({ replicas: 3 }));
  await workload();
  const { generation } = (await scaler()).object.metadata;
  for (const restart of [workload, scaler, workload, workload, scaler]) {
    expect((await restart()).object).toMatchObject({ metadata: { generation }, spec: { replicas: 3 } });
  }
}

export async function namedListsMerge(world: World, options: Options = {}) {
  const withItem = (name: string) => Trait("t", world.ns).withSpec({ items: [{ name, value: name }] });
  const [one, two] = [world.applier("one", options), world.applier("two", options)];
  await one.apply(withItem("a"));
  const both = await two.apply(withItem("b"));
  expect(both.object.spec).toEqual({ items: ["a", "b"].map((name) => ({ name, value: name })) });
  const { object } = await one.apply(Trait("t", world.ns));
  expect(object.spec).toEqual({ items: [{ name: "b", value: "b" }] });
}

export const core: Scenario[] = [
  {
    topic: "unset is not zero",
    title: "unset is not zero",
    async run(world) {
      await world.applier("workload").apply(world.web());
      const zero = Deployment("web", world.ns).withSpec((spec) => spec.withReplicas(0));
      const scaled = await world.applier("scaler").apply(zero);
      expect(JSON.stringify(zero)).not.toMatch(/creationTimestamp|status|strategy/);
      expect(scaled.object.spec?.replicas).toBe(0);
      expect(ownedBy(scaled.object, "scaler")).toEqual(["spec.replicas"]);

      const volume = Volume().withName("tmp").withEmptyDir({});
      const pod = { automountServiceAccountToken: false, volumes: [volume] };
      const zeros = Deployment("web", world.ns)
        .withLabels({ empty: "" })
        .withSpec({ template: { spec: pod } });
      const { object } = await world.applier("zeros").apply(zeros);
      expect(object.metadata.labels).toEqual({ empty: "" });
      expect(object.spec?.template.spec).toMatchObject({ ...pod, volumes: [{ name: "tmp", emptyDir: {} }] });
    },
  },
  { topic: "dropped fields", title: "a trait loses a field", run: traitLosesAField },
  { topic: "sharing a Deployment", title: "two controllers share a Deployment", run: twoControllers },
  { topic: "named lists", title: "named lists merge", run: namedListsMerge },
  {
    topic: "conflicts",
    title: "a conflict names each manager and path",
    async run(world) {
      const ports = (name: string) => ({ containers: [{ name: "app", ports: [{ containerPort: 80, name }] }] });
      const labelled = (value: string) => ({ "a.b/c": value, a: "same" });
      const mine = world
        .web()
        .withLabels(labelled("1"))
        .merge({ spec: { template: { spec: ports("http") } } });
      await world.applier('the "first"').apply(mine);
      await world.update(Deployment, "web", { spec: { replicas: 4 } }, "hpa");
      const theirs = Deployment("web", world.ns)
        .withLabels(labelled("2"))
        .withSpec({ replicas: 2, template: { spec: ports("web") } });
      const applier = world.applier("second", { force: false });

      const error = await failureOf(applier.apply(theirs));
      expect(error).toBeInstanceOf(ApplyConflictError);
      expect(error).toBeInstanceOf(ApiError);
      expect(error).toMatchObject({ status: 409, reason: "Conflict", retryable: false });
      const port = 'spec.template.spec.containers[name="app"].ports[containerPort=80,protocol="TCP"].name';
      expect(new Set(error.conflicts)).toEqual(
        new Set([
          { manager: "hpa", operation: "Update", path: "spec.replicas" },
          { manager: 'the "first"', operation: "Apply", path: 'metadata.labels["a.b/c"]' },
          { manager: 'the "first"', operation: "Apply", path: port },
        ]),
      );
      expect(error.message).toContain('spec.replicas: "hpa" (Update)');
      expect(error.message).toContain(`gen-applyconfig owners deployment/web -n ${world.ns}`);

      const { object } = await applier.apply(theirs, { force: true });
      expect(ownedBy(object, "second")).toEqual(expect.arrayContaining(["spec.replicas", port]));
      expect(ownedBy(object, "hpa")).toEqual([]);
    },
  },
  {
    topic: "conflicts",
    title: "a stale version or uid is no conflict of ownership",
    async run(world) {
      const applier = world.applier("app");
      const config = ConfigMap("c", world.ns).withData({ a: "1" });
      const { object } = await applier.apply(config);
      await applier.apply(config.withData({ a: "2" }));
      const stale = await failureOf(applier.apply(config.withResourceVersion(object.metadata.resourceVersion)));
      await applier.delete(ConfigMap, "c", world.ns);
      for (const error of [stale, await failureOf(applier.apply(config.withUid(object.metadata.uid)))]) {
        expect(error).toMatchObject({ name: "ApiError", status: 409 });
      }
    },
  },
  {
    topic: "status and scale",
    title: "status and scale have their own applies",
    since: 22,
    async run(world) {
      const applier = world.applier("app");
      await applier.apply(world.web());
      await applier.apply(Deployment.status("web", world.ns).withStatus({ replicas: 2, readyReplicas: 1 }));
      const scale = await applier.apply(Deployment.scale("web", world.ns).withSpec({ replicas: 3 }));
      expect(scale.object).toMatchObject({ kind: "Scale", spec: { replicas: 3 } });
      const { object } = await applier.apply(world.web("web:2"));
      expect(object).toMatchObject({ spec: { replicas: 3 }, status: { readyReplicas: 1 } });
      const error = await failureOf(applier.apply(world.web().merge({ spec: { replicas: 1 } }), { force: false }));
      expect(error.conflicts).toEqual([
        { manager: "app", operation: "Apply", subresource: "scale", path: "spec.replicas" },
      ]);
    },
  },
  {
    topic: "values as written",
    title: "values are stored as written",
    async run(world) {
      const { ns } = world;
      const applier = world.applier("app");
      const ingress = [{ from: [{ podSelector: {} }] }];
      await applier.apply(NetworkPolicy("p", ns).withSpec({ podSelector: {}, ingress }));
      expect((await world.read(NetworkPolicy, "p")).spec.ingress).toEqual(ingress);

      await applier.apply(LimitRange("l", ns).withSpec({ limits: [{ type: "Container", default: { cpu: 0.5 } }] }));
      expect((await world.read(LimitRange, "l")).spec.limits[0].default).toEqual({ cpu: "500m" });

      await applier.apply(Role("MyRole:x", ns).withRules([{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }]));
      expect((await applier.get(Role, "MyRole:x", ns))?.metadata.name).toBe("MyRole:x");

      await applier.apply(Lease("l", ns).withSpec({ renewTime: new Date("2026-01-02T03:04:05.678Z") }));
      expect((await world.read(Lease, "l")).spec.renewTime).toBe("2026-01-02T03:04:05.678000Z");

      const big = await applier.apply(Trait("t", ns).withSpec({ big: 9007199254740993n }));
      expect(big.object.spec).toEqual({ big: 9007199254740993n });
      expect((await world.raw("GET", world.path(Trait, "t"))).text).toContain('"big":9007199254740993');

      const keys = [
        "k".repeat(1022),
        "k".repeat(3000),
        "\u0085".repeat(171),
        '"?: '.repeat(300),
        "<<",
        "__proto__",
        "",
      ];
      const tags = Object.fromEntries(keys.map((key) => [key, 'a": / \u2028 b']));
      await applier.apply(Trait("t", ns).withSpec({ tags }));
      expect(Object.entries((await world.read(Trait, "t")).spec.tags).sort()).toEqual(Object.entries(tags).sort());
    },
  },
  {
    topic: "values as written",
    title: "every Unicode scalar value survives",
    async run(world) {
      const applier = world.applier("app");
      // A ConfigMap holds 1 MiB.
      for (let start = 0; start < 0x110000; start += 0x38000) {
        let text = "";
        for (let code = start; code < Math.min(start + 0x38000, 0x110000); code++) {
          if (code < 0xd800 || code > 0xdfff) text += String.fromCodePoint(code) + (code < 0x10000 ? " " : "");
        }
        await applier.apply(ConfigMap("c", world.ns).withData({ text }));
        expect((await world.read(ConfigMap, "c")).data.text === text).toBe(true);
      }
    },
  },
  {
    topic: "values as written",
    title: "a key dropped from stringData is removed",
    async run(world) {
      const applier = world.applier("app");
      await applier.apply(Secret("s", world.ns).withStringData({ a: "ä", b: "2" }));
      const { object } = await applier.apply(Secret("s", world.ns).withStringData({ a: "ä" }));
      expect(object.data).toEqual({ a: "w6Q=" });
    },
  },
];
