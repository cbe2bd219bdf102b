import { AppsV1Api } from "@kubernetes/client-node";
import { unstructured } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Namespace, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { constructorOf, crdOf, crds, Machine, object, Trait } from "../../scenarios/kinds.js";
import { installRewritingWebhook } from "../../scenarios/webhook.js";
import { World } from "../../scenarios/world.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { waitFor } from "../../support/wait-for.js";

const string = { type: "string" };
const list = (type: string) => ({ type: "array", items: string, "x-kubernetes-list-type": type });
const map = (type: string) => ({ type: "object", additionalProperties: string, "x-kubernetes-map-type": type });

describeOnCluster("skipping", { crds }, (cluster) => {
  test("sends again what a webhook changed on creation alone", async () => {
    const world = await World.on(cluster());
    await installRewritingWebhook(world, ["CREATE"]);
    const [applier, config] = [world.applier("app"), ConfigMap("c", world.ns).withData({ image: "web" })];
    const { object: live } = await applier.apply(config);
    expect([live.data, (await applier.apply(config, { live })).object.data]).toEqual([
      { image: "mirror/web" },
      { image: "web" },
    ]);
  });

  const shapes = [
    { name: "List", before: list("set"), after: list("atomic"), ours: ["x"], theirs: ["y"] },
    { name: "Map", before: map("granular"), after: map("atomic"), ours: { x: "1" }, theirs: { y: "2" } },
  ];
  const cases = shapes.flatMap((shape) => ["Verify", "Reply", "Crd"].map((shownBy) => ({ ...shape, shownBy })));
  test.for(cases)("proves nothing by a table once $shownBy has shown that a $name became atomic", async (shape) => {
    const world = await World.on(cluster());
    const crd = (tags: object) => crdOf(`${shape.name}By${shape.shownBy}`, { spec: object({ tags }) });
    await cluster().installCrds([crd(shape.before)]);
    const Old = constructorOf(crd(shape.before));
    const config = (name: string) => Old(name, world.ns).withSpec({ tags: shape.ours });
    const applier = world.applier("app");
    await applier.apply(config("x"));
    const { object: live } = await world.applier("other").apply(Old("x", world.ns).withSpec({ tags: shape.theirs }));
    expect((await applier.apply(config("x"), { live })).outcome).toBe("skipped");

    if (shape.shownBy === "Crd") await applier.apply(unstructured(crd(shape.after)));
    else await cluster().installCrds([crd(shape.after)]);
    await waitFor(
      "the new schema",
      async () => (await world.applier("probe", { onWarning() {} }).verify([Old])).length > 0,
    );
    if (shape.shownBy === "Verify") await applier.verify([Old]);
    if (shape.shownBy === "Reply") await applier.apply(config("another"));
    expect((await applier.apply(config("x"), { live })).object.spec).toEqual({ tags: shape.ours });
    expect(world.warnings).toEqual([expect.stringMatching(/is stale.* spec\.tags/)]);
  });

  test("notices a list that was atomic and is now merged", async () => {
    const world = await World.on(cluster());
    const crd = (type: string) => crdOf("Loosened", { spec: object({ tags: list(type) }) });
    await cluster().installCrds([crd("set")]);
    await world.applier("app").apply(constructorOf(crd("atomic"))("x", world.ns).withSpec({ tags: ["x"] }));
    expect(world.warnings).toEqual([expect.stringContaining("merges spec.tags by another rule")]);
  });

  test("verify finds what has changed or gone, and nothing in what is new or the same", async () => {
    const world = await World.on(cluster());
    const atomic = (fallback: string) =>
      object({ a: { ...string, default: fallback } }, { "x-kubernetes-map-type": "atomic" });
    const items = (properties: object) => ({ type: "array", items: object(properties) });
    const before = {
      gone: string,
      size: string,
      tags: list("set"),
      ref: atomic("1"),
      free: { ...string, default: "1" },
      items: items({ a: string }),
    };
    const after = {
      size: { type: "integer" },
      tags: list("atomic"),
      ref: atomic("2"),
      free: { ...string, default: "2" },
      items: items({ b: string }),
      added: string,
    };
    const old = crdOf("Drifted", { spec: object(before) }, undefined, ["v1", "v0"]);
    await cluster().installCrds([crdOf("Drifted", { spec: object(after) }, { status: {} })]);
    const applier = world.applier("app");
    expect(await applier.verify([Trait, Machine, Deployment, Service, Secret])).toEqual([]);
    const differences = await applier.verify([constructorOf(old), constructorOf(old, 1)]);
    expect(differences.map(({ kind, path, message }) => `${kind} ${path}: ${message}`)).toEqual([
      "Drifted : It has a status subresource in the cluster.",
      "Drifted spec.gone: The cluster has no such field.",
      "Drifted spec.items[*].a: The cluster has no such field.",
      'Drifted spec.ref.a: Its default is "1" in the generated code, but "2" in the cluster.',
      "Drifted spec.size: It is a string in the generated code, but an integer in the cluster.",
      "Drifted spec.tags: It is merged as a set in the generated code, but as a whole in the cluster.",
      "Drifted : The cluster does not serve it in scenarios.example.com/v0.",
    ]);
    expect(world.warnings).toHaveLength(1);
  });

  test("sends after our own status apply has changed an annotation", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const config = world.web().withAnnotations({ note: "main" });
    const { object: live } = await applier.apply(config);
    await applier.apply(Deployment.status("web", world.ns).withAnnotations({ note: "status" }));
    expect((await world.read(Deployment, "web")).metadata.annotations).toEqual({ note: "status" });
    await applier.apply(config, { live });
    expect((await world.read(Deployment, "web")).metadata.annotations).toEqual({ note: "main" });
  });

  test("matches list items that have no kind by uid, or says that it cannot", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const configs = [ConfigMap("x", world.ns).withLabels({ a: "1" }), Secret("x", world.ns).withLabels({ a: "1" })];
    await applier.applyAll(configs);
    const { items: live } = await world.must("GET", world.path(ConfigMap));
    const outcomes = async (sender: typeof applier) =>
      (await sender.applyAll(configs, { live })).results.map(({ outcome }) => outcome);
    expect([await outcomes(applier), world.warnings]).toEqual([["skipped", "applied"], []]);
    expect([await outcomes(world.applier("app")), world.warnings]).toEqual([
      ["applied", "applied"],
      [expect.stringContaining("no apiVersion and kind")],
    ]);
  });

  test("remembers a reply whatever the order of the live object's keys", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const tolerations = [{ key: "a", operator: "Equal", value: "b", effect: "NoSchedule" }] as const;
    // The server rounds this up, so the schema proves nothing.
    const containers = [{ name: "app", resources: { limits: { cpu: "100u" } } }];
    const config = world.web().merge({ spec: { template: { spec: { containers, tolerations } } } });
    await applier.apply(config);
    await applier.apply(config);
    const live = await cluster()
      .kubeConfig.makeApiClient(AppsV1Api)
      .readNamespacedDeployment({ name: "web", namespace: world.ns });
    expect((await applier.apply(config, { live })).outcome).toBe("skipped");
  });

  test("skips a config that claims nothing, unless it may have something to remove", async () => {
    const world = await World.on(cluster());
    const bare = Namespace(world.ns);
    const outcome = async (live: object) => (await world.applier("app").apply(bare, { live })).outcome;
    expect(await outcome(await world.read(Namespace, world.ns))).toBe("skipped");
    for (const hideOwners of [false, true]) {
      const { object } = await world.applier("app").apply(bare.withLabels({ a: "1" }));
      const stripped = { ...object, metadata: { ...object.metadata, managedFields: undefined } };
      expect(await outcome(hideOwners ? stripped : object)).toBe("applied");
    }
  });

  test("skips an image pull secret with no name, and an unstructured config in a new process", async () => {
    const world = await World.on(cluster());
    const nameless = world.web().merge({ spec: { template: { spec: { imagePullSecrets: [{ name: "" }] } } } });
    for (const config of [
      nameless,
      unstructured(world.web("web:1", "plain")),
      unstructured(Trait("t", world.ns).withSpec({ items: [{ name: "a" }] })),
    ]) {
      const applier = world.applier("app");
      const live = (await applier.apply(config)).object;
      for (const sender of [applier, applier, world.applier("app")])
        expect((await sender.apply(config, { live })).outcome).toBe("skipped");
    }
  });
});
