// @module-tag slow
import { expect, test } from "vitest";
import { object, sampleCrd, text } from "../../support/sample-crds.js";
import { testProject, yamlOf } from "../../support/test-project.js";
import { listOf, named } from "./lists.js";

const widget = yamlOf(sampleCrd("Widget", { ports: listOf(named), users: listOf(object({ name: text })) }));
const line = widget.split("\n").findIndex((each) => each.includes("ports:")) + 1;

test("a report has the place, the rule, the consequence, the cure and the Go markers, and no colour in a pipe", async () => {
  const { code, stdout, stderr } = await testProject({ "w.yaml": widget }).cli(["lint", "w.yaml"], {
    env: { CI: "true" },
  });
  expect(code).toBe(1);
  for (const part of [
    `w.yaml:${line}:17  spec.ports`,
    "unkeyed-list",
    "two managers",
    "Fix: Add x-kubernetes-list-type",
    "+listMapKey=name",
  ]) {
    expect(stdout).toContain(part);
  }
  expect(stdout).not.toContain("\x1b");
  expect(stderr).toBe("2 findings in 1 kind; --fix can key 1 list.\n");
});

test("--json has every fact of a finding", async () => {
  const { stdout } = await testProject().cli(["lint", "-", "--json"], { input: widget });
  const { findings, ...rest } = JSON.parse(stdout);
  expect(rest).toEqual({ kinds: 1, fixed: [] });
  expect(findings[0]).toEqual({
    ...{ file: "<stdin>", line, column: 17, apiVersion: "example.com/v1", kind: "Widget", path: "spec.ports" },
    ...{ rule: "unkeyed-list", key: "name", fixable: true, kubebuilder: ["+listType=map", "+listMapKey=name"] },
    ...{ message: expect.any(String), consequence: expect.any(String), cure: expect.any(String) },
  });
  expect(findings[1]).toMatchObject({ fixable: false, reason: expect.stringContaining("required or defaulted") });
});

test("--fix warns of duplicates and says why it left a list; the config turns that one off", async () => {
  const project = testProject({ "w.yaml": widget });
  expect(await project.cli(["lint", "w.yaml", "--fix"])).toEqual({
    code: 1,
    stdout: expect.stringMatching(/fixed .*spec\.ports.*--fix skips it: a key must be required.*spec\.users/s),
    stderr: expect.stringMatching(/same key twice.*generated from Go.*Fixed 1 list\. 1 finding left/s),
  });
  project.write({ "gen-applyconfig.yaml": "sources: [w.yaml]\nlint:\n  ignore:\n    - path: spec.users\n" });
  expect(await project.cli(["lint"])).toEqual({ code: 0, stdout: "", stderr: "No findings in 1 kind.\n" });
  expect(await project.cli([])).toMatchObject({ code: 0 });
});

test("--fix writes nothing while any target is at fault, and fixes a file that targets share once", async () => {
  const both = widget + "---\n" + yamlOf(sampleCrd("Gadget", { ports: listOf(named) }));
  const config = (last: string) =>
    `targets: [{ out: a, sources: [w.yaml], include: [example.com/v1/Gadget] }, { out: b, sources: [${last}] }]`;
  const project = testProject({ "w.yaml": both, "gen-applyconfig.yaml": config("missing.yaml") });
  expect(await project.cli(["lint", "--fix"])).toMatchObject({ code: 2 });
  expect(project.read("w.yaml")).toBe(both);
  project.write({ "gen-applyconfig.yaml": config("w.yaml") });
  expect((await project.cli(["lint", "--fix"])).stderr).toContain("Fixed 2 lists.");
  expect(project.read("w.yaml").match(/list-type: map/g)).toHaveLength(2);
});

test("many findings of one sort take few lines, unless --all is given", async () => {
  const lists = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`list${index}\x9b`, listOf(named)]));
  const project = testProject({ "w.json": JSON.stringify(sampleCrd("Widget", lists)) });
  const { stdout } = await project.cli(["lint", "w.json"]);
  expect(stdout.split("\n").length).toBeLessThan(25);
  expect(stdout).toContain("and 192 more");
  expect(stdout).not.toContain("\x9b");
  expect((await project.cli(["lint", "w.json", "--all"])).stdout.match(/^ +w\.json:/gm)).toHaveLength(200);
});

test.each([
  [[], /Nothing to read/],
  [["missing.yaml"], /missing.yaml: no such file/],
  [["package.json"], /No schema found in package.json/],
  [["-", "w.yaml", "--fix"], /<stdin>: --fix rewrites files/],
  [["--cluster", "--fix"], /never a cluster/],
  [["w.yaml", "--config", "typo.yaml"], /typo.yaml:1:18: lint.disable\[0\]: expected .*"unkeyed-list"/],
])("lint %j exits 2", async (args, message) => {
  const project = testProject({ "w.yaml": widget, "typo.yaml": "lint: {disable: [unkeyed]}" });
  const result = await project.cli(["lint", ...args], { input: widget });
  expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
  expect(project.read("w.yaml")).toBe(widget);
});
