import { expect, test } from "vitest";
import { object, sampleCrd, text } from "../../support/sample-crds.js";
import { generateIn, testProject, yamlOf } from "../../support/test-project.js";

const good = sampleCrd("Good");
const bad = sampleCrd("Bad", undefined, { group: "bad.io" });
const withSpec = (part: object) => ({ ...bad, spec: { ...bad.spec, ...part } });
const xrd = {
  ...withSpec({ names: { kind: "Bad" } }),
  apiVersion: "apiextensions.crossplane.io/v1",
  kind: "CompositeResourceDefinition",
};

test.each([
  ["a bad scope", withSpec({ scope: "Global" })],
  ["no plural", withSpec({ names: { kind: "Bad" } })],
  ["no versions", withSpec({ versions: [] })],
  ["a version twice", withSpec({ versions: [...bad.spec.versions, ...bad.spec.versions] })],
  ["a version with no `served`", withSpec({ versions: [{ name: "v1" }] })],
  ["a bad type", sampleCrd("Bad", { a: { type: "text" } }, { group: "bad.io" })],
  ["an XRD's missing plural", xrd],
])("a definition with %s stops the run only if the filters choose it", async (_fault, broken) => {
  const project = testProject({ "crds/all.yaml": yamlOf(good, broken) });
  const onWarning = (message: string) => expect.fail(message);
  for (const filter of [{ exclude: ["bad.io"] }, { exclude: ["*/*/Bad"] }, { include: ["example.com/v1/Good"] }]) {
    // The second run reads the cache.
    for (const stale of [expect.anything(), false]) {
      expect(await generateIn(project, { ...filter, onWarning })).toMatchObject({ kinds: 1, stale });
    }
  }
  for (const filter of [{}, { include: ["bad.io"] }, { exclude: ["example.com"] }]) {
    await expect(generateIn(project, filter)).rejects.toThrow(/all\.yaml:\d+:\d+: /);
  }
});

test("a CRD that is not structural gets one warning in every run, at the line where it now stands", async () => {
  const loose = yamlOf(sampleCrd("Loose", { a: { description: "No type." }, b: object({ c: {} }), d: text }));
  const project = testProject();
  for (const before of ["", "", `${yamlOf(good)}---\n`, `# moved\n${yamlOf(good)}---\n`]) {
    project.write({ "crds/all.yaml": before + loose });
    const warnings: string[] = [];
    await generateIn(project, { onWarning: (message) => warnings.push(message) });
    const line = (before + loose).split("\n").findIndex((each) => each.includes("No type."));
    expect(warnings).toEqual([
      expect.stringMatching(`all.yaml:${line}:\\d+: spec\\.a .* not structural.* lists 1 more`),
    ]);
  }
  await generateIn(project, { exclude: ["*/*/Loose"], onWarning: (message) => expect.fail(message) });
});

test("a version with more schemas than the limit is refused", { tags: ["slow"] }, async () => {
  const fields = Object.fromEntries(Array.from({ length: 100_000 }, (_, index) => [`f${index}`, text]));
  const project = testProject({ "crds/wide.json": JSON.stringify(sampleCrd("Wide", fields)) });
  await expect(generateIn(project)).rejects.toThrow(/wide\.json:1:\d+: the root has more than 100,000 schemas/);
});
