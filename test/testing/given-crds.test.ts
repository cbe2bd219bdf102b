import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createApplier, unstructured } from "gen-applyconfig";
import { createFakeCluster } from "gen-applyconfig/testing";
import { expect, onTestFinished, test } from "vitest";

const crd = (size = 1) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "apps.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "App", plural: "apps" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { size: { type: "integer", default: size } } } },
      },
    ],
  },
});
const app = { apiVersion: "example.com/v1", kind: "App", metadata: { name: "a", namespace: "prod" } };

function folderWith(content: object) {
  const folder = mkdtempSync(join(tmpdir(), "crds-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, "app.yaml"), JSON.stringify(content));
  return folder;
}

test("serves the CRDs of files, folders, globs and objects, with no request recorded", async () => {
  const folder = folderWith(crd());
  for (const source of [folder, join(folder, "app.yaml"), join(folder, "*.yaml"), crd(), unstructured(crd())]) {
    const cluster = createFakeCluster({ crds: [source] });
    expect(cluster.requests).toEqual([]);
    const { object } = await createApplier({ fieldManager: "test", transport: cluster }).apply(unstructured(app));
    expect(object).toMatchObject({ size: 1 });
  }
});

test("reads the files of one array once, and shares no object between fakes", () => {
  const crds = [folderWith(crd())];
  createFakeCluster({ crds }).delete(crd());
  rmSync(crds[0]!, { recursive: true });
  expect(createFakeCluster({ crds }).seed(app)).toMatchObject({ size: 1 });
});

test("sees a change to the array or to a CRD in it", () => {
  const crds = [crd()];
  createFakeCluster({ crds });
  crds[0]!.spec.versions[0]!.schema.openAPIV3Schema.properties.size.default = 2;
  expect(createFakeCluster({ crds }).seed(app)).toMatchObject({ size: 2 });
  crds.push(crd(3));
  expect(createFakeCluster({ crds }).seed(app)).toMatchObject({ size: 3 });
});

test.for([
  ["config/crd", 'crds: expected an array, as in ["config/crd"]'],
  [["http://127.0.0.1:1/crd.yaml"], "crds[0]: the fake cluster reads no URL"],
  [["no/such/folder"], "no/such/folder"],
  [[{ ...crd(), apiVersion: "apiextensions.k8s.io/v1beta1" }], "apps.example.com is not of apiextensions.k8s.io/v1"],
  [[crd(), app], "crds[1]: is not a CustomResourceDefinition"],
  [[{ ...crd(), metadata: { name: "apps" } }], 'must be spec.names.plural+"."+spec.group'],
] as const)("refuses %j", ([crds, message]) => {
  expect(() => createFakeCluster({ crds: crds as never })).toThrow(message);
});
