import fc from "fast-check";
import { expect, test } from "vitest";
import { documentsOf } from "../../../src/generator/loader/document.js";
import { parseYaml } from "../../../src/generator/loader/parse-yaml.js";
import { parseWithPositions } from "../../../src/generator/loader/positions.js";
import { describeOnCluster } from "../../support/describe-cluster.js";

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

test.each(SCALARS)("%s is %j to both readers", (scalar, wanted) => {
  expect(parseYaml(`a: ${scalar}`)).toEqual({ value: { a: wanted } });
  expect(parseWithPositions(`a: ${scalar}`).toJS()).toEqual({ a: wanted });
});

test("the two readers agree on any plain scalar", () => {
  const scalar = fc.string({ unit: fc.constantFrom(..."0123456789+-._eExXobyYnNf~"), minLength: 1, maxLength: 6 });
  const agree = (text: string) => {
    expect(parseYaml(`a: ${text}`)).toEqual({ value: parseWithPositions(`a: ${text}`).toJS() });
  };
  fc.assert(
    fc.property(
      scalar.filter((text) => text !== "-"),
      agree,
    ),
    { seed: 1, numRuns: 2000 },
  );
});

describeOnCluster("kubectl", {}, (cluster) => {
  test("reads scalars, keys, anchors and repeats as we do", async () => {
    const list = SCALARS.map(([scalar]) => `  - ${scalar}\n`).join("");
    const input = `apiVersion: example.com/v1\nkind: A\nmetadata: {name: a}\nlist:\n${list}keys: {y: 1, no: 2, 010: 3, k: 4, k: 5}\nbase: &b {p: 1, q: 2}\nmerged: {<<: *b, q: 3}\n`;
    const { stdout } = await cluster().kubectl(
      ["patch", "--local", "-f", "-", "--type=merge", "-p", "{}", "-o", "json"],
      { input },
    );
    expect(parseYaml(input)).toEqual({ value: JSON.parse(stdout) });
  });
});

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
  ["an alias bomb", `a0: &a0 [x]\n${bomb}`, /aliases expand to more than 1,000,000/],
  ["an alias of itself", "a: &a [*a]", /nested more than 256 deep/],
  ["deep YAML", `a: ${"[".repeat(50_000)}`, /nested more than 256 deep/],
  ["deep JSON", "[".repeat(50_000) + "]".repeat(50_000), /nested more than 256 deep/],
  ["infinity", "a: .inf", /^a\.yaml:1:1: JSON has no \.inf/],
  ["Latin-1", Buffer.from("a: 1\nb: é\n", "latin1"), /^a\.yaml:2:4: this is not UTF-8/],
])("refuses %s", async (_what, content, message) => {
  await expect(documents(content).then((found) => found.map((document) => document.parse()))).rejects.toThrow(message);
});
