import { createApplier, InvalidConfigError } from "gen-applyconfig";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { Project } from "../support/project.js";
import { keyedList, object, sampleCrd, text } from "../support/sample-crds.js";
import { generateIn, yamlOf } from "../support/test-project.js";

const free = { "x-kubernetes-preserve-unknown-fields": true };
const port = { "x-kubernetes-int-or-string": true, anyOf: [{ type: "integer" }, text] };

/** Shapes that controller-gen seldom writes, each with values that a server takes and values that it refuses. */
const SHAPES: Record<string, [schema: object, taken: unknown[], refused?: unknown[]]> = {
  objectOrOther: [{ ...free, properties: { a: text } }, ["text", [1], { a: "x", b: 1 }]],
  listOrOther: [{ ...free, items: text }, ["text", ["a"], { a: 1 }]],
  mapOrOther: [{ ...free, additionalProperties: text }, ["text", { a: "b" }]],
  typelessWithKeys: [
    { ...free, properties: { list: keyedList(object({ a: text }, { required: ["a"] }), "a") } },
    [{ list: [{ a: "x" }], other: 1 }],
    [{ list: [{ a: "x" }, { a: "x" }] }],
  ],
  freeItems: [{ type: "array", items: free }, [[null, 1, { a: null }]]],
  formatOnly: [{ ...text, format: "int-or-string" }, ["80"], [80]],
  binary: [{ ...text, format: "binary" }, ["a"], [1]],
  anyEntries: [{ type: "object", additionalProperties: true }, [{ a: 1, b: null }]],
  noEntries: [{ type: "object", additionalProperties: false }, [{}], [{ a: 1 }]],
  ports: [keyedList(object({ port }, { required: ["port"] }), "port"), [[{ port: 80 }, { port: "80" }]], [[{}]]],
  choice: [
    object({ a: text, b: text }, { oneOf: [{ not: { required: ["a"] } }, { required: ["a"] }] }),
    [{ a: "x" }, { b: "x" }],
    [{ c: "x" }],
  ],
};

const properties = Object.fromEntries(Object.entries(SHAPES).map(([name, [schema]]) => [name, schema]));
const root = object({
  kind: { ...text, enum: ["Mesh"] },
  metadata: object({ name: { ...text, maxLength: 20 } }),
  spec: object(properties),
});
const crd = sampleCrd("Mesh", {}, { root });

describeOnCluster("builders take what a server takes", {}, (cluster) => {
  const project = new Project({ "crds/mesh.yaml": yamlOf(crd) });
  beforeAll(() => Promise.all([cluster().installCrds([crd]), generateIn(project)]));
  afterAll(() => project.remove());

  test.each(Object.entries(SHAPES))("%s", async (field, [, taken, refused = []]) => {
    const { Mesh } = await import(project.path("generated/example.com/v1/index.ts"));
    const applier = closedAfterTest(createApplier({ fieldManager: "a", kubeConfig: cluster().kubeConfig }));
    for (const value of taken) {
      const config = Mesh("a", "default").withSpec({ [field]: value });
      expect((await applier.apply(config, { dryRun: true })).object).toHaveProperty("spec", { [field]: value });
    }
    for (const value of refused) {
      const spec = { [field]: value };
      const manifest = { apiVersion: "example.com/v1", kind: "Mesh", metadata: { name: "a" }, spec };
      const path = "/apis/example.com/v1/namespaces/default/meshs/a?fieldManager=a&dryRun=All";
      expect([422, 500]).toContain(
        (await cluster().request("PATCH", path, manifest, "application/apply-patch+yaml")).status,
      );
      expect(() => Mesh("a", "default").withSpec(spec)).toThrow(InvalidConfigError);
    }
  });
});
