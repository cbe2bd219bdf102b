import { chmodSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { InvalidConfigError } from "gen-applyconfig";
import { InputError, loadManifests, parseManifests } from "gen-applyconfig/manifests";
import { expect, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { generateIn, testProject } from "../support/test-project.js";

const configMap = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const asJson = (name: string) => JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });
const namesOf = (configs: ReturnType<typeof parseManifests>) => configs.map((each) => each.toJSON().metadata.name);

test("paths are read in the order given, each by name within, and no file twice", async () => {
  const project = testProject({
    "deploy/b.yml": configMap("b"),
    "deploy/a.json": asJson("a"),
    "deploy/more/c.yaml": configMap("c"),
    "deploy/empty.yaml": "# nothing yet\n",
    "deploy/README.md": ": [",
    "deploy/.hidden.yaml": ": [",
    "extra/x.yaml": configMap("x"),
    "extra/deeper/unmatched.yaml": ": [",
    "any-name": configMap("z"),
  });
  const paths = ["any-name", "extra/*.yaml", "deploy/b.yml", "deploy/"].map((path) => project.path(path));
  expect(namesOf(await loadManifests(paths))).toEqual(["z", "x", "b", "a", "c"]);
  expect(namesOf(await loadManifests(project.path("deploy")))).toEqual(["a", "b", "c"]);
});

test.each([
  ["", []],
  ["# nothing\n---\n---\nnull\n", []],
  [`---\n# Source: a\n${configMap("a")}---\n\n--- # b\n${configMap("b")}...\n`, ["a", "b"]],
  [`\ufeff${configMap("a")}`, ["a"]],
  [`${configMap("a")}---\n\ufeff${configMap("b")}\ufeff---\n${configMap("c")}`, ["a", "b", "c"]],
  [`---\r\n# Source: a\r\n\ufeff${configMap("a")}\ufeff# Licence\n---\n\ufeff${asJson("b")}`, ["a", "b"]],
  [`${configMap("a")}---\n${configMap("b")}---\n${asJson("a")}`, ["a", "b", "a"]],
  [`${configMap("a")}---\n${configMap("a")}data: { k: v }`, ["a", "a"]],
  [`${asJson("a")}\n${asJson("b")}`, ["a", "b"]],
  [`apiVersion: v1\nkind: List\nitems: [${asJson("a")}, {kind: List, items: [${asJson("b")}]}]`, ["a", "b"]],
  ["apiVersion: v1\nkind: List\nitems:\n", []],
  [`${configMap("a")}apiVersion: v1\nmetadata:\n  name: b\n`, ["b"]],
  ["apiVersion: v1\nkind: ConfigMapList\nitems: [{metadata: {name: a}}]", ["a"]],
])("%j holds %j", (text, names) => {
  expect(namesOf(parseManifests(text))).toEqual(names);
});

test.each([
  ["broken YAML", `${configMap("a")}---\na: [1\nb: 2\n`, /^chart:7:\d+: invalid YAML/],
  ["no kind", `${configMap("a")}---\n# note\napiVersion: v1\n`, /^chart:7:1: this is not a Kubernetes object/],
  ["a stray line of text", `${configMap("a")}---\nPulled: a chart\n`, /^chart:6:1: this is not a Kubernetes object/],
  ["a scalar", "just text", /^chart:1:1: this is not a Kubernetes object/],
  ["an item that is no object", `kind: List\nitems:\n- ${asJson("a")}\n- b\n`, /^chart:4:3: this is not a Kubernetes/],
  ["no name", "apiVersion: v1\nkind: Pod\nmetadata:\n  generateName: a-\n", /^chart:3:1: metadata\.name: /],
  ["a number as a label", `${configMap("a")}  labels:\n    app.io/version: 1.0\n`, /^chart:6:5: metadata\.labels/],
  ["a missing ---", `${configMap("a")}\n${configMap("b")}`, /^chart:6:1: a second object starts here/],
  ["a missing ---, indented", (configMap("a") + configMap("b")).replace(/^/gm, "  "), /^chart:5:3: a second object/],
  [
    "a missing dash",
    `kind: List\nitems:\n-${(configMap("a") + configMap("b")).replace(/^/gm, "  ").slice(1)}`,
    /^chart:7:3: a second object/,
  ],
  ["a template", `${configMap("{{ .Release.Name }}")}`, /^chart:4:3: this is a Helm template/],
  ["endless aliases", `${configMap("a")}data: &a [*a]`, /^chart:5:\d+: nested more than 256 deep/],
])("%s names its line", (_fault, text, message) => {
  const parse = () => parseManifests(text, { filename: "chart" });
  expect(parse).toThrow(InputError);
  expect(parse).toThrow(message);
});

test("files that hold no object at all are refused, as a failed export leaves such", async () => {
  const file = testProject({ "a.yaml": "# nothing\n" }).path("a.yaml");
  await expect(loadManifests(file)).rejects.toThrow("a.yaml: holds no Kubernetes object.");
});

type Project = ReturnType<typeof testProject>;
const link = (name: string) => (project: Project) => symlinkSync("moved", project.path(name));
const asIs = () => undefined;

test.for<[string, Record<string, string | Buffer>, (project: Project) => void, RegExp]>([
  ["a dangling link to a file", {}, link("crds/b.yaml"), /b\.yaml: this symbolic link is broken/],
  ["a dangling link to a folder", {}, link("crds/more"), /more: this symbolic link is broken/],
  [
    "a link to itself",
    {},
    (it) => symlinkSync("b.yaml", it.path("crds/b.yaml")),
    /b\.yaml: this symbolic link is broken/,
  ],
  ["a file of zero bytes", { "crds/b.yaml": "" }, asIs, /b\.yaml: is empty/],
  [
    "a file that PowerShell left empty",
    { "crds/b.yaml": Buffer.from("\ufeff\r\n", "utf16le") },
    asIs,
    /b\.yaml: is empty/,
  ],
  ["two objects with no ---", { "crds/b.yaml": configMap("b") + configMap("c") }, asIs, /b\.yaml:5:1: a second object/],
])("%s is an error, for the generator too", async ([, files, prepare, message]) => {
  const project = testProject({ "crds/a.yaml": configMap("a"), ...files });
  prepare(project);
  for (const source of ["crds", "crds/**/*.yaml"]) {
    await expect(loadManifests(project.path(source))).rejects.toThrow(message);
    await expect(generateIn(project, { sources: [source] })).rejects.toThrow(message);
  }
});

test("an unreadable subfolder is an error, and what a search leaves out anyway is none", async () => {
  const closed = ["d/closed", "d/open/.hidden", "d/open/node_modules"];
  const files = ["d/a.yaml", "d/open/b.yaml", ...closed.map((folder) => `${folder}/c.yaml`)];
  const project = testProject(Object.fromEntries(files.map((file) => [file, configMap("x")])));
  for (const name of ["d/open/.#b.yaml", "d/open/README.md"]) link(name)(project);
  chmodSync(project.path("."), 0o755);
  for (const folder of closed) chmodSync(project.path(folder), 0);
  // Root may read everything.
  const isRoot = process.geteuid?.() === 0;
  if (isRoot) process.seteuid!(65534);
  try {
    await expect(loadManifests(project.path("d"))).rejects.toThrow(/^[^\n]*closed: permission denied\.$/);
    for (const path of ["d/open", "d/*", "d/*.yaml"]) expect(await loadManifests(project.path(path))).toHaveLength(1);
  } finally {
    if (isRoot) process.seteuid!(0);
    for (const folder of closed) chmodSync(project.path(folder), 0o755);
  }
});

test("one call reports the faults of every file", async () => {
  const project = testProject({ "d/a.yaml": "a: ]", "d/b.yaml": configMap("b"), "d/c.yaml": configMap("[1]") });
  const { problems } = await loadManifests([project.path("d"), project.path("gone")]).catch((error) => error);
  // A file near the working folder is named by a relative path.
  expect(problems.map((problem: { file: string }) => ({ ...problem, file: resolve(problem.file) }))).toMatchObject([
    { file: project.path("gone"), message: "no such file or folder." },
    { file: project.path("d/a.yaml"), line: 1 },
    { file: project.path("d/c.yaml"), line: 4 },
  ]);
});

test.each<[string, () => unknown]>([
  ["paths: expected a path", () => loadManifests(undefined as never)],
  ["paths: expected at least one", () => loadManifests([])],
  ["paths: expected a string that is not empty", () => loadManifests("")],
  ["paths[1]: ", () => loadManifests(["a", undefined as never])],
  ["Pass it to parseManifests", () => loadManifests(configMap("a"))],
  ["content: expected a string", () => parseManifests(undefined as never)],
  ["got a Buffer", () => parseManifests(Buffer.from("") as never)],
  ['Did you mean "filename"', () => parseManifests("", { fileName: "a" } as never)],
  ["options: expected an object", () => parseManifests("", "chart" as never)],
])("a slip is refused: %s", async (message, call) => {
  const error = await (async () => call())().catch((caught) => caught);
  expect(error).toBeInstanceOf(InvalidConfigError);
  expect((error as Error).message).toContain(message);
});

const TYPED_BY_HAND = `
apiVersion: example.com/v1
kind: Sample
metadata:
  name: a
  annotations: {released: 2024-01-02, at: 2024-01-02T03:04:05Z}
spec:
  mode: 0644
  enabled: yes
  big: 9007199254740991
  emptyDir:
  list: [a, ~, 1.50]
  script: |+
    echo a

  folded: >-
    a
    b

      c
  quoted: "caf\\u00e9 \\x41 \\
    next"
  binary: !!binary aGk=
  ? long key
  : 1
  80: http
`;

describeOnCluster("manifests", {}, (cluster) => {
  const utf16 = Buffer.from(`\ufeff${TYPED_BY_HAND}`, "utf16le");
  test.each([
    ["as typed", TYPED_BY_HAND],
    ["with CRLF", TYPED_BY_HAND.replaceAll("\n", "\r\n")],
    ["with CR", TYPED_BY_HAND.replaceAll("\n", "\r")],
    ["in UTF-16", utf16],
  ])("a file saved %s has the values that kubectl gives", async (_how, content) => {
    const file = testProject({ "a.yaml": content }).path("a.yaml");
    const { stdout } = await cluster().kubectl([
      "patch",
      "--local",
      "-f",
      file,
      "--type=merge",
      "-p",
      "{}",
      "-o",
      "json",
    ]);
    expect((await loadManifests(file)).map((config) => config.toJSON())).toEqual([JSON.parse(stdout)]);
  });
});

test("a fault after an appended file's byte-order mark has its own line and column", () => {
  expect(() => parseManifests(`# é\n${configMap("a")}---\n\ufeffkind: [`)).toThrow(/^<text>:[78]:\d+: invalid YAML/);
  expect(() => parseManifests(`# é\n${configMap("a")}---\n\ufeffkind: A`)).toThrow(/^<text>:7:1: this is not a/);
});

test.each<[string, (depth: number) => string]>([
  ["flow", (depth) => ` ${"[".repeat(depth)}1${"]".repeat(depth)}`],
  ["block", (depth) => `${Array.from({ length: depth }, (_, level) => `\n${" ".repeat(level + 1)}a:`).join("")} 1`],
  ["block list", (depth) => `\n${"- ".repeat(depth)}1`],
])("the limit on nesting is the stated one: %s", (_style, nested) => {
  expect(parseManifests(`${configMap("a")}spec:${nested(255)}`)).toHaveLength(1);
  expect(() => parseManifests(`${configMap("a")}spec:${nested(256)}`)).toThrow("nested more than 256 deep");
});

const ninefold = (level: number) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`).join()}]\n`;
const withList = (name: string, items: number) =>
  `{"apiVersion":"v1","kind":"A","metadata":{"name":"${name}"},"l":[${"0,".repeat(items)}0]}\n`;

test.for<[string, () => string, RegExp]>([
  [
    "many small documents that aliases expand",
    () => `---\n${configMap("a")}l0: &l0 [x]\n${[0, 1, 2, 3, 4].map(ninefold).join("")}`.repeat(200),
    /aliases expand this document past the limit: 100 times its size/,
  ],
  ["a long text with many aliases", () => `a: &a ${"x".repeat(5000)}\nb: [${"*a,".repeat(500)}]`, /aliases expand/],
  ["too many documents", () => "#\n---\n".repeat(100_001), /more than 100,000 documents/],
  ["a large document", () => `# a\n---\n#${"x".repeat(20 * 2 ** 20)}`, /^<text>:2:1: .* 20 MiB of YAML/],
  ["too many values in YAML", () => `a: [${"{},".repeat(1_000_001)}]`, /more than 1,000,000 values/],
  ["too many values in JSON", () => withList("a", 1_000_001), /more than 1,000,000 values/],
  ["too many values in all", () => ["a", "b", "c"].map((name) => withList(name, 7e5)).join(""), /2,000,000 values/],
])("refuses %s", { tags: ["slow"] }, ([, text, message]) => {
  expect(() => parseManifests(text())).toThrow(message);
});
