import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { documentsOf } from "../../src/reader/document.js";
import { parseYaml } from "../../src/reader/parse-yaml.js";
import { describeOnCluster } from "../support/describe-cluster.js";

const SCALARS: [string, unknown][] = [
  ...["y", "Y", "yes", "on", "ON", "True"].map((word): [string, unknown] => [word, true]),
  ...["n", "No", "off", "FALSE"].map((word): [string, unknown] => [word, false]),
  ...["=", "1:30", "e3", "2001-01-02", "2001-01-02T03:04:05Z", "yEs", "1.2.3", "500m", "0x", ".", "1e999"].map(
    (word): [string, unknown] => [word, word],
  ),
  ["0755", 493],
  ["0o755", 493],
  ["089", 89],
  ["0x1F", 31],
  ["0b11", 3],
  ["-0x10", -16],
  ["1_000", 1000],
  ["+1", 1],
  ["1e3", 1000],
  [".5", 0.5],
  ["1.", 1],
  ["0", 0],
  ["~", null],
  ["'y'", "y"],
  ["!!str 1", "1"],
  ['!!int "1"', 1],
  ["!Ref 1", "1"],
  ["!Sub [a]", ["a"]],
];

const documents = async (content: string | Buffer) => documentsOf({ name: "a.yaml", read: () => Buffer.from(content) });

test.each(SCALARS)("%s is %j", (scalar, wanted) => {
  expect(parseYaml(`a: ${scalar}`)).toEqual({ value: { a: wanted } });
});

const MERGES = `
base: &b {p: 1, q: 2, 7: 7}
other: &o {p: 5, r: 6}
before: {<<: *b, q: 3, 7: 8}
after: {q: 3, 7: 8, s: 4, <<: *b}
several: {r: 0, <<: [*b, *o]}
twice:
  <<: *b
  q: 9
  <<: *o
nested: &n
  p: 0
  <<: *o
again: {<<: *n}
quoted: {p: 0, "<<": *b}
`;

test("a merge key overrides the keys before it, and not those after", () => {
  expect(parseYaml(MERGES)).toMatchObject({
    value: { before: { p: 1, q: 3, 7: 8 }, after: { q: 2, 7: 7, s: 4 }, several: { p: 1, r: 6 }, again: { p: 5 } },
  });
});

describeOnCluster("kubectl", {}, (cluster) => {
  async function agrees(body: string) {
    const input = `apiVersion: example.com/v1\nkind: A\nmetadata: {name: a}\n${body}`;
    const patch = ["patch", "--local", "-f", "-", "--type=merge", "-p", "{}", "-o", "json"];
    const { stdout } = await cluster().kubectl(patch, { input });
    expect(parseYaml(input)).toEqual({ value: JSON.parse(stdout) });
  }
  const listOf = (scalars: string[]) => `list:\n${scalars.map((scalar) => `  - ${scalar}\n`).join("")}`;

  test("reads scalars, keys and repeats as we do", () =>
    agrees(`${listOf(SCALARS.map(([scalar]) => scalar))}keys: {y: 1, no: 2, 010: 3, k: 4, k: 5}\n`));

  test("reads empty items as we do", () =>
    agrees("a:\n- b:\n  - # none\n\n- c:\n  - \n- - -\n  - 1\n- |\n  - x:\n    -\n  - y\n-\n- 2\n"));

  test("reads merge keys as we do", () => agrees(MERGES));

  test("reads any plain scalar as we do", () => {
    const scalar = fc.string({ unit: fc.constantFrom(..."0123456789+-._eExXobyYnNf~"), minLength: 1, maxLength: 6 });
    return agrees(listOf(fc.sample(scalar, { seed: 1, numRuns: 20_000 })));
  });
});

test.each(['{"a": "}{"}{"b": 1}', '{"a": "}{"}\n{\n  "b": 1\n}\n'])(
  "JSON objects may follow each other: %j",
  async (text) => {
    expect((await documents(text)).map((document) => document.parse())).toEqual([{ a: "}{" }, { b: 1 }]);
  },
);

test("a 64-bit integer stays exact, in YAML and in JSON", () => {
  for (const text of ["a: 9007199254740993", '{"a": 9007199254740993}']) {
    expect(parseYaml(text)).toEqual({ value: { a: 9007199254740993n } });
  }
});

const source = "%YAML 1.1\n---\na: é\n---\n# nothing\n--- # more\nb: |\n  ---\n  x\n...\n";
const utf16 = Buffer.from(`\ufeff${source}`, "utf16le");

test.each([
  ["as it is", source],
  ["CRLF", source.replaceAll("\n", "\r\n")],
  ["CR", source.replaceAll("\n", "\r")],
  ["a byte-order mark", `\ufeff${source}`],
  ["UTF-16 LE", utf16],
  ["UTF-16 BE", Buffer.from(utf16).swap16()],
  ["UTF-16 with no mark", utf16.subarray(2)],
])("a file is read however it was saved: %s", async (_how, content) => {
  const found = await documents(content);
  expect(found.map((document) => document.parse())).toEqual([{ a: "é" }, null, { b: "---\nx\n" }]);
  expect(found[2]!.locate(["b"])).toEqual({ file: "a.yaml", line: 7, column: 1 });
});

const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");

test.each([
  ["broken YAML", "a: 1\n---\nb: [1\nc: 2\n", /^a\.yaml:4:\d+: invalid YAML/],
  ["a Helm block", "{{- if .Values.crds }}\na: 1\n{{- end }}\n", /^a\.yaml:1:1: this is a Helm template/],
  ["a Helm value", "a:\n  name: {{ .Release.Name }}\n", /^a\.yaml:2:3: this is a Helm template/],
  [
    "a Helm include",
    'a:\n  labels:\n    x: y\n    {{- include "l" . | nindent 4 }}\nb: 1\n',
    /:4:5: this is a Helm template/,
  ],
  ["a fault far from a quoted action", "a: |\n  {{ .Name }}\nb: 1\nc: 1\nd: ]\n", /invalid YAML/],
  ["a no-break space", "a:\u00a01\nb: 2\n", /^a\.yaml:1:3: invalid YAML: this is a no-break space/],
  ["an alias bomb", `a0: &a0 [x]\n${bomb}`, /aliases expand this document past the limit/],
  ["an alias of itself", "a: &a [*a]", /nested more than 256 deep/],
  ["deep YAML", `a: ${"[".repeat(50_000)}`, /nested more than 256 deep/],
  ["deep JSON", "[".repeat(50_000) + "]".repeat(50_000), /nested more than 256 deep/],
  ["infinity", "a: .inf", /^a\.yaml:1:1: JSON has no \.inf/],
  ["a chart's archive", gzipSync("a: 1"), /^a\.yaml: is a compressed archive.*helm template/],
  ["Latin-1", Buffer.from("a: 1\nb: é\n", "latin1"), /^a\.yaml:2:4: this is not UTF-8/],
])("refuses %s", async (_what, content, message) => {
  await expect(documents(content).then((found) => found.map((document) => document.parse()))).rejects.toThrow(message);
});
