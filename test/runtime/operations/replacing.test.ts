import { pathToFileURL } from "node:url";
import { controllerRef, unstructured, type Applicable, type Transport } from "gen-applyconfig";
import { DaemonSet, StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, PersistentVolumeClaim, Pod, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { RoleBinding } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { PriorityClass } from "gen-applyconfig/k8s/scheduling.k8s.io/v1";
import { StorageClass } from "gen-applyconfig/k8s/storage.k8s.io/v1";
import { expect, test } from "vitest";
import { constructorOf, crdOf, object } from "../../scenarios/kinds.js";
import { failureOf, World } from "../../scenarios/world.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { PROJECT_ROOT, runCommand } from "../../support/run-program.js";
import { waitFor } from "../../support/wait-for.js";

const rule = { rule: "self == oldSelf", message: "pick the region once" };
const pair = object({ a: { type: "string" }, b: { type: "string" } }, { required: ["a"] });
const crd = crdOf("Bucket", { spec: object({ region: { type: "string", "x-kubernetes-validations": [rule] }, pair }) });
const Bucket = constructorOf(crd);

/** Each differs in an immutable field between "a" and "b". */
const KINDS: Record<string, (world: World, value: string) => Applicable<unknown>> = {
  Job: ({ ns }, image) =>
    Job("x", ns).withSpec({ template: { spec: { restartPolicy: "Never", containers: [{ name: "c", image }] } } }),
  Deployment: (world, tier) => world.web().merge({ spec: workload(tier) }),
  DaemonSet: ({ ns }, tier) => DaemonSet("x", ns).withSpec(workload(tier)),
  StatefulSet: ({ ns }, serviceName) => StatefulSet("x", ns).withSpec({ ...workload("db"), serviceName }),
  Pod: ({ ns }, value) => Pod("x", ns).withSpec({ containers: [{ name: "c", image: "c", args: [value] }] }),
  Service: ({ ns }, value) =>
    Service("x", ns).withSpec({ clusterIP: value === "a" ? "10.0.200.1" : "None", ports: [{ port: 80 }] }),
  ConfigMap: ({ ns }, value) => ConfigMap("x", ns).withImmutable(true).withData({ value }),
  Secret: ({ ns }, value) => Secret("x", ns).withType(`example.com/${value}`),
  RoleBinding: ({ ns }, name) =>
    RoleBinding("x", ns).withRoleRef({ apiGroup: "rbac.authorization.k8s.io", kind: "Role", name }),
  StorageClass: ({ ns }, value) => StorageClass(ns).withProvisioner(`example.com/${value}`),
  PriorityClass: ({ ns }, value) => PriorityClass(ns).withValue(value.charCodeAt(0)),
  "custom resource": ({ ns }, region) => Bucket("x", ns).withSpec({ region }),
};

function workload(tier: string) {
  const labels = { app: "web", tier };
  return {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: "app", image: "c" }] } },
  };
}

describeOnCluster("createOnly and recreate", { crds: [crd] }, (cluster) => {
  test("createOnly gives racing processes one winner, whose value they all get", async () => {
    const { ns } = await World.on(cluster());
    const program = `
      const { createApplier, unstructured } = await import(${JSON.stringify(pathToFileURL(`${PROJECT_ROOT}/dist/src/index.js`))});
      const applier = createApplier({ fieldManager: "deployer", namespace: "${ns}", force: process.pid % 2 === 0 });
      const secret = (name) => unstructured({ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData: { by: "" + process.pid } });
      await applier.apply(secret("arrived-" + process.pid));
      for (let arrived = 0; arrived < 4; await new Promise((resolve) => setTimeout(resolve, 5))) {
        arrived = 0;
        for await (const _ of applier.list(globalThis.Secret ??= await applier.kind("v1", "Secret"), "${ns}")) arrived++;
      }
      const results = [];
      for (let index = 0; index < 25; index++) {
        const { outcome, object } = await applier.apply(secret("s" + index), { createOnly: true });
        results.push([outcome, object.data.by]);
      }
      console.log(JSON.stringify(results));`;
    const env = { ...process.env, KUBECONFIG: cluster().kubeConfigFile };
    const runs = await Promise.all(
      [1, 2, 3, 4].map(() => runCommand(process.execPath, ["--input-type=module", "-e", program], { env })),
    );
    expect(runs.map(({ stderr }) => stderr)).toEqual(["", "", "", ""]);
    const all = runs.map(({ stdout }) => JSON.parse(stdout) as [string, string][]);
    for (let index = 0; index < 25; index++) {
      const stored = await cluster().request("GET", `/api/v1/namespaces/${ns}/secrets/s${index}`);
      const expected = ["created", "skipped", "skipped", "skipped"].map((outcome) => [outcome, stored.body.data.by]);
      expect(all.map((results) => results[index]).sort()).toEqual(expected);
    }
  });

  test.for(["server-side", "three-way"] as const)(
    "createOnly (%s) yields to a create between its read and its write",
    async (strategy) => {
      const world = await World.on(cluster());
      const transport: Transport = {
        async request(request) {
          if (request.method !== "GET")
            await world.raw("POST", world.path(ConfigMap), { metadata: { name: "c" }, data: { by: "them" } });
          return world.transport.request(request);
        },
      };
      const config = ConfigMap("c", world.ns).withData({ by: "us" });
      const result = await world.applier("app", { transport, strategy }).apply(config, { createOnly: true });
      expect(result).toMatchObject({ outcome: "skipped", object: { data: { by: "them" } } });
    },
  );

  test.for(Object.entries(KINDS))(
    "an immutable change to a %s replaces it, and an invalid config deletes nothing",
    async ([, build]) => {
      const world = await World.on(cluster());
      const applier = world.applier("app");
      const uidOf = async (config: Applicable<unknown>) =>
        (await applier.apply(unstructured(config))).object.metadata.uid;
      const uid = await uidOf(build(world, "a"));
      expect(await failureOf(applier.apply(build(world, "b")))).toMatchObject({ status: 422 });
      for (const value of ["a", "b"]) {
        const invalid = unstructured(build(world, value)).withLabels({ bad: "not valid!" });
        expect(await failureOf(applier.apply(invalid, { recreate: true }))).toMatchObject({ status: 422 });
      }
      expect(await applier.diff(build(world, "b"), { recreate: true })).toMatchObject({ recreates: true, noop: false });
      expect(await uidOf(build(world, "a"))).toBe(uid);

      expect(await applier.apply(build(world, "b"), { recreate: true })).toMatchObject({
        outcome: "created",
        recreated: true,
      });
      expect(await uidOf(build(world, "b"))).not.toBe(uid);
    },
  );

  test("nothing is deleted that holds data, is another's, or is only invalid beside another manager's fields", async () => {
    const world = await World.on(cluster());
    const { ns } = world;
    const applier = world.applier("app");
    const claim = (storageClassName: string) =>
      PersistentVolumeClaim("x", ns).withSpec({
        storageClassName,
        accessModes: ["ReadWriteOnce"],
        resources: { requests: { storage: "1Gi" } },
      });
    const owners = await Promise.all(
      ["one", "two"].map(async (name) => controllerRef((await applier.apply(ConfigMap(name, ns))).object)),
    );
    const child = (index: number) =>
      Secret("x", ns).withType(`example.com/${index}`).withOwnerReferences(owners[index]);
    await applier.applyAll([claim("a"), child(0), Bucket("x", ns).withSpec({ pair: { a: "1" } })]);
    await world.applier("other").apply(Bucket("x", ns).withSpec({ pair: { b: "2" } }));

    const writes = await world.writesDuring(async () => {
      const refusalOf = async (config: Applicable<unknown>) =>
        (await failureOf(applier.apply(config, { recreate: true }))).message;
      expect(await refusalOf(claim("b"))).toContain("never recreated");
      expect(await refusalOf(child(1))).toContain("already controlled");
      expect(await refusalOf(Secret("x", ns).withType("example.com/b").withUid("another"))).toMatch(/uid/i);
      expect(await refusalOf(Bucket("x", ns))).toContain('spec.pair.b: "other" (Apply)');
    });
    expect(writes.filter((request) => request.startsWith("DELETE"))).toEqual([]);
  });

  test("nothing is deleted for a null, for metadata that is only invalid when merged, or for a policy", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const bucket = Bucket("x", world.ns).withSpec({ region: "a" });
    const { uid } = (await world.applier("other").apply(bucket.withAnnotations({ a: "a".repeat(200_000) }))).object
      .metadata;
    const withNull = (region: string) =>
      unstructured({ ...bucket.toJSON(), spec: { region, pair: { a: "1", b: null } } });
    for (const config of [withNull("a"), withNull("b"), bucket.withAnnotations({ b: "b".repeat(100_000) })]) {
      expect(await failureOf(applier.apply(config, { recreate: true }))).toMatchObject({ status: 422 });
      expect((await world.read(Bucket, "x"))?.metadata.uid).toBe(uid);
    }

    const policies = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic";
    const metadata = { name: world.ns };
    const resourceRules = [{ apiGroups: ["*"], apiVersions: ["*"], resources: ["buckets"], operations: ["UPDATE"] }];
    const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": world.ns } };
    const validations = [{ expression: "false", message: "frozen until Monday" }];
    await world.must("POST", `${policies}ies`, {
      metadata,
      spec: { matchConstraints: { resourceRules, namespaceSelector }, validations },
    });
    await world.must("POST", `${policies}ybindings`, {
      metadata,
      spec: { policyName: world.ns, validationActions: ["Deny"] },
    });
    await waitFor("the policy", () =>
      applier.apply(bucket, { dryRun: true }).then(
        () => false,
        () => true,
      ),
    );
    await expect(applier.apply(bucket, { recreate: true })).rejects.toThrow("frozen until Monday");
    expect((await world.read(Bucket, "x"))?.metadata.uid).toBe(uid);
  });

  test("nothing is deleted if the refusal no longer holds", async () => {
    const world = await World.on(cluster());
    const config = (region: string) => Bucket("x", world.ns).withSpec({ region });
    await world.applier("app").apply(config("a"));
    let replacement: { object: { metadata: { uid?: string } } } | undefined;
    const transport: Transport = {
      async request(request) {
        const reply = await world.transport.request(request);
        if (reply.status === 422) replacement ??= await world.applier("app").apply(config("b"), { recreate: true });
        return reply;
      },
    };
    const { object, ...rest } = await world.applier("app", { transport }).apply(config("b"), { recreate: true });
    expect([rest, object.metadata.uid]).toEqual([{ outcome: "applied" }, replacement?.object.metadata.uid]);
  });

  test("recreate waits for finalizers, and says that the object is gone if the create then fails", async () => {
    const world = await World.on(cluster());
    const secret = (type: string) => Secret("x", world.ns).withType(`example.com/${type}`);
    const applier = world.applier("app");
    await applier.addFinalizer((await applier.apply(secret("a"))).object, "example.com/held");
    const replacing = applier.apply(secret("b"), { recreate: true });
    await waitFor("the deletion", async () => (await world.read(Secret, "x")).metadata.deletionTimestamp);
    await world.update(Secret, "x", { metadata: { finalizers: null } });
    expect((await replacing).object.type).toBe("example.com/b");

    let deleted = false;
    const transport: Transport = {
      async request(request) {
        deleted ||= request.method === "DELETE";
        return deleted && request.method === "PATCH"
          ? { status: 403, headers: {}, body: "over quota" }
          : world.transport.request(request);
      },
    };
    const error = await failureOf(world.applier("app", { transport }).apply(secret("c"), { recreate: true }));
    expect(error).toMatchObject({ status: 403, message: expect.stringMatching(/\/x is gone: .*over quota/) });
  });
});
