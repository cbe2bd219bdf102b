import { setTimeout as sleep } from "node:timers/promises";
import { CoreV1Api, NetworkingV1Api } from "@kubernetes/client-node";
import { ConfigMap, Namespace, Secret } from "gen-applyconfig/k8s/core/v1";
import { NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { beforeAll, expect, test, vi } from "vitest";
import { createApplier, extract, UnsupportedServerError, unstructured, type Transport } from "../../src/index.js";
import { sideManager } from "../../src/runtime/intent/field-manager.js";
import { constructorOf, crdOf, crds, GROUP, Trait } from "../scenarios/kinds.js";
import { failureOf, World } from "../scenarios/world.js";
import { setEnv } from "../support/for-one-test.js";
import { describeOnCluster } from "../support/describe-cluster.js";

describeOnCluster("an applier", {}, (cluster) => {
  beforeAll(() => cluster().installCrds(crds));

  test("sends nothing before a call has returned, so an abort right after it stops the write", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    await applier.apply(ConfigMap("warm", world.ns));
    const before = world.requests.length;
    const controller = new AbortController();
    const applying = applier.apply(ConfigMap("aborted", world.ns), { signal: controller.signal });
    controller.abort();
    await expect(applying).rejects.toMatchObject({ name: "AbortError" });
    expect(world.requests.slice(before)).toEqual([]);
  });

  test("a dry run that would adopt reports a third manager's field with the causes that the server gives", async () => {
    const world = await World.on(cluster());
    await world.create(ConfigMap, { metadata: { name: "c" }, data: { old: "1" } }, "old");
    await world.applier("third").apply(ConfigMap("c", world.ns).withData({ theirs: "1" }));
    const applier = world.applier("app", { migrateFrom: ["old"], force: false });
    const config = ConfigMap("c", world.ns).withData({ theirs: "2" });
    const rehearsed = await failureOf(applier.apply(config, { dryRun: true }));
    const real = await failureOf(applier.apply(config));
    expect(real).toMatchObject({ causes: [{ reason: "FieldManagerConflict", field: ".data.theirs" }] });
    expect({ ...rehearsed, details: {} }).toEqual({ ...real, details: {} });
  });

  test("asks for the version once, and then sends one request an apply", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    await Promise.all(["a", "b", "c"].map((name) => applier.apply(ConfigMap(name, world.ns))));
    expect(world.requests.map((request) => request.split("/namespaces")[0])).toEqual([
      "GET /version",
      ...Array(3).fill("PATCH /api/v1"),
    ]);
  });

  test("gets, lists and deletes", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const config = ConfigMap("c", world.ns).withLabels({ pick: "me" });
    expect((await applier.apply(config, { dryRun: true })).outcome).toBe("created");
    expect(await applier.get(ConfigMap, "c", world.ns)).toBeUndefined();
    const { object } = await applier.apply(config);
    await applier.apply(ConfigMap("other", world.ns));
    expect(await applier.get(ConfigMap, "c", world.ns)).toEqual(object);
    expect((await applier.get(Namespace, world.ns))?.metadata.name).toBe(world.ns);
    const listed = [];
    for await (const item of applier.list(ConfigMap, undefined, { labelSelector: "pick=me" })) listed.push(item);
    expect(listed).toEqual([object]);

    expect(await failureOf(applier.delete(ConfigMap, "c", world.ns, { uid: "another" }))).toMatchObject({
      status: 409,
    });
    const remove = (dryRun: boolean) => applier.delete(ConfigMap, "c", world.ns, { dryRun });
    expect([await remove(true), await remove(false), await remove(false)]).toEqual([true, true, false]);
  });

  test("refuses a misspelt dryRun, and a namespace for a cluster-scoped list", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const options = { dryrun: true } as never;
    await expect(applier.apply(ConfigMap("c", world.ns), options)).rejects.toThrow('Did you mean "dryRun"?');
    await expect(applier.delete(ConfigMap, "c", world.ns, options)).rejects.toThrow('Did you mean "dryRun"?');
    await expect(applier.list(Namespace, "prod")[Symbol.asyncIterator]().next()).rejects.toThrow("is cluster-scoped");
    expect(world.requests).toEqual([]);
  });

  test("skips by a reply that was changed by its caller, pushed out by newer ones, or built in another order", async () => {
    const world = await World.onFake();
    const applier = world.applier("app");
    const config = (name: string, data: Record<string, string>) => unstructured(ConfigMap(name, "prod").withData(data));
    const skips = async (name: string) =>
      world.sentDuring(async () =>
        applier.apply(config(name, { b: "2", a: "1" }), { live: await world.read(ConfigMap, name) }),
      );
    for (const name of ["old", "new", "old", "new"])
      (await applier.apply(config(name, { a: "1", b: "2" }))).object.data = {};
    expect(await skips("new")).toEqual([]);
    for (const name of ["x", "y", "z", "x", "y", "z"])
      await applier.apply(config(name, { filler: "x".repeat(900_000) }));
    expect(await skips("old")).toEqual([]);
  });

  test("says when a kind is not served", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const Ghost = constructorOf(crdOf("Ghost", {}));
    const config = Ghost("g", world.ns);
    const calls = [
      applier.apply(config),
      applier.apply(unstructured(config)),
      applier.get(Ghost, "g", world.ns),
      applier.kind("nowhere.example.com/v1", "Ghost"),
    ];
    for (const error of await Promise.all(calls.map(failureOf))) {
      expect(error).toMatchObject({
        status: 404,
        message: expect.stringMatching(/does not serve Ghost .* CRD is installed/),
      });
    }
  });

  test("makes a constructor for a kind that has only just been installed", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    await applier.applyAll([
      unstructured(
        crdOf("Bucket", { spec: { type: "object", properties: { size: { type: "integer" } } } }, { status: {} }),
      ),
    ]);
    const Bucket = await applier.kind(`${GROUP}/v1`, "Bucket");
    const config = Bucket("b", world.ns).withSpec({ size: 1 });
    const { object: live } = await applier.apply(config);
    expect(extract(Bucket, live, { fieldManager: "app" }).toJSON().spec).toEqual({ size: 1 });
    expect((await world.applier("app").apply(config, { live })).outcome).toBe("skipped");
    expect(() => config.withSpec({ sizes: 1 })).toThrow("spec.sizes: unknown field");
  });

  test("keeps the order of calls on one object, however each is located", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const config = (turn: number) => ConfigMap("c", world.ns).withData({ turn: String(turn) });
    const results = await Promise.all([
      applier.apply(unstructured(config(1))),
      applier.delete(ConfigMap, "c", world.ns),
      applier.apply(config(2)),
    ]);
    expect(results).toMatchObject([{ outcome: "created" }, true, { outcome: "created" }]);
  });

  test("stops waiting in the queue when the signal aborts, and then sends nothing", async () => {
    const world = await World.on(cluster());
    let release!: () => void;
    const gate = new Promise<void>((resolve) => (release = resolve));
    const transport: Transport = { request: (request) => gate.then(() => world.transport.request(request)) };
    const applier = world.applier("app", { transport });
    const controller = new AbortController();
    const first = applier.apply(ConfigMap("c", world.ns).withData({ turn: "1" }));
    const second = applier.apply(ConfigMap("c", world.ns).withData({ turn: "2" }), { signal: controller.signal });
    controller.abort(new Error("enough"));
    await expect(second).rejects.toThrow("enough");
    release();
    await first;
    await applier.delete(ConfigMap, "c", world.ns, { dryRun: true });
    expect((await world.read(ConfigMap, "c")).data).toEqual({ turn: "1" });
  });

  test("takes client-node's model objects as live objects", async () => {
    const world = await World.on(cluster());
    const ingress = [{ from: [{ podSelector: {} }] }];
    const config = NetworkPolicy("p", world.ns).withSpec({ ingress });
    await world.applier("app").apply(config);
    const [live] = (
      await cluster().kubeConfig.makeApiClient(NetworkingV1Api).listNamespacedNetworkPolicy({ namespace: world.ns })
    ).items;
    expect(live!.spec!.ingress![0]).toHaveProperty("_from");
    expect(extract(NetworkPolicy, live!, { fieldManager: "app" }).toJSON().spec).toEqual({ ingress });
    expect((await world.applier("app").apply(config, { live })).outcome).toBe("skipped");
    const namespace = await cluster().kubeConfig.makeApiClient(CoreV1Api).readNamespace({ name: world.ns });
    expect(() => Namespace.from(namespace)).toThrow("extract(");
  });

  test("remembers a bounded number of applies, for a bounded time", async () => {
    const world = await World.on(cluster());
    // The server rounds this up to 1m, so only a remembered reply to an update can justify a skip.
    const containers = [{ name: "app", resources: { limits: { cpu: "100u" } } }];
    const config = (name: string) => world.web("web:1", name).merge({ spec: { template: { spec: { containers } } } });
    await world.applier("app").applyAll(["a", "b", "c"].map(config));
    const small = world.applier("app", { memory: { maxEntries: 2 } });
    const lives = [];
    for (const name of ["a", "b", "c"]) lives.push((await small.apply(config(name))).object);
    expect((await small.apply(config("c"), { live: lives[2] })).outcome).toBe("skipped");
    expect((await small.apply(config("a"), { live: lives[0] })).outcome).toBe("applied");
    expect(small.stats()).toEqual({ sent: 4, skipped: 1, remembered: 2 });

    const brief = world.applier("app", { memory: { maxAge: 1 } });
    const { object: live } = await brief.apply(config("a"));
    await sleep(20);
    expect(brief.stats().remembered).toBe(0);
    expect((await brief.apply(config("a"), { live })).outcome).toBe("applied");
  });

  test("does not skip a status by a copy from before its own last status write", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const status = (phase: string) => Trait.status("t", world.ns).withStatus({ phase });
    const main = Trait("t", world.ns).withSpec({ auto: true });
    await applier.apply(main);
    const { object: live } = await applier.apply(status("1"));
    await applier.apply(status("2"), { fieldManager: "colleague" });
    expect((await applier.apply(main, { live })).outcome).toBe("skipped");
    expect((await applier.apply(status("1"), { live })).outcome).toBe("applied");
  });

  test("does not skip after a write whose reply was lost", async () => {
    const world = await World.on(cluster());
    let lose = false;
    const transport: Transport = {
      async request(request) {
        const response = await world.transport.request(request);
        if (lose) throw new Error("lost");
        return response;
      },
    };
    const applier = world.applier("app", { transport, retry: false });
    await applier.apply(Trait("t", world.ns).withSpec({ auto: true }));
    for (const config of [
      (phase: string) => Trait("t", world.ns).withSpec({ others: phase }),
      (phase: string) => Trait.status("t", world.ns).withStatus({ phase }),
    ]) {
      const { object: live } = await applier.apply(config("1"));
      lose = true;
      await failureOf(applier.apply(config("2")));
      lose = false;
      expect((await applier.apply(config("1"), { live })).outcome).toBe("applied");
    }
  });

  test("keeps a Secret's values out of the server's refusals", async () => {
    const world = await World.on(cluster());
    const secret = Secret("s", world.ns).withStringData({ a: "hunter2hunter2" });
    const refused = (fields: object) => unstructured({ ...secret.toJSON(), ...fields });
    const threeWay = world.applier("app", { strategy: "three-way" });
    await threeWay.apply(secret);
    const errors = [
      await failureOf(world.applier("app").apply(refused({ data: { pin: 987654321 } }))),
      await failureOf(world.applier("app").apply(refused({ data: ["hunter2hunter2"], stringData: undefined }))),
      await failureOf(threeWay.apply(refused({ data: { b: "not base64!" } }))),
    ];
    for (const error of errors) {
      expect(error.name).toBe("ApiError");
      expect(error.stack + JSON.stringify(error)).not.toMatch(/hunter2|aHVudGVy|987654321|not base64!/);
    }
  });

  test("names a set as kubectl does, and each refuses the other's", async () => {
    const world = await World.on(cluster());
    setEnv({ KUBECTL_APPLYSET: "true" });
    const input = JSON.stringify(ConfigMap("theirs", world.ns));
    const kubectl = () =>
      cluster().kubectl(["apply", "-n", world.ns, "--prune", "--applyset=web", "-f", "-"], { input });
    const applyAll = () =>
      world.applier("app").applyAll([ConfigMap("ours", world.ns)], { prune: { applySet: "web", namespace: world.ns } });
    expect((await kubectl()).code).toBe(0);
    const theirs = (await world.read(Secret, "web")).metadata;
    await expect(applyAll()).rejects.toThrow("belongs to kubectl");
    await Promise.all([world.remove(Secret, "web"), world.remove(ConfigMap, "theirs")]);

    const { results } = await applyAll();
    const ours = (await world.read(Secret, "web")).metadata;
    expect([ours.labels, ours.annotations]).toEqual([
      theirs.labels,
      { ...theirs.annotations, "applyset.kubernetes.io/tooling": "gen-applyconfig/v1" },
    ]);
    expect(results[0]?.object?.metadata.labels).toEqual({
      "applyset.kubernetes.io/part-of": theirs.labels["applyset.kubernetes.io/id"],
    });
    expect(await kubectl()).toMatchObject({ code: 1, stderr: expect.stringContaining("gen-applyconfig") });
  });
});

for (const [version, apiServerArgs] of [
  ["1.18.8", []],
  ["1.21.2", ["--feature-gates=ServerSideApply=false"]],
] as const) {
  describeOnCluster(`an unfit server: ${version} ${apiServerArgs.join()}`, { version, apiServerArgs }, (cluster) => {
    test("an apply is refused and writes nothing, and the three-way strategy works", async () => {
      const world = await World.on(cluster());
      const applier = world.applier("app");
      const config = (data: Record<string, string>) => ConfigMap("c", world.ns).withData(data);
      const error = await applier.apply(config({ a: "1" })).catch((reason) => reason);
      expect(error).toBeInstanceOf(UnsupportedServerError);
      expect(error).toMatchObject({
        serverVersion: `v${version}`,
        message: expect.stringContaining('strategy: "three-way"'),
      });
      expect(
        await world.sentDuring(() => expect(applier.apply(config({}))).rejects.toThrow(UnsupportedServerError)),
      ).toEqual([]);
      expect(await world.read(ConfigMap, "c")).toBeUndefined();

      const threeWay = world.applier("app", { strategy: "three-way" });
      await threeWay.apply(config({ a: "1", b: "2" }));
      expect((await threeWay.apply(unstructured(config({ a: "1" })))).object.data).toEqual({ a: "1" });
    });
  });
}

test.for<[string, object]>([
  ["fieldManager", { fieldManager: undefined }],
  ["fieldManager", { fieldManager: "a\nb" }],
  ["fieldManager", { fieldManager: "é".repeat(65) }],
  ["dryRun", { dryRun: true }],
  ["strategy", { strategy: "client-side" }],
  ["force", { strategy: "three-way", force: false }],
  ["migrateFrom", { strategy: "three-way", migrateFrom: ["old"] }],
  ["migrateFrom", { migrateFrom: "old" }],
  ["lastAppliedAnnotation", { lastAppliedAnnotation: "a/b" }],
  ["lastAppliedAnnotation", { strategy: "three-way", lastAppliedAnnotation: "a/b/c" }],
  ["memory.maxEntries", { memory: { maxEntries: 0 } }],
])("a bad %s is refused: %j", ([path, options]) => {
  expect(() => createApplier({ fieldManager: "app", ...options })).toThrow(expect.objectContaining({ path }));
});

test("the names that are stored on objects stay as they are", async () => {
  expect([sideManager("app", "released"), sideManager("x".repeat(128), "finalizers")]).toEqual([
    "app/released",
    "xxxxxxxxxxxxxxxxxxxxxxxx-24da1b81d0/finalizers",
  ]);
  const world = await World.onFake();
  for (const manager of ["one", "two"]) {
    await world.applier(manager, { strategy: "three-way" }).apply(ConfigMap("c", "prod").withData({ [manager]: "1" }));
  }
  const intent = (key: string) =>
    `{"apiVersion":"v1","data":{"${key}":"1"},"kind":"ConfigMap","metadata":{"name":"c","namespace":"prod"}}`;
  expect((await world.read(ConfigMap, "c")).metadata.annotations).toEqual({
    "gen-applyconfig/last-applied": intent("one"),
    "gen-applyconfig/last-applied-by": "one",
    "gen-applyconfig/last-applied-3fc4ccfe74": intent("two"),
  });
});

test("errors and builders work across two copies of the package", async () => {
  const first = await import("../../src/index.js");
  vi.resetModules();
  const second = await import("../../src/index.js");
  expect(second.ApiError).not.toBe(first.ApiError);
  const { transport } = await World.onFake();
  const apply = (fieldManager: string) =>
    second
      .createApplier({ fieldManager, transport, force: false })
      .apply(ConfigMap("c", "prod").withData({ a: fieldManager }));
  await apply("one");
  const error = await failureOf(apply("two"));
  expect(
    [first.ApplyConflictError, first.ApiError, first.InvalidConfigError].map((type) => error instanceof type),
  ).toEqual([true, true, false]);
  class Custom extends first.ApiError {}
  expect(error instanceof Custom).toBe(false);
});
