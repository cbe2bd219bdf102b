// @module-tag slow
import { expect, test } from "vitest";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { everyShape, keyedList, object, sampleCrd, text } from "../../support/sample-crds.js";
import { testProject, yamlOf } from "../../support/test-project.js";
import { waitFor } from "../../support/wait-for.js";

const item = object({ name: text }, { required: ["name"] });
const before = sampleCrd("Widget", { ports: { type: "array", items: item } });
const grown = sampleCrd("Widget", { ports: { type: "array", items: item }, size: text });
const keyed = sampleCrd("Widget", { ports: keyedList(item, "name") });
const files = { "old.yaml": yamlOf(before), "grown.yaml": yamlOf(grown), "keyed.yaml": yamlOf(keyed) };
const summary = (stdout: string): string[] =>
  JSON.parse(stdout).changes.map((each: Record<string, string>) => `${each.class} ${each.kind} ${each.path}`.trim());

test("only a breaking change exits 1, and swapping the sides turns an addition into one", async () => {
  const project = testProject(files);
  expect(await project.cli(["diff", "old.yaml", "old.yaml"])).toEqual({
    code: 0,
    stdout: "",
    stderr: "No changes; both sides have 1 kind.\n",
  });
  expect(await project.cli(["diff", "-", "grown.yaml"], { input: JSON.stringify(before) })).toMatchObject({
    code: 0,
    stdout: "Widget (example.com/v1)\n  compatible  field-added: spec.size: is new.\n\n",
  });
  const { code, stdout } = await project.cli(["diff", "grown.yaml", "old.yaml", "--json"]);
  const line = files["grown.yaml"].split("\n").findIndex((each) => each.includes("size:")) + 1;
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toEqual({
    kinds: 1,
    breaking: 1,
    changes: [
      {
        ...{ class: "field-removed", breaking: true, apiVersion: "example.com/v1", kind: "Widget", path: "spec.size" },
        ...{ message: "is gone: an apply that sets it is refused.", file: "grown.yaml", line, column: 17 },
      },
    ],
  });
});

test("kinds are matched however they are spread over files, and filters need match one side only", async () => {
  const others = ["A", "B", "C", "D", "E"].map((kind) => sampleCrd(kind));
  const project = testProject({
    "old/all.json": JSON.stringify({ kind: "List", items: [before, ...others, sampleCrd("Gone")] }),
    "new/1.yaml": yamlOf(...others.toReversed()),
    "new/2.yaml": yamlOf(keyed, others[0]!),
  });
  const run = async (...args: string[]) => summary((await project.cli(["diff", "--json", ...args])).stdout);
  expect(await run("old", "new")).toEqual(["kind-removed Gone", "merge-changed Widget spec.ports"]);
  expect(await run("new", "old")).toEqual(["kind-added Gone", "merge-changed Widget spec.ports"]);
  expect(await run("old", "new", "--include", "*/*/Gone")).toEqual(["kind-removed Gone"]);
});

test("a type that holds itself is compared once", async () => {
  const gvk = { group: "tree.io", version: "v1", kind: "Tree" };
  const node = { $ref: "#/components/schemas/tree.Node" };
  const document = (value: object) =>
    JSON.stringify({
      openapi: "3.0.0",
      paths: { "/apis/tree.io/v1/trees/{name}": { patch: { "x-kubernetes-group-version-kind": gvk } } },
      components: {
        schemas: {
          "tree.Tree": object({ spec: node }, { "x-kubernetes-group-version-kind": [gvk] }),
          "tree.Node": object({ value, left: node, children: { type: "array", items: node } }),
        },
      },
    });
  const project = testProject({ "a.json": document(text), "b.json": document({ type: "boolean" }) });
  expect(summary((await project.cli(["diff", "a.json", "b.json", "--json"])).stdout)).toEqual([
    "type-changed Tree spec.value",
  ]);
});

test("text from a schema cannot drive the terminal", async () => {
  const project = testProject({ ...files, "odd.json": JSON.stringify(sampleCrd("Widget", { "\x1b[2J\x9b": text })) });
  for (const flags of [[], ["--json"]]) {
    const { stdout } = await project.cli(["diff", "old.yaml", "odd.json", ...flags]);
    expect(stdout).toContain("u009b");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  }
});

test.each([
  [["missing.yaml", "broken.yaml"], /^missing.yaml: no such file.*\nbroken.yaml:\d+:\d+: invalid YAML/],
  [["broken.yaml", "broken.yaml"], /^broken.yaml:\d+:\d+: invalid YAML[^\n]*\n$/],
  [["old.yaml", "empty.yaml"], /empty.yaml: is empty/],
  [["empty.yaml", "cluster"], /empty.yaml: is empty/],
  [["old.yaml", "*d.yaml"], /Widget differs from the one at/],
  [["old.yaml", "old.yaml", "--include", "nope"], /--include nope matches nothing/],
  [["old.yaml", "old.yaml", "--exclude", "*"], /--exclude leaves nothing/],
  [["old.yaml", "old.yaml", "--context", "a"], /OLD or NEW must be cluster/],
  [["-", "-"], /only one of OLD and NEW/],
  [["old.yaml"], /missing required argument 'new'/],
])("diff %j exits 2", async (args, message) => {
  const project = testProject({ ...files, "broken.yaml": "a: [", "empty.yaml": "" });
  expect(await project.cli(["diff", ...args])).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});

describeOnCluster("diff with a cluster", {}, (cluster) => {
  const restricted = sampleCrd("Strict", {
    port: { "x-kubernetes-int-or-string": true, anyOf: [{ type: "integer" }, { type: "string" }], pattern: "^a" },
    size: {
      type: "integer",
      maximum: 2 ** 63,
      exclusiveMaximum: false,
      "x-kubernetes-validations": [{ rule: "self > 0" }],
    },
    one: object(
      { a: text, b: { ...text, nullable: true } },
      { required: ["b"], oneOf: [{ required: ["a"] }, { required: [] }] },
    ),
    mail: { ...text, format: "email", nullable: false },
  });
  const crds = [everyShape, restricted, before];
  const start = async (extra: Record<string, string> = {}) => {
    await cluster().installCrds(crds);
    const project = testProject({ ...files, "all.yaml": yamlOf(...crds), ...extra });
    const env = { KUBECONFIG: cluster().kubeConfigFile };
    return { project, run: (...args: string[]) => project.cli(["diff", "--json", ...args], { env }) };
  };
  const fetchOpenApi = async (path: string): Promise<string> => {
    let document = "";
    await waitFor(path, async () => {
      document = (await cluster().request("GET", path)).text;
      return crds.every(({ spec }) => document.includes(`com.example.v1.${spec.names.kind}"`));
    });
    return document;
  };

  test("an installed CRD shows no change, and the cluster's other kinds are left out", async () => {
    const { run } = await start({ "new.yaml": yamlOf(sampleCrd("New", undefined, { group: "new.io" })) });
    expect(JSON.parse((await run("all.yaml", "cluster")).stdout)).toEqual({ kinds: 3, breaking: 0, changes: [] });
    expect(summary((await run("cluster", "keyed.yaml")).stdout)).toEqual(["merge-changed Widget spec.ports"]);
    expect(summary((await run("cluster", "new.yaml")).stdout)).toEqual(["kind-added New"]);
    expect(summary((await run("cluster", "old.yaml", "--include", "example.com")).stdout)).toEqual([
      "kind-removed Gadget",
      "kind-removed Strict",
    ]);
  });

  test("CRDs, OpenAPI v3 and OpenAPI v2 of one cluster agree, and a real change still shows", async () => {
    const { project, run } = await start();
    project.write({
      "v3.json": await fetchOpenApi("/openapi/v3/apis/example.com/v1"),
      "v2.json": await fetchOpenApi("/openapi/v2"),
    });
    expect(summary((await run("all.yaml", "v3.json")).stdout)).toEqual([]);
    for (const sides of [
      ["v2.json", "cluster"],
      ["cluster", "v2.json"],
      ["v2.json", "v3.json", "--include", "example.com"],
    ]) {
      const { stdout, stderr } = await run(...sides);
      expect(summary(stdout)).toEqual([]);
      expect(JSON.parse(stdout).kinds).toBeGreaterThan(sides.includes("cluster") ? 50 : 2);
      expect(stderr).toContain("One side is OpenAPI v2");
    }
    expect(summary((await run("v2.json", "keyed.yaml", "--include", "*/*/Widget")).stdout)).toEqual([
      "merge-changed Widget spec.ports",
    ]);
  });
});
