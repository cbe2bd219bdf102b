import { ConfigMap, Namespace, Secret } from "gen-applyconfig/k8s/core/v1";
import { ClusterRole, Role } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect } from "vitest";
import { controllerRef, unstructured, type ApplierOptions } from "../../src/index.js";
import { crdOf, GROUP, object, Trait } from "./kinds.js";
import { failureOf, type Scenario, type World, resultOf } from "./world.js";

const ANNOTATION = "applyset.kubernetes.io";

export async function pruning(world: World, options: Partial<ApplierOptions> = {}) {
  const { ns } = world;
  const applier = world.applier("app", options);
  const prune = { applySet: "web", namespace: ns };
  const [kept, role, global] = [ConfigMap("kept", ns).withData({ a: "1" }), Role("leaves", ns), ClusterRole(ns)];
  await world.create(Role, { metadata: { name: "outsider" } });
  await applier.applyAll([Role("neighbour", ns)], { prune: { ...prune, applySet: "other" } });

  const first = await applier.applyAll([kept, role, global], { prune });
  expect([first.results.map((result) => result.outcome), first.errors]).toEqual([
    ["created", "created", "created"],
    [],
  ]);
  expect(
    await world.writesDuring(() => world.applier("app", options).applyAll([kept, role, global], { prune })),
  ).toEqual([]);

  const failed = await resultOf(applier.applyAll([kept, ConfigMap("nowhere", "absent-namespace")], { prune }));
  expect(failed).toMatchObject({
    pruned: [],
    errors: [{ status: 404 }],
    results: [{ object: {} }, { outcome: "failed" }],
  });

  const leaving = [
    { kind: "ClusterRole", name: ns },
    { kind: "Role", name: "leaves", namespace: ns },
  ];
  expect((await applier.applyAll([kept], { prune, dryRun: true })).pruned).toMatchObject(leaving);
  expect(await world.read(Role, "leaves")).toBeDefined();
  expect((await applier.applyAll([kept], { prune })).pruned).toMatchObject(leaving);
  const roles = (await world.must("GET", world.path(Role))).items;
  expect(roles.map((item: typeof roles) => item.metadata.name)).toEqual(["neighbour", "outsider"]);
  expect((await world.read(Secret, "web")).metadata.annotations).toEqual({
    [`${ANNOTATION}/tooling`]: "gen-applyconfig/v1",
    [`${ANNOTATION}/contains-group-kinds`]: "ConfigMap",
    [`${ANNOTATION}/additional-namespaces`]: "",
  });

  expect(await failureOf(applier.applyAll([], { prune }))).toMatchObject({ path: "prune.allowEmpty" });
  expect((await applier.applyAll([], { prune: { ...prune, allowEmpty: true } })).pruned).toMatchObject([
    { name: "kept" },
  ]);
}

export const sets: Scenario[] = [
  { topic: "pruning", title: "only what has left the set is pruned", run: pruning },
  {
    topic: "pruning",
    title: "namespaces and CRDs go first",
    async run(world) {
      const applier = world.applier("app");
      const namespace = `${world.ns}-new`;
      const gadget = unstructured({ apiVersion: `${GROUP}/v1`, kind: "Gadget", metadata: { name: "g", namespace } });
      const configs = [
        gadget,
        ConfigMap("c", namespace),
        unstructured(crdOf("Gadget", { spec: object({}) })),
        Namespace(namespace),
      ];
      const prune = { applySet: "all", namespace };
      const dry = await resultOf(
        applier.applyAll([...configs, ConfigMap("c", "absent-namespace")], { prune, dryRun: true }),
      );
      expect(dry.results.map(({ outcome, unchecked }) => [outcome, unchecked])).toEqual([
        ["created", true],
        ["created", true],
        ["created", undefined],
        ["created", undefined],
        ["failed", undefined],
      ]);
      expect(await world.read(Namespace, namespace)).toBeUndefined();

      const { results, errors } = await applier.applyAll(configs, { prune });
      expect(errors).toEqual([]);
      expect(results.map((result) => result.object?.kind)).toEqual([
        "Gadget",
        "ConfigMap",
        "CustomResourceDefinition",
        "Namespace",
      ]);
      // Deleting these two would take the remaining member with them.
      expect((await applier.applyAll([gadget], { prune })).pruned).toMatchObject([{ kind: "ConfigMap" }]);
    },
  },
  {
    topic: "pruning",
    title: "a child to which a controller copied the set's label is not pruned",
    async run(world) {
      const { ns } = world;
      const applier = world.applier("app");
      const prune = { applySet: "web", namespace: ns };
      const trait = Trait("t", ns);
      const owner = (await applier.applyAll([trait], { prune })).get(Trait, "t")!;
      const ownerReferences = [controllerRef(owner)];
      await applier.applyAll([trait, ConfigMap("ours", ns).withOwnerReferences(...ownerReferences)], { prune });
      await world.create(ConfigMap, { metadata: { name: "theirs", labels: owner.metadata.labels, ownerReferences } });
      expect((await applier.applyAll([trait], { prune })).pruned).toMatchObject([{ name: "ours" }]);
      expect(await world.read(ConfigMap, "theirs")).toBeDefined();
    },
  },
  {
    topic: "pruning",
    title: "the very same object twice is applied once",
    async run(world) {
      const config = ConfigMap("c", world.ns).withData({ a: "1" });
      const prune = { applySet: "web", namespace: world.ns };
      const { results } = await world.applier("app").applyAll([config, unstructured(config)], { prune });
      expect(results).toMatchObject([{ outcome: "created", object: { data: { a: "1" } } }]);
    },
  },
  {
    topic: "pruning",
    title: "a doubtful set is refused before any write",
    async run(world) {
      const { ns } = world;
      const applier = world.applier("app");
      const config = ConfigMap("c", ns);
      await applier.apply(Secret("password", ns).withStringData({ a: "1" }));
      await applier.apply(Secret("theirs", ns).withAnnotations({ [`${ANNOTATION}/tooling`]: "kubectl/v1.34.3" }));
      const messageOf = async (...call: Parameters<typeof applier.applyAll>) =>
        (await failureOf(applier.applyAll(...call))).message;
      const writes = await world.writesDuring(async () => {
        expect(await messageOf([config, unstructured(config).withLabels({ a: "b" })])).toContain(
          `two configs for ConfigMap ${ns}/c`,
        );
        expect(await messageOf([config], { prune: { applySet: "theirs", namespace: ns } })).toContain(
          "belongs to kubectl",
        );
        expect(await messageOf([config], { prune: { applySet: "password", namespace: ns } })).toContain(
          "is not this set's parent",
        );
        expect(await messageOf([Secret("set", ns)], { prune: { applySet: "set", namespace: ns } })).toContain(
          "is in the set",
        );
        expect(await messageOf([config], { concurrency: 0 })).toContain("concurrency");
      });
      expect(writes).toEqual([]);
    },
  },
  {
    topic: "pruning",
    title: "a status is applied after its object",
    since: 22,
    async run(world) {
      const configs = [Trait.status("t", world.ns).withStatus({ phase: "Ready" }), Trait("t", world.ns)];
      const dry = await resultOf(world.applier("app").applyAll(configs, { dryRun: true }));
      if (dry.errors[0]) throw dry.errors[0];
      expect(dry.results[0]).toMatchObject({ outcome: "applied", unchecked: true });
      const { results, errors } = await resultOf(world.applier("app").applyAll(configs));
      if (errors[0]) throw errors[0];
      expect(results[0]?.object?.status).toEqual({ phase: "Ready" });
    },
  },
];
