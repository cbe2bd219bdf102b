import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { lint } from "../../../src/tools/lint/lint.js";
import { tempFiles } from "../../support/for-one-test.js";
import { object, sampleCrd } from "../../support/sample-crds.js";
import { listOf, named } from "./lists.js";

const ITEMS = "{type: object, required: [name], properties: {name: {type: string}}}";

/** A CRD with these lines under `spec`. In all the samples, «…» is what a fix must add. */
function crd(lines: string, kind = "Widget"): string {
  return `# Größe 🙂
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group:   example.com
  scope: 'Namespaced'
  names: {kind: ${kind}, plural: ${kind.toLowerCase()}s}
  versions:
  - name: v1
    served: yes
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:${lines.replaceAll("\n", "\n              ")}`;
}

const MARKERS = "«\n  x-kubernetes-list-map-keys:\n  - name\n  x-kubernetes-list-type: map»";
const FLOW = "«x-kubernetes-list-map-keys: [name], x-kubernetes-list-type: map, »";
const block = `\nports: # née "type: array"\n  items: ${ITEMS}\n  type: array  # why${MARKERS}`;
const json = sampleCrd("Widget", { ports: listOf(named) });

const SAMPLES: Record<string, string> = {
  "block style, with no last newline": crd(block),
  "a description that looks like a schema": crd(
    `\nports:\n  description: |\n    type: array\n\n  "type": "array"${MARKERS}\n\n  items: ${ITEMS}\n`,
  ),
  "indented lists": crd(block)
    .replace("  versions:\n  - name: v1", "  versions:\n   - name: v1")
    .replace(/^( {4,}\S)/gm, " $1")
    .replace("- name\n", " - name\n"),
  "a value on the next line": crd(
    `\nports:\n  «x-kubernetes-list-map-keys:\n  - name\n  x-kubernetes-list-type: map\n  »type:\n    array\n  items: ${ITEMS}`,
  ),
  "flow style": crd(`\nports: {items: ${ITEMS}, ${FLOW}type: array}`),
  "flow style over lines": crd(
    `\nports: # c\n  {\n    items: ${ITEMS},\n    «x-kubernetes-list-map-keys: [name],\n    x-kubernetes-list-type: map,\n    »type: array\n  }`,
  ),
  "JSON on one line": JSON.stringify(json).replace(
    '"type":"array"',
    '«"x-kubernetes-list-map-keys":["name"],"x-kubernetes-list-type":"map",»$&',
  ),
  "indented JSON": JSON.stringify({ kind: "List", items: [json] }, undefined, "\t").replace(
    /(\n\t+)("type": "array")/,
    '$1«"x-kubernetes-list-map-keys": ["name"],$1"x-kubernetes-list-type": "map",$1»$2',
  ),
  "many documents": `---\n${crd(block)}\n--- # é\nkind: ConfigMap\n...\n---\n${crd(block, "Gadget")}\n---\n`,
  "an anchor and its aliases": crd(
    `\nports: &list\n  items: ${ITEMS}\n  type: array${MARKERS}\nsame: *list\nmerged:\n  <<: *list\n  description: d`,
  ),
  "a list within a list": crd(
    `\nouter:\n  type: array${MARKERS}\n  items: {type: object, required: [name], properties: {name: {type: string}, inner: {${FLOW}type: array, items: ${ITEMS}}}}`,
  ),
};

const ENCODINGS: Record<string, (text: string) => Buffer> = {
  "UTF-8": (text) => Buffer.from(text),
  "CRLF with a byte-order mark": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  "CR line ends": (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "UTF-16LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16BE with no mark": (text) => Buffer.from(text, "utf16le").swap16(),
};

const unfixed = (sample: string): string => sample.replace(/«[^»]*»/g, "");
const fixed = (sample: string): string => sample.replace(/[«»]/g, "");
const fix = (...sources: string[]) => lint({ sources, fix: true });

describe.each(Object.entries(ENCODINGS))("%s", (_name, encode) => {
  test.each(Object.entries(SAMPLES))("%s gains the markers and no other byte, once", async (_title, sample) => {
    const file = tempFiles({ crd: encode(unfixed(sample)) })("crd");
    expect((await fix(file)).findings).toEqual([]);
    expect(readFileSync(file, "latin1")).toBe(encode(fixed(sample)).toString("latin1"));
    const { ino } = statSync(file);
    expect(await fix(file)).toMatchObject({ findings: [], fixed: [] });
    expect(statSync(file).ino).toBe(ino);
  });
});

test("an anchor that an unsuitable place shares is left, and the rest is fixed", async () => {
  const shared = `\na: &list\n  type: array\n  items: ${ITEMS}\nb:\n  <<: *list\n  items: {type: string}`;
  const file = tempFiles({ crd: unfixed(crd(shared + block)) })("crd");
  expect(await fix(file)).toMatchObject({
    fixed: [{ path: "spec.ports" }],
    findings: [{ path: "spec.a", reason: expect.stringContaining("anchor") }],
  });
  expect(readFileSync(file, "utf8")).toBe(fixed(crd(shared + block)));
});

test("what remains is reported at its place in the new text", async () => {
  const left = `${block}\nleft: {type: array, items: {type: object, properties: {name: {type: string}}}}`;
  const file = tempFiles({
    crd: unfixed([crd(left), crd(left, "Gadget"), crd(left.slice(block.length), "Third")].join("\n---\n")),
  })("crd");
  const { findings } = await fix(file);
  expect(findings).toHaveLength(3);
  expect(findings).toEqual((await lint({ sources: [file] })).findings);
});

test("an ignored list is not fixed, and nor is one inside it", async () => {
  const text = unfixed(SAMPLES["a list within a list"]!);
  const file = tempFiles({ crd: text })("crd");
  await lint({ sources: [file], fix: true, lint: { ignore: [{ path: "spec.outer" }] } });
  expect(readFileSync(file, "utf8")).toBe(text);
});

test("a link stays a link, its file keeps its mode, and is fixed once under two names", async () => {
  const path = tempFiles({ "real.yaml": unfixed(crd(block)) });
  chmodSync(path("real.yaml"), 0o664);
  symlinkSync("real.yaml", path("link.yaml"));
  await fix(path("link.yaml"), path("real.yaml"));
  expect(lstatSync(path("link.yaml")).isSymbolicLink()).toBe(true);
  expect(statSync(path("real.yaml")).mode & 0o777).toBe(0o664);
  expect(readFileSync(path("real.yaml"), "utf8")).toBe(fixed(crd(block)));
  expect(readdirSync(path("."))).toEqual(["link.yaml", "real.yaml"]);
});

describe("no file is changed", () => {
  const text = unfixed(crd(block));
  const expectUntouched = (path: (name: string) => string): void => {
    expect(readFileSync(path("a.yaml"), "utf8")).toBe(text);
    expect(readdirSync(path(".")).filter((name) => !name.endsWith(".yaml"))).toEqual([]);
  };

  test("if another is broken", async () => {
    const path = tempFiles({
      "a.yaml": text,
      "b.yaml": JSON.stringify(sampleCrd("B", { a: object({}, { type: "nope" }) })),
    });
    await expect(fix(path("."))).rejects.toThrow(/b.yaml:1:\d+: spec.a has an invalid type/);
    expectUntouched(path);
  });

  test("if another is read-only", async () => {
    const path = tempFiles({ "a.yaml": text, "b.yaml": text });
    chmodSync(path("b.yaml"), 0o444);
    await expect(fix(path("."))).rejects.toThrow("b.yaml: cannot be fixed: it is read-only.");
    expectUntouched(path);
  });

  test("if someone edits another meanwhile", async () => {
    const path = tempFiles({ "a.yaml": text, "b.yaml": text, "c.yaml": "a: 1" });
    const onProgress = (done: number): void => void (done === 2 && writeFileSync(path("b.yaml"), `# new\n${text}`));
    await expect(lint({ sources: [path(".")], fix: true, onProgress })).rejects.toThrow(
      "changed while it was being read",
    );
    expectUntouched(path);
    expect(readFileSync(path("b.yaml"), "utf8")).toBe(`# new\n${text}`);
  });
});
