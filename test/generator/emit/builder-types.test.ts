// @module-tag slow
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Project } from "../../support/project.js";
import { everyShape, keyedList, object, sampleCrd, text } from "../../support/sample-crds.js";
import { generateIn, yamlOf } from "../../support/test-project.js";
import { openInEditor } from "./editor.js";

const names = (...fields: string[]) => Object.fromEntries(fields.map((name) => [name, text]));
const container = object({ ...names("name", "image"), args: { type: "array", items: text } }, { required: ["name"] });

const crds = [
  everyShape,
  sampleCrd(
    "Clash",
    names(
      "max_size",
      "maxSize",
      "baseUrl",
      "baseURL",
      "withRetry",
      "constructor",
      "toString",
      "toJSON",
      "__proto__",
      "-D",
      "a.b",
      "名",
    ),
  ),
  sampleCrd("Choice", { op: { ...text, enum: ["<>", "=", "", 'a"b'] }, code: { type: "integer", enum: [200, -1] } }),
  sampleCrd(
    "Loose",
    {},
    {
      root: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
      versions: [{ subresources: { status: {} } }],
    },
  ),
  sampleCrd("Flat", {}, { root: object(names("labels", "Metadata", "status")), scope: "Cluster" }),
  sampleCrd("Runner", { containers: keyedList(container, "name"), template: object({ metadata: { type: "object" } }) }),
  sampleCrd("Farm", {
    plots: { type: "object", additionalProperties: object({ area: { type: "number" } }) },
    rows: { type: "array", items: { type: "array", items: text } },
  }),
  sampleCrd("Old", undefined, { versions: [{}, { name: "v1beta1", deprecated: true, deprecationWarning: "Use v1." }] }),
  ...["Object", "Record", "Date", "Omit", "Array", "Index", "lower", "two-words", "Job", "JobBuilder", "Spec"].map(
    (kind) =>
      sampleCrd(kind, {
        at: { ...text, format: "date-time" },
        job: object({ a: text }),
        jobBuilder: object({ b: text }),
      }),
  ),
];

const project = new Project({ "crds/all.yaml": yamlOf(...crds) });
for (const name of ["built-in.ts", "custom.ts"])
  project.write({ [name]: readFileSync(join(import.meta.dirname, "fixtures", name)) });
beforeAll(() => generateIn(project));
afterAll(() => project.remove());

test.each([
  { module: "nodenext" },
  { module: "esnext", moduleResolution: "bundler", exactOptionalPropertyTypes: false },
])("what must compile does, and what must not does not, under %j", async (options) =>
  expect(await project.tsc(["generated", "built-in.ts", "custom.ts"], options)).toBe(""),
);

test("hovering shows the description, the default, the merge rule and a deprecation", () => {
  const source = `import { Gadget } from "./generated/example.com/v1/index.js";
    import { Old } from "./generated/example.com/v1beta1/index.js";
    Gadget("a", "b").withSpec((spec) => spec.withSize(1).withPorts().withTags().withArgs([]));
    Old("a", "b");`;
  const { service, file } = openInEditor(project, source);
  const hover = (word: string) =>
    ts.displayPartsToString(service.getQuickInfoAtPosition(file, source.lastIndexOf(word))?.documentation);
  expect(hover("withSize")).toBe("How many.\n\nAt length.\n\nDefault: `1`.");
  expect(hover("withPorts")).toContain("merge by `port` and `protocol`");
  expect(hover("withTags")).toContain("Set:");
  expect(hover("withArgs")).toContain("Atomic list");
  expect(hover("Gadget")).toContain("A gadget.");
  const deprecated = service.getSuggestionDiagnostics(file).filter((each) => each.reportsDeprecated);
  expect(deprecated.map(({ start, length }) => source.slice(start, start + length))).toContain("Old");
});

test("awkward fields and kinds are sent under their own names", async () => {
  const kinds = await import(project.path("generated/example.com/v1/index.ts"));
  const { Spec } = await import(project.path("generated/example.com/v1/kinds/Clash.ts"));
  const spec = Spec()
    .with_max_size("1")
    .with_maxSize("2")
    .withBaseUrl("3")
    .withBaseURL("4")
    .withConstructor("5")
    .withToJSON("6")
    .withProto("7")
    .withD("8")
    .withAB("9");
  expect(Object.entries(kinds.Clash("a", "b").withSpec(spec).toJSON().spec)).toEqual(
    ["max_size", "maxSize", "baseUrl", "baseURL", "constructor", "toJSON", "__proto__", "-D", "a.b"].map(
      (key, index) => [key, `${index + 1}`],
    ),
  );
  const sent = ["Object", "Index", "Lower", "TwoWords", "JobBuilder"].map(
    (name) => kinds[name]("a", "b").toJSON().kind,
  );
  expect(sent).toEqual(["Object", "Index", "lower", "two-words", "JobBuilder"]);
});
