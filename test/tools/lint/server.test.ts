import { ApplyConflictError, createApplier } from "gen-applyconfig";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { lint } from "../../../src/tools/lint/lint.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { closedAfterTest } from "../../support/for-one-test.js";
import { keyedList, object, sampleCrd, text } from "../../support/sample-crds.js";
import { generateIn, testProject, yamlOf } from "../../support/test-project.js";
import { waitFor } from "../../support/wait-for.js";
import { FIXABLE, LEFT, listOf, named } from "./lists.js";

const withSpec = (spec: object, kind = "Sample") => sampleCrd(kind, {}, { root: object({ spec }) });

/** The spec with the markers on its list, whether or not `--fix` would put them there. */
function forced(spec: object): object {
  const { ports } = (spec as { properties: { ports: { items: object } } }).properties;
  return { ...spec, properties: { ports: { ...ports, ...keyedList(ports.items, "name") } } };
}

describeOnCluster("lint, judged by a server", {}, (cluster) => {
  const statusOf = async (crd: object): Promise<number> =>
    (await cluster().request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All", crd)).status;
  const applierOf = (fieldManager: string, options: object = {}) =>
    closedAfterTest(createApplier({ fieldManager, kubeConfig: cluster().kubeConfig, ...options }));

  test("two managers overwrite each other's items, and share the list once it is fixed", async () => {
    const project = testProject({ "crds/w.yaml": yamlOf(sampleCrd("Widget", { ports: listOf(named) })) });
    const [a, b] = [applierOf("a"), applierOf("b")];
    const install = async (out: string) => {
      await cluster().installCrds([parse(project.read("crds/w.yaml"))]);
      await generateIn(project, { out });
      const { Widget } = await import(project.path(`${out}/example.com/v1/index.ts`));
      return async (applier: typeof a, name: string, ...ports: string[]) => {
        const config = Widget(name, "default").withSpec({ ports: ports.map((each) => ({ name: each })) });
        const { object: stored } = await applier.apply(config);
        return (stored as unknown as { spec: { ports: { name: string }[] } }).spec.ports.map((port) => port.name);
      };
    };
    let apply = await install("before");
    await apply(a, "before", "web");
    expect(await apply(b, "before", "admin")).toEqual(["admin"]);

    const live = await project.cli(["lint", "--cluster", "--json"], { env: { KUBECONFIG: cluster().kubeConfigFile } });
    expect(JSON.parse(live.stdout).findings).toMatchObject([
      { file: "cluster widgets.example.com", path: "spec.ports" },
    ]);
    expect(await project.cli(["lint", "crds"])).toMatchObject({ code: 1 });
    expect(await project.cli(["lint", "crds", "--fix"])).toMatchObject({ code: 0 });
    apply = await install("after");
    const twice = {
      apiVersion: "example.com/v1",
      kind: "Widget",
      metadata: { name: "twice" },
      spec: { ports: [{ name: "a" }, { name: "a" }] },
    };
    const create = () => cluster().request("POST", "/apis/example.com/v1/namespaces/default/widgets?dryRun=All", twice);
    await waitFor("duplicates to be refused, as the warning says", async () => (await create()).status === 422);

    await apply(a, "after", "web");
    expect(await apply(b, "after", "admin")).toEqual(["web", "admin"]);
    expect(await apply(a, "after")).toEqual(["admin"]);
  });

  test("the shape of the endless reconcile is found, and makes equal applies conflict", async () => {
    const ref = object(
      { name: text, namespace: { ...text, default: "default-namespace" } },
      { "x-kubernetes-map-type": "atomic" },
    );
    const crd = sampleCrd("Machine", { infrastructureRef: ref }, { group: "machines.example.com" });
    const project = testProject({ "crds/m.yaml": yamlOf(crd) });
    const { findings } = JSON.parse((await project.cli(["lint", "crds", "--json"])).stdout);
    expect(findings).toMatchObject([{ rule: "default-in-atomic", path: "spec.infrastructureRef.namespace" }]);
    await cluster().installCrds([crd]);
    await generateIn(project);
    const { Machine } = await import(project.path("generated/machines.example.com/v1/index.ts"));
    const machine = Machine("m", "default").withSpec({ infrastructureRef: { name: "a" } });
    const plain = { force: false, fillAtomicDefaults: false };
    await applierOf("a", plain).apply(machine);
    await expect(applierOf("b", plain).apply(machine)).rejects.toThrow(ApplyConflictError);
  });

  test.each(Object.entries(FIXABLE))("a fixed list with %s is accepted", async (_title, spec) => {
    const project = testProject({ crd: JSON.stringify(withSpec(spec)) });
    await lint({ sources: [project.path("crd")], fix: true });
    const fixed = JSON.parse(project.read("crd"));
    expect(fixed).toEqual(withSpec(forced(spec)));
    expect(await statusOf(fixed)).toBe(201);
  });

  test.each(Object.entries(LEFT).filter(([, [, , invalid]]) => invalid))(
    "markers with %s are refused",
    async (_title, [spec]) => {
      expect([await statusOf(withSpec(spec)), await statusOf(withSpec(forced(spec)))]).toEqual([201, 422]);
    },
  );

  test("markers would let an immutable list be reordered, and make a default invalid", async () => {
    const [immutable, defaulted] = [LEFT["an immutable parent"]![0], LEFT["a default with a name twice"]![0]];
    const specs = {
      Immutable: immutable,
      Reordered: forced(immutable),
      Defaulted: defaulted,
      Doubled: forced(defaulted),
    };
    await cluster().installCrds(Object.entries(specs).map(([kind, spec]) => withSpec(spec, kind)));
    const outcome = async (kind: string, spec: object, next = spec): Promise<number> => {
      const path = `/apis/example.com/v1/namespaces/default/${kind.toLowerCase()}s`;
      const { status } = await cluster().request("POST", path, {
        apiVersion: "example.com/v1",
        kind,
        metadata: { name: "a" },
        spec,
      });
      return status >= 300
        ? status
        : (await cluster().request("PATCH", `${path}/a`, { spec: next }, "application/merge-patch+json")).status;
    };
    const ports = [{ name: "a" }, { name: "b" }];
    const reorder = (kind: string) => outcome(kind, { ports }, { ports: ports.toReversed() });
    expect([await reorder("Immutable"), await reorder("Reordered")]).toEqual([422, 200]);
    expect([await outcome("Defaulted", {}), await outcome("Doubled", {})]).toEqual([200, 422]);
  });

  test("a set of objects is accepted only if they are atomic", async () => {
    const setOf = (items: object) => sampleCrd("Sample", { a: listOf(items, { "x-kubernetes-list-type": "set" }) });
    expect([
      await statusOf(setOf(named)),
      await statusOf(setOf({ ...named, "x-kubernetes-map-type": "atomic" })),
    ]).toEqual([422, 201]);
  });

  test.each([
    ["Objects", { ...named, "x-kubernetes-map-type": "atomic" }, { name: "a" }],
    ["Lists", listOf(text), ["a"]],
  ])("a set of %s cannot be applied, and leaves its object untracked", async (name, items, item) => {
    const kind = `${name}Set`;
    await cluster().installCrds([sampleCrd(kind, { a: listOf(items, { "x-kubernetes-list-type": "set" }) })]);
    const path = `/apis/example.com/v1/namespaces/default/${kind.toLowerCase()}s`;
    const body = { apiVersion: "example.com/v1", kind, metadata: { name: "a" }, spec: { a: [item] } };
    const applied = await cluster().request("PATCH", `${path}/a?fieldManager=a`, body, "application/apply-patch+yaml");
    const created = await cluster().request("POST", path, body);
    expect([applied.status, created.status, created.body.metadata.managedFields]).toEqual([500, 201, undefined]);
  });
});

describeOnCluster("lint, judged by a server that takes v1beta1", { version: "1.21.2" }, (cluster) => {
  test("markers would make a CRD invalid whose schema is not structural", async () => {
    const statusOf = async (spec: object): Promise<number> => {
      const crd = { ...withSpec({ ...spec, type: undefined }), apiVersion: "apiextensions.k8s.io/v1beta1" };
      const [{ schema, ...version }] = crd.spec.versions as [(typeof crd.spec.versions)[0]];
      const body = { ...crd, spec: { ...crd.spec, versions: [version], validation: schema } };
      return (await cluster().request("POST", `/apis/${crd.apiVersion}/customresourcedefinitions?dryRun=All`, body))
        .status;
    };
    const spec = object({ ports: listOf(named) });
    expect([await statusOf(spec), await statusOf(forced(spec))]).toEqual([201, 422]);
  });
});

for (const [version, applyBeside, keepsManagers] of [
  ["1.34.3", 200, true],
  ["1.29.4", 200, true],
  ["1.21.2", 500, false],
] as const) {
  describeOnCluster(`an object with a key twice, once its list is keyed on ${version}`, { version }, (cluster) => {
    test("fares as the warning of --fix says", async () => {
      const spec = object({ ports: listOf(named), note: text });
      const path = "/apis/example.com/v1/namespaces/default/samples";
      const twice = { ports: [{ name: "a" }, { name: "a", port: 1 }] };
      const sample = (name: string, fields: object) => ({
        apiVersion: "example.com/v1",
        kind: "Sample",
        metadata: { name },
        spec: fields,
      });
      const apply = async (manager: string, fields: object) =>
        (
          await cluster().request(
            "PATCH",
            `${path}/a?fieldManager=${manager}`,
            sample("a", fields),
            "application/apply-patch+yaml",
          )
        ).status;
      await cluster().installCrds([withSpec(spec)]);
      expect(await apply("a", twice)).toBe(201);

      await cluster().installCrds([withSpec(object({ ports: keyedList(named, "name"), note: text }))]);
      const create = () => cluster().request("POST", `${path}?dryRun=All`, sample("b", twice));
      await waitFor("the new schema", async () => (await create()).status === 422);
      expect([await apply("a", twice), await apply("b", { note: "a" })]).toEqual([500, applyBeside]);
      const updated = await cluster().request(
        "PATCH",
        `${path}/a`,
        { spec: { note: "b" } },
        "application/merge-patch+json",
      );
      expect([updated.status, "managedFields" in updated.body.metadata]).toEqual([200, keepsManagers]);
    });
  });
}
