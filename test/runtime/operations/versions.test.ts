import { text } from "node:stream/consumers";
import { unstructured, type Applier } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { expect, onTestFinished, test } from "vitest";
import { constructorOf, crdOf, GROUP, object } from "../../scenarios/kinds.js";
import { serveReviews } from "../../scenarios/webhook.js";
import { failureOf, World } from "../../scenarios/world.js";
import { startCluster } from "../../support/cluster.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { closedAfterTest } from "../../support/for-one-test.js";
import { startHttpsServer } from "../../support/https-server.js";
import { waitFor } from "../../support/wait-for.js";

const string = { type: "string" };

function twoVersions(kind: string, v1: object, v2: object) {
  const crd = crdOf(kind, { spec: object(v1) });
  const [second] = crdOf(kind, { spec: object(v2) }, undefined, ["v2"]).spec.versions;
  return { ...crd, spec: { ...crd.spec, versions: [{ ...crd.spec.versions[0]!, storage: false }, second!] } };
}

function versionsOf(live: { metadata: { managedFields?: { manager?: string; apiVersion?: string }[] } }) {
  return Object.fromEntries(
    live.metadata.managedFields!.map((entry) => [entry.manager, entry.apiVersion!.split("/")[1]]),
  );
}

describeOnCluster("API versions", {}, (cluster) => {
  /** A kind whose `size` and `colour` are `replicas` and `shade` in v2, by a conversion webhook. */
  async function renaming(kind: string) {
    const world = await World.on(cluster());
    const renames = Object.entries({ size: "replicas", colour: "shade" });
    const clientConfig = await serveReviews(({ objects, desiredAPIVersion: apiVersion }) => {
      const names = new Map(apiVersion.endsWith("v2") ? renames : renames.map(([a, b]) => [b, a]));
      const convert = ({ spec = {}, ...rest }) => ({
        ...rest,
        apiVersion,
        spec: Object.fromEntries(Object.entries(spec).map(([key, value]) => [names.get(key) ?? key, value])),
      });
      return { result: { status: "Success" }, convertedObjects: objects.map(convert) };
    });
    const plain = twoVersions(
      kind,
      { size: string, colour: string, note: string },
      { replicas: string, shade: string, note: string },
    );
    const conversion = { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions: ["v1"] } };
    const crd = { ...plain, spec: { ...plain.spec, conversion } };
    await cluster().installCrds([crd]);
    return {
      world,
      ns: world.ns,
      crd,
      applier: world.applier("app"),
      V1: constructorOf(crd),
      V2: constructorOf(crd, 1),
    };
  }

  test("a migration keeps the version of an entry whose paths differ, so a dropped field still goes", async () => {
    const { world, ns, applier, V1, V2 } = await renaming("Renamed");
    await world.create(V1, { metadata: { name: "x" }, spec: { size: "3" } }, "old");
    await world.update(V1, "x", { spec: { colour: "red" } }, "bystander");
    const { object: migrated } = await applier.migrate(V2, await world.read(V2, "x"), { from: ["old"] });
    expect(versionsOf(migrated)).toEqual({ app: "v1", bystander: "v1" });

    const config = V2("x", ns).withSpec({ note: "n" });
    const { object: live } = await applier.apply(config);
    expect(live.spec).toEqual({ note: "n", shade: "red" });
    expect((await world.applier("app").apply(config, { live })).outcome).toBe("skipped");
    const conflict = await failureOf(applier.apply(V2("x", ns).withSpec({ shade: "blue" }), { force: false }));
    expect(conflict.conflicts).toMatchObject([{ manager: "bystander" }]);
  });

  test("a released field moves under its new name, or stays with a warning if that is in doubt", async () => {
    const { world, ns, applier, V1, V2 } = await renaming("Held");
    for (const [name, colour, version] of [
      ["clear", "red", "v2"],
      ["doubtful", "3", "v1"],
    ] as const) {
      await applier.release(V1, (await applier.apply(V1(name, ns).withSpec({ size: "3", colour }))).object, [
        "spec.size",
      ]);
      const config = V2(name, ns).withSpec({ shade: colour });
      const { object: live } = await applier.apply(config);
      expect([live.spec, versionsOf(live)]).toEqual([
        { replicas: "3", shade: colour },
        { app: "v2", "app/released": version },
      ]);
      expect(await world.sentDuring(() => applier.apply(config, { live }))).toEqual([]);
    }
    expect(world.warnings).toEqual([expect.stringMatching(/doubtful, "app\/released" \(Apply\) stays at/)]);
    expect((await applier.apply(V2("clear", ns))).object.spec).toEqual({ replicas: "3" });
  });

  test("a migration unites entries at a version that suits them all, or refuses", async () => {
    const { world, ns, applier, V1, V2 } = await renaming("Mixed");
    for (const [name, ours] of [
      ["fits", { note: "n" }],
      ["clashes", { shade: "red" }],
    ] as const) {
      await world.create(V1, { metadata: { name }, spec: { size: "3" } }, "old");
      await applier.apply(V2(name, ns).withSpec(ours));
    }
    expect(versionsOf((await applier.migrate(V2, await world.read(V2, "fits"), { from: ["old"] })).object)).toEqual({
      app: "v1",
    });
    const live = await world.read(V2, "clashes");
    await expect(applier.migrate(V2, live, { from: ["old"] })).rejects.toThrow(
      `spec.size in ${GROUP}/v1 is something else in`,
    );
    expect(await world.read(V2, "clashes")).toEqual(live);

    await applier.apply(V1("clashes", ns).withSpec({ colour: "red" }));
    await applier.migrate(V2, live, { from: ["old"] });
    expect((await applier.apply(V2("clashes", ns).withSpec({ shade: "red" }))).object.spec).toEqual({ shade: "red" });
  });

  test("an entry stays at a version that is not served, and moves with a warning once the CRD drops that", async () => {
    const { world, ns, crd, applier, V1, V2 } = await renaming("Retired");
    await world.create(V1, { metadata: { name: "x" }, spec: { colour: "red" } }, "bystander");
    const [v1, v2] = crd.spec.versions;
    const install = (...versions: unknown[]) => cluster().installCrds([{ ...crd, spec: { ...crd.spec, versions } }]);
    const migrate = async () => versionsOf((await applier.migrate(V2, await world.read(V2, "x"), { from: [] })).object);
    await install({ ...v1, served: false }, v2);
    await waitFor("v1 to go", async () => (await world.raw("GET", world.path(V1, "x"))).status === 404);
    expect([await migrate(), world.warnings]).toEqual([{ bystander: "v1" }, []]);

    await install(v2);
    const config = V2("x", ns).withSpec({ note: "n" });
    const error = await waitFor("the refusal", () =>
      applier.apply(config, { dryRun: true }).then(
        () => undefined,
        (it) => it,
      ),
    );
    expect(error.message).toContain(`"bystander" (Update) at ${GROUP}/v1`);
    expect([await migrate(), world.warnings]).toEqual([{ bystander: "v2" }, [expect.stringContaining("spec.colour")]]);
    expect((await applier.apply(config)).outcome).toBe("applied");
  });

  test.for([
    ["app", "Ours"],
    ["other", "Theirs"],
  ])("an entry of %s at a version that lacks a new field is cured, unasked if it is ours", async ([manager, kind]) => {
    const world = await World.on(cluster());
    const crd = twoVersions(kind!, { a: string }, { a: string, b: string, mode: { ...string, default: "auto" } });
    await cluster().installCrds([crdOf(kind!, { spec: object({ a: string }) })]);
    await world.applier(manager!).apply(constructorOf(crd)("x", world.ns).withSpec({ a: "1" }));
    await cluster().installCrds([crd]);
    const [applier, V2] = [world.applier("app"), constructorOf(crd, 1)];
    const config = V2("x", world.ns).withSpec({ a: "1", b: "2" });
    if (manager !== "app") {
      const { status, message } = await failureOf(applier.apply(config));
      expect([status, message]).toEqual([
        500,
        expect.stringContaining(`"${manager}" (Apply) at ${GROUP}/v1. Repair it with applier.migrate`),
      ]);
      await applier.migrate(V2, await world.read(V2, "x"), { from: [] });
    }
    expect((await applier.apply(config)).object.spec).toEqual({ a: "1", b: "2", mode: "auto" });
  });

  test.for([true, false])("diff with migrateFrom shows what the apply then does (force: %s)", async (force) => {
    const world = await World.on(cluster());
    await world.create(
      Deployment,
      world
        .web()
        .withLabels({ drop: "me" })
        .merge({ spec: { replicas: 5 } })
        .toJSON(),
      "old",
    );
    const applier = world.applier("app", { migrateFrom: ["old"], force });
    const before = await world.read(Deployment, "web");
    const { changes, conflicts } = await applier.diff(world.web("web:2"));
    expect([changes.filter(({ type }) => type !== "ownership"), conflicts]).toEqual([
      [
        { type: "remove", path: "metadata.labels.drop", before: "me" },
        { type: "change", path: "spec.replicas", before: 5, after: 1 },
        { type: "change", path: 'spec.template.spec.containers[name="app"].image', before: "web:1", after: "web:2" },
      ],
      [],
    ]);
    expect(await world.read(Deployment, "web")).toEqual(before);
    const rehearsed = (await applier.apply(world.web("web:2"), { dryRun: true })).object;
    expect((await applier.apply(world.web("web:2"))).object.spec).toEqual(rehearsed.spec);
  });

  test("an aggregated API takes applies and sets, and its outage deletes and forgets nothing", async () => {
    const world = await World.on(cluster());
    const { ns } = world;
    const base = crdOf("Remote", { spec: object({ a: string, b: string }) });
    const group = "remote.example.com";
    const crd = { ...base, metadata: { name: `remotes.${group}` }, spec: { ...base.spec, group } };
    const backend = await startCluster({ crds: [crd] });
    onTestFinished(() => backend.stop());
    await backend.request("POST", "/api/v1/namespaces", { metadata: { name: ns } });
    let down = false;
    const front = closedAfterTest(
      await startHttpsServer(async (request, response) => {
        // Were the server's own periodic check to meet the outage, it could prolong that at any later moment.
        if (down && request.headers["x-remote-user"] === "admin") return void response.writeHead(503).end();
        const headers = {
          accept: request.headers.accept ?? "*/*",
          "content-type": request.headers["content-type"] ?? "application/json",
        };
        const body = (await text(request)) || undefined;
        const forwarded = { method: request.method as "GET", path: request.url!, headers, body };
        const reply = await backend.transport.request(forwarded).catch(() => undefined);
        if (!reply) return void response.writeHead(503).end();
        response.writeHead(reply.status, { "content-type": reply.headers["content-type"] as string }).end(reply.body);
      }),
    );
    const applier: Applier = world.applier("app", { retry: false });
    const spec = { group, version: "v1", groupPriorityMinimum: 100, versionPriority: 1, insecureSkipTLSVerify: true };
    const registered = await applier.applyAll([
      Service("remote", ns).withSpec({ type: "ExternalName", externalName: "localhost" }),
      unstructured({
        ...{ apiVersion: "apiregistration.k8s.io/v1", kind: "APIService", metadata: { name: `v1.${group}` } },
        spec: { ...spec, service: { name: "remote", namespace: ns, port: front.port } },
      }),
    ]);
    expect(registered.errors).toEqual([]);
    onTestFinished(
      async () => void (await world.must("DELETE", `/apis/apiregistration.k8s.io/v1/apiservices/v1.${group}`)),
    );
    const Remote = constructorOf(crd);
    await waitFor("the aggregated API", () => applier.serves(Remote).catch(() => false));

    const prune = { applySet: "web", namespace: ns };
    const remote = (name: string, fields: object) => unstructured(Remote(name, ns).withSpec(fields));
    await applier.applyAll([remote("x", { a: "1", b: "2" }), remote("y", {})], { prune });
    const smaller = await applier.applyAll([remote("x", { a: "1" })], { prune });
    expect(smaller).toMatchObject({ errors: [], pruned: [{ name: "y" }] });
    const live = smaller.get(Remote, "x")!;
    expect(live.spec).toEqual({ a: "1" });
    expect(
      await world.writesDuring(() => world.applier("app").applyAll([Remote("x", ns).withSpec({ a: "1" })], { prune })),
    ).toEqual([]);
    expect((await applier.release(Remote, live, ["spec.a"])).spec).toEqual({ a: "1" });

    down = true;
    expect(await failureOf(applier.applyAll([ConfigMap("c", ns)], { prune }))).toMatchObject({ status: 503 });
    down = false;
    expect((await applier.applyAll([ConfigMap("c", ns)], { prune })).pruned).toMatchObject([{ name: "x" }]);
  });
});
