import { expect, test } from "vitest";
import { lint } from "../../../src/tools/lint/lint.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { sampleCrd } from "../../support/sample-crds.js";
import { generateIn, testProject, yamlOf } from "../../support/test-project.js";

const fields = `{
  n: { type: string }, "y": { type: string }, 010: { type: string }, 404: { type: string }, true: { type: string },
  mode: { type: string, enum: [on, "off", auto] }, flag: { type: boolean, enum: [yes] } }`.replaceAll("\n", "");
const crd = yamlOf(sampleCrd("Point", "FIELDS" as never)).replace("FIELDS", fields);

test("lint names each word that YAML reads as something else", async () => {
  const withDefault = crd.replace("auto]", "auto], default: no");
  const { findings } = await lint({ sources: [testProject({ crd: withDefault }).path("crd")] });
  expect(findings.map(({ rule, path, message }) => `${rule}: ${path} ${message}`)).toEqual([
    'unquoted-word: spec["8"] is written 010 with no quotes, so the field is named 8',
    "unquoted-word: spec.false is written n with no quotes, so the field is named false",
    "unquoted-word: spec.mode is a string, but its enum has on with no quotes, which is the boolean true",
    "unquoted-word: spec.mode is a string, but its default is the boolean false",
  ]);
});

describeOnCluster("kubectl", {}, (cluster) => {
  test("installs the fields that the builders have", async () => {
    const project = testProject({ "crds/p.yaml": crd });
    await generateIn(project);
    const { stdout } = await cluster().kubectl(["create", "--dry-run=server", "-o", "json", "-f", "-"], { input: crd });
    const { properties } = JSON.parse(stdout).spec.versions[0].schema.openAPIV3Schema.properties.spec;
    expect(Object.keys(properties)).toEqual(["8", "404", "false", "flag", "mode", "true", "y"]);
    expect(project.read("generated/example.com/v1/kinds/Point.ts")).toContain("withFalse(");
  });
});
