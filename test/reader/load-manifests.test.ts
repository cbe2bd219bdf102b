import { InvalidConfigError } from "gen-applyconfig";
import { InputError, loadManifests, parseManifests } from "gen-applyconfig/manifests";
import { expect, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { testProject } from "../support/test-project.js";

const configMap = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const asJson = (name: string) => JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });
const namesOf = (configs: ReturnType<typeof parseManifests>) => configs.map((each) => each.toJSON().metadata.name);

test("paths are read in the order given, each by name within, and no file twice", async () => {
  const project = testProject({
    "deploy/b.yml": configMap("b"),
    "deploy/a.json": asJson("a"),
    "deploy/more/c.yaml": configMap("c"),
    "deploy/empty.yaml": "",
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
  [`${asJson("a")}\n${asJson("b")}`, ["a", "b"]],
  [`apiVersion: v1\nkind: List\nitems: [${asJson("a")}, {kind: List, items: [${asJson("b")}]}]`, ["a", "b"]],
  ["apiVersion: v1\nkind: List\nitems:\n", []],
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

test("one call reports the faults of every file", async () => {
  const project = testProject({ "d/a.yaml": "a: ]", "d/b.yaml": configMap("b"), "d/c.yaml": configMap("[1]") });
  const { problems } = await loadManifests([project.path("d"), project.path("gone")]).catch((error) => error);
  expect(problems).toMatchObject([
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
