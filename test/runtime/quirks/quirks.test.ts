import { controllerRef, extract, plan, readiness, unstructured } from "gen-applyconfig";
import { ValidatingWebhookConfiguration } from "gen-applyconfig/k8s/admissionregistration.k8s.io/v1";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Namespace } from "gen-applyconfig/k8s/core/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect, test } from "vitest";
import { failureOf, World } from "../../scenarios/world.js";
import { describeOnCluster } from "../../support/describe-cluster.js";

describeOnCluster("objects that managers share", {}, (cluster) => {
  const withPod = (world: World, spec: object) => world.web().merge({ spec: { template: { spec } } });
  const podOf = (object: Deployment) => object.spec!.template.spec!;

  test("a dropped serviceAccountName goes, unless another manager owns its twin", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const named = withPod(world, { serviceAccountName: "admin" });
    const { object: live } = await applier.apply(named);
    const removed = plan(world.web(), live, { fieldManager: "app" }).changes.map(({ path }) => path.split(".").at(-1));
    expect(removed).toEqual(["serviceAccount", "serviceAccountName"]);
    expect(extract(Deployment, live, { fieldManager: "app" }).toJSON().spec).toEqual(named.toJSON().spec);
    expect(podOf((await applier.apply(world.web())).object)).not.toHaveProperty("serviceAccountName");

    await applier.apply(unstructured(named));
    await world
      .applier("other")
      .apply(Deployment("web", world.ns).withSpec({ template: { spec: { serviceAccount: "admin" } } }));
    expect(podOf((await applier.apply(world.web())).object).serviceAccountName).toBe("admin");
  });

  test.for([true, false])(
    "two managers that apply blank values settle, and a blank still meets a value (force: %s)",
    async (force) => {
      const world = await World.on(cluster());
      const config = (value: string) =>
        withPod(world, {
          volumes: [{ name: "v", emptyDir: {} }],
          containers: [
            {
              name: "app",
              env: [{ name: "A", value }],
              volumeMounts: [{ name: "v", mountPath: "/v", readOnly: false, subPath: "" }],
            },
          ],
        });
      const apply = async (manager: string, value = "") =>
        (await world.applier(manager, { force }).apply(config(value))).object;
      await apply("one");
      const settled = await apply("two");
      expect([await apply("one"), await apply("two")]).toEqual([settled, settled]);
      expect((await world.applier("one").apply(config(""), { live: settled })).outcome).toBe("skipped");

      const filled = await apply("two", "x");
      expect(plan(config(""), filled, { fieldManager: "one" }).noop).toBe(false);
      if (force) expect(podOf(await apply("one")).containers[0]?.env).toEqual([{ name: "A" }]);
      else expect(await failureOf(apply("one"))).toMatchObject({ conflicts: [{ manager: "two" }] });
      expect(podOf(await apply("two")).containers[0]?.env).toEqual([{ name: "A" }]);
    },
  );

  test.for([
    ["typed", Deployment.from],
    ["unstructured", unstructured],
  ] as const)("two managers settle on every sort of zero that is not stored (%s)", async ([, build]) => {
    const world = await World.on(cluster());
    const container = {
      name: "app",
      image: "web:1",
      args: [],
      imagePullPolicy: "",
      ports: [{ containerPort: 80, hostPort: 0 }],
    };
    const pod = { containers: [container], nodeSelector: {}, tolerations: [{ key: "a", value: "" }] };
    const manifest = world.web().toJSON();
    const template = { ...manifest.spec!.template, spec: pod };
    const config = build({ ...manifest, spec: { ...manifest.spec, paused: false, minReadySeconds: 0, template } });
    const apply = async (manager: string) => (await world.applier(manager, { force: false }).apply(config)).object;
    await apply("one");
    const live = await apply("two");
    expect([await apply("one"), await apply("two")]).toEqual([live, live]);

    const containers = [
      { name: "app", args: ["a"], imagePullPolicy: "Never", ports: [{ containerPort: 80, hostPort: 80 }] },
    ];
    const filled = { paused: true, minReadySeconds: 1, template: { spec: { containers, nodeSelector: { a: "b" } } } };
    await world.applier("third").apply(Deployment.from({ metadata: manifest.metadata, spec: filled }));
    const { object: restored } = await world.applier("one").apply(config);
    expect(restored).toHaveProperty("spec", (live as Deployment).spec);
    expect((await world.applier("one").apply(config, { live: restored })).outcome).toBe("skipped");
  });

  test("an empty map beside another manager's entries costs no write", async () => {
    const world = await World.on(cluster());
    const manifest = world.web().toJSON();
    const template = (annotations: object) => ({
      ...manifest.spec!.template,
      metadata: { labels: { app: "web" }, annotations },
    });
    const config = unstructured({ ...manifest, spec: { ...manifest.spec, template: template({}) } });
    await world.applier("app").apply(config);
    const restarted = await world.update(Deployment, "web", { spec: { template: template({ restartedAt: "now" }) } });
    expect((await world.applier("app").apply(config)).object).toEqual(restarted);
  });

  test("a struct stays when a zero takes the place of its last value", async () => {
    const world = await World.on(cluster());
    const apply = async (add: string[]) => {
      const config = withPod(world, { containers: [{ name: "app", securityContext: { capabilities: { add } } }] });
      return (await world.applier("app").apply(unstructured(config))).object as Deployment;
    };
    await apply(["NET_ADMIN"]);
    expect(podOf(await apply([])).containers[0]?.securityContext).toEqual({ capabilities: {} });
  });

  test("a placeholder does not displace what a controller filled in", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const role = ClusterRole(world.ns)
      .withAggregationRule({ clusterRoleSelectors: [{ matchLabels: { a: "b" } }] })
      .withRules([]);
    await applier.apply(role);
    const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
    await world.update(ClusterRole, world.ns, { rules }, "aggregator");
    expect((await applier.apply(role)).object.rules).toEqual(rules);

    const hook = (caBundle: string) =>
      ValidatingWebhookConfiguration(world.ns).withWebhooks({
        ...{ name: "a.example.com", sideEffects: "None", admissionReviewVersions: ["v1"] },
        clientConfig: { url: "https://127.0.0.1:1", caBundle },
      });
    const bundleAfter = async (manager: string, caBundle: string) =>
      (await world.applier(manager).apply(unstructured(hook(caBundle)))).object;
    await bundleAfter("injector", btoa("a certificate"));
    for (const placeholder of ["", "Cg=="]) {
      expect(await bundleAfter("app", placeholder)).toMatchObject({
        webhooks: [{ clientConfig: { caBundle: btoa("a certificate") } }],
      });
    }
  });

  test("an apply to an object that is being deleted warns", async () => {
    const world = await World.on(cluster());
    const [applier, config] = [world.applier("app"), ConfigMap("c", world.ns).withFinalizers("example.com/held")];
    await applier.apply(config);
    await applier.delete(ConfigMap, "c", world.ns);
    expect(readiness((await applier.apply(config)).object).status).toBe("terminating");
    expect(world.warnings).toEqual([expect.stringContaining(`ConfigMap ${world.ns}/c is being deleted`)]);
  });

  test("a refusal names the manager that keeps a leaf of what we dropped", async () => {
    const world = await World.on(cluster());
    const probe = (livenessProbe: object) => ({ containers: [{ name: "app", livenessProbe }] });
    await world.applier("app").apply(withPod(world, probe({ httpGet: { port: 80 } })));
    await world.update(Deployment, "web", { metadata: { labels: { unrelated: "x" } } });
    await world
      .applier("tuner")
      .apply(Deployment("web", world.ns).withSpec({ template: { spec: probe({ periodSeconds: 3 }) } }));
    const { status, message } = await failureOf(world.applier("app").apply(world.web()));
    expect([status, message.split("\n")[1]]).toEqual([
      422,
      '  spec.template.spec.containers[name="app"].livenessProbe.periodSeconds: "tuner" (Apply)',
    ]);
  });

  test("an owner that the garbage collector could not follow is refused", async () => {
    const world = await World.on(cluster());
    const { ns } = world;
    const applier = world.applier("app");
    const owner = controllerRef((await applier.apply(ConfigMap("owner", ns))).object);
    const writes = await world.writesDuring(async () => {
      const refused = [
        applier.apply(ConfigMap("child", "default").withOwnerReferences(owner)),
        applier.apply(unstructured(ClusterRole(ns).withOwnerReferences(owner))),
        applier.apply(ClusterRole(ns).withOwnerReferences({ ...owner, uid: "written-by-hand" })),
        applier.apply(ClusterRole(ns).withOwnerReferences({ ...owner, kind: "Unknown", uid: "u" })),
        applier.applyAll([ConfigMap("c", ns)], { prune: { applySet: "web", namespace: "default", owner } }),
      ];
      for (const error of await Promise.all(refused.map(failureOf)))
        expect(error.message).toContain("so it cannot own");
    });
    expect(writes).toEqual([]);
    await applier.apply(ClusterRole(ns).withOwnerReferences(controllerRef(await world.read(Namespace, ns))));
  });

  test("the applier's namespace serves objects that name none, and a cluster-scoped object's is ignored", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app", { namespace: world.ns });
    const role = unstructured({ ...ClusterRole(world.ns).toJSON(), metadata: { name: world.ns, namespace: "stray" } });
    const configs = [
      ConfigMap.from({ metadata: { name: "c" } }),
      ConfigMap("named", "default"),
      role.withLabels({ a: "1" }),
    ];
    const options = { prune: { applySet: "web", namespace: world.ns } };
    const { results } = await applier.applyAll(configs, options);
    expect(results.map(({ object }) => object?.metadata.namespace)).toEqual([world.ns, "default", undefined]);
    expect(await world.writesDuring(() => applier.applyAll(configs, options))).toEqual([]);
    expect(await applier.get(ConfigMap, "c")).toEqual(results[0]?.object);
  });
});
