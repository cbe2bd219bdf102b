import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";
import { ApiError, createApplier, InvalidConfigError, unstructured } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Lease } from "gen-applyconfig/k8s/coordination.k8s.io/v1";
import { ConfigMap, Event as CoreEvent, Namespace, Secret } from "gen-applyconfig/k8s/core/v1";
import { Event } from "gen-applyconfig/k8s/events.k8s.io/v1";
import { createFakeCluster } from "gen-applyconfig/testing";
import { describe, expect, test } from "vitest";
import type { KindConstructor } from "../../src/builder/resource-types.js";
import { readOpenApiDocument } from "../../src/openapi/read-document.js";
import type { Kind } from "../../src/schema/kind.js";
import type { Schema } from "../../src/schema/schema.js";
import { STANDARD_KINDS } from "../../src/testing/fake/catalog/standard-kinds.js";
import { customSubjects } from "../differential/custom-subjects.js";
import { widget } from "./scenario.js";
import { sendTo } from "../support/raw-request.js";
import { ownersOf } from "./servers.js";

const web = Deployment("web", "prod").withSpec({
  replicas: 2,
  selector: { matchLabels: { app: "web" } },
  template: { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "web", image: "web:1" }] } },
});

function setUp() {
  const cluster = createFakeCluster({ kinds: [Deployment, ConfigMap] });
  return { cluster, applier: createApplier({ fieldManager: "test", transport: cluster }) };
}

describe("recording", () => {
  test("keeps what was asked of which object, and how it ended", async () => {
    const { cluster, applier } = setUp();
    await applier.apply(web);
    await applier.apply(web, { dryRun: true });
    await applier.apply(Deployment.status("web", "prod").withStatus({ replicas: 1 }), { force: false });
    await applier.get(ConfigMap, "absent", "prod");
    const target = { kind: "Deployment", namespace: "prod", name: "web", fieldManager: "test" };
    expect(cluster.writes).toMatchObject([
      { verb: "apply", ...target, force: true, status: 201, body: web.toJSON() },
      { verb: "apply", ...target, subresource: "status", force: false, status: 200 },
    ]);
    expect(cluster.requests.filter(({ dryRun }) => dryRun)).toHaveLength(1);
    expect(cluster.requests.at(-1)).toMatchObject({ verb: "get", kind: "ConfigMap", name: "absent", status: 404 });

    const before = cluster.requests;
    cluster.clearRequests();
    expect([cluster.requests, before.length > 0]).toEqual([[], true]);
  });

  test("shares no data with the store", async () => {
    const { cluster, applier } = setUp();
    await applier.apply(ConfigMap("c", "prod").withData({ a: "1" }));
    (cluster.writes[0]!.body as ConfigMap).data!.a = "2";
    cluster.get(ConfigMap, "c", "prod")!.data!.a = "3";
    expect(cluster.list(ConfigMap).map(({ data }) => data)).toEqual([{ a: "1" }]);
  });
});

describe("playing other clients", () => {
  test("update takes fields over, sends the status its own way, and is not recorded", async () => {
    const { cluster, applier } = setUp();
    const { object } = await applier.apply(web);
    const updated = cluster.update(
      object,
      { spec: { replicas: 5 }, status: { readyReplicas: 5 } },
      { fieldManager: "hpa" },
    );
    expect(ownersOf(updated as never)).toEqual({
      test: expect.not.arrayContaining(["spec.replicas"]),
      "hpa (Update)": ["spec.replicas"],
      "hpa (Update, status)": ["status.readyReplicas"],
    });
    expect(cluster.writes).toHaveLength(1);
    await expect(applier.apply(web, { force: false })).rejects.toMatchObject({ conflicts: [{ manager: "hpa" }] });
  });

  test("seed keeps an object's past, or gives it a creator", async () => {
    const { cluster, applier } = setUp();
    const manifest = { ...web.withUid("u-1").toJSON(), status: { replicas: 1 } };
    const seeded = cluster.seed(manifest, { fieldManager: "old" });
    expect(seeded).toMatchObject(manifest);
    expect(ownersOf(seeded as never)).toEqual({
      "old (Update)": expect.arrayContaining(["spec.replicas", "spec.strategy.type"]),
      "old (Update, status)": ["status.replicas"],
    });

    const copy = createFakeCluster({ kinds: [Deployment] }).seed(seeded);
    expect(copy).toEqual(seeded);

    const settings = ConfigMap("settings", "prod");
    expect(cluster.seed(settings.withData({ a: "1" })).metadata.managedFields).toBeUndefined();
    expect(Object.keys(ownersOf((await applier.apply(settings)).object as never))).toEqual([
      "before-first-apply (Update)",
    ]);
  });

  test("delete waits for finalizers, and a namespace takes its objects along", () => {
    const { cluster } = setUp();
    const held = cluster.seed(web.withFinalizers("example.com/hold"));
    cluster.delete(held);
    expect(cluster.get(Deployment, "web", "prod")?.metadata.deletionTimestamp).toBeDefined();
    cluster.update(held, { metadata: { finalizers: null } });
    expect(cluster.list(Deployment)).toEqual([]);

    for (const namespace of ["prod", "dev"]) cluster.seed(Secret("s", namespace));
    cluster.delete(cluster.seed(Namespace("prod")));
    expect(cluster.list(Secret).map(({ metadata }) => metadata.namespace)).toEqual(["dev"]);
  });

  test("mistakes are named", () => {
    const { cluster } = setUp();
    const seeded = cluster.seed(web);
    expect(() => cluster.seed(web)).toThrow(ApiError);
    expect(() => cluster.seed({ ...ConfigMap("c", "prod").toJSON(), dta: {} })).toThrow(/dta: unknown field/);
    expect(() => cluster.seed(Deployment("bare", "prod"))).toThrow("spec.selector: Required value");
    expect(() => cluster.seed({ apiVersion: "v1", kind: "Pod", metadata: { name: "p" } })).toThrow(
      /does not serve v1 Pod/,
    );
    expect(() => cluster.update(seeded, { spec: { replicas: -1 } })).toThrow(/greater than or equal to 0/);
    expect(() => cluster.update(seeded, { spec: { replica: 1 } } as never)).toThrow(/unknown field "spec.replica"/);
    expect(() => createFakeCluster({ kinds: [web as never] })).toThrow(InvalidConfigError);
    expect(() => createFakeCluster({ kind: [Deployment] } as never)).toThrow('Did you mean "kinds"?');
    expect(() => createFakeCluster({ requireNamespaces: "false" } as never)).toThrow("expected true or false");
    expect(() => cluster.get(Deployment, undefined as never)).toThrow(/^name: expected a string/);
    expect(() => cluster.list(undefined as never)).toThrow(/^kind: /);
    expect(() => cluster.update(seeded, {}, { fieldmanager: "a" } as never)).toThrow('Did you mean "fieldManager"?');
    expect(() => cluster.delete(seeded, { propagationPolicy: "orphan" as never })).toThrow('Did you mean "Orphan"?');
    expect(() => cluster.delete(undefined as never)).toThrow("object: expected an object, got undefined");
    expect(() => cluster.delete(Deployment as never, "web" as never)).toThrow(
      "object: expected an object, got a function",
    );
    expect(cluster.list(Deployment)).toEqual([seeded]);
  });
});

test.each([
  ["GET", "/apis/apps/v1/deployments?watch=true", undefined, "watches through request(), which cannot stream"],
  ["GET", "/api/v1/events?fieldSelector=source%3Db", undefined, "selecting Event objects by source"],
  ["DELETE", "/apis/apps/v1/namespaces/prod/deployments", undefined, "deleting a collection"],
  ["PUT", "/api/v1/namespaces/prod/finalize", undefined, 'the subresource "finalize"'],
  [
    "PATCH",
    "/apis/apps/v1/namespaces/prod/deployments/web",
    "application/strategic-merge-patch+json",
    "strategic merge patches",
  ],
  ["GET", "/openapi/v2", undefined, "GET /openapi/v2"],
])("%s %s is refused as not modelled", async (method, path, contentType, what) => {
  const { cluster } = setUp();
  cluster.seed(web);
  const { status, body } = await sendTo(cluster)(method, path, {}, contentType);
  expect([status, body.message]).toEqual([501, expect.stringContaining(`does not model ${what}.`)]);
});

test("a kind that is not served is named, and not retried", async () => {
  const cluster = createFakeCluster();
  const applying = createApplier({ fieldManager: "test", transport: cluster }).apply(web);
  await expect(applying).rejects.toThrow(/only the kinds given to createFakeCluster/);
  expect(cluster.writes).toHaveLength(1);
});

test("a CRD's kinds are served from its apply until its deletion", async () => {
  const { cluster, applier } = setUp();
  const { object: crd } = await applier.apply(unstructured(widget.crd!));
  const Widget = await applier.kind(widget.constructor.apiVersion, widget.constructor.kind);
  const { object } = await applier.apply(Widget.from({ metadata: { name: "w" }, spec: { ref: {} } }));
  expect(object).toMatchObject({ spec: { ref: { namespace: "default" } } });
  cluster.delete(crd);
  expect(() => cluster.list(Widget)).toThrow(/does not serve/);
  await applier.apply(unstructured(widget.crd!));
  expect(cluster.list(Widget)).toEqual([]);
});

/** All that the runtime reads of a schema. An object within itself is cut short. */
function outline(schema: Schema, above: readonly unknown[] = []): unknown {
  const { type, nullable = false, default: value } = schema;
  const traits = { type, nullable, value, atomic: "atomic" in schema && schema.atomic === true };
  if (schema.type === "list")
    return { ...traits, keys: schema.keys, set: schema.set, items: outline(schema.items, above) };
  if (schema.type === "map") return { ...traits, values: outline(schema.values, above) };
  if (schema.type !== "object" || above.includes(schema.fields)) return traits;
  const fields = Array.from(schema.fields(), ([name, field]) => [name, outline(field, [...above, schema.fields])]);
  return { ...traits, open: schema.open, meta: schema.objectMeta, fields: Object.fromEntries(fields) };
}

test.each([Lease, CoreEvent, Event, Secret, Namespace])(
  "its own table of $apiVersion $kind is the generated one",
  (constructor) => {
    const { apiVersion, kind, schema } = constructor["~kind"];
    const own = STANDARD_KINDS.find((table) => table.apiVersion === apiVersion && table.kind === kind)!;
    expect(outline(own.schema)).toEqual(outline(schema));
  },
);

test("its OpenAPI documents give back every built-in kind, and CRDs of every shape", async () => {
  const indexes = readdirSync("generated", { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith("index.ts"),
  );
  const modules = await Promise.all(indexes.map((file) => import(resolve("generated", file))));
  const builtIn = modules
    .flatMap((module) => Object.values<KindConstructor>(module))
    .filter((value) => "~kind" in value);
  const kinds = [...builtIn, ...customSubjects(12).map(({ constructor }) => constructor)];
  const send = sendTo(createFakeCluster({ kinds }));

  const links = Object.values<{ serverRelativeURL: string }>((await send("GET", "/openapi/v3")).body.paths);
  const documents = await Promise.all(links.map((link) => send("GET", link.serverRelativeURL)));
  const byName = (tables: Kind[]) =>
    Object.fromEntries(
      tables.map(({ apiVersion, kind, plural, namespaced, custom, status, scale, schema }) => [
        `${apiVersion} ${kind}`,
        { plural, namespaced, custom, status, scale, schema: outline(schema) },
      ]),
    );
  expect(builtIn.length).toBeGreaterThan(50);
  expect(byName(documents.flatMap(({ body }) => readOpenApiDocument(body)))).toEqual(
    byName(kinds.map((kind) => kind["~kind"])),
  );
});

test("it loads only the packages that read CRDs, and no built-in kind", async () => {
  const options = { bundle: true, write: false, metafile: true, platform: "node", packages: "external" } as const;
  const { inputs } = (await build({ entryPoints: ["src/testing/fake/fake-cluster.ts"], ...options })).metafile;
  const external = Object.values(inputs).flatMap(({ imports }) =>
    imports.filter((it) => it.external && !/^(\.|node:)/.test(it.path)),
  );
  expect([...new Set(external.map(({ path }) => path))].sort()).toEqual(["js-yaml", "re2js", "tinyglobby"]);
  expect(Object.keys(inputs).filter((file) => !file.startsWith("src/"))).toEqual([]);
});
