import fc from "fast-check";
import { expect, test } from "vitest";
import { isMap, isSeq, parseDocument, stringify, type Node, type Scalar } from "yaml";
import { documentsOf } from "../../src/reader/document.js";
import { Positions } from "../../src/reader/positions.js";

const key = fc.constantFrom("a", "type", "items", "x-b", "$ref", "a.b/c");
const scalar = fc.constantFrom(1, null, "", "type: array", "a: 1\n\n# b\n- c\n", '"{[,', "long words: ".repeat(20));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, scalar, fc.array(tie("value"), { maxLength: 3 }), fc.dictionary(key, tie("value"))),
}));

function pathsIn(node: unknown): string[][] {
  if (typeof node !== "object" || node === null) return [];
  return Object.entries(node).flatMap(([name, child]) => [[name], ...pathsIn(child).map((path) => [name, ...path])]);
}

function startOf(parent: unknown, name: string) {
  if (isSeq<Node>(parent)) return parent.items[Number(name)]!.range![0];
  return isMap<Scalar>(parent) && parent.items.find((pair) => pair.key.value === name)!.key.range![0];
}

test.each<[string, (data: unknown) => string]>([
  ["indented lists", (data) => stringify(data, { aliasDuplicateObjects: false })],
  ["flush lists", (data) => `---\n# note\n${stringify(data, { aliasDuplicateObjects: false, indentSeq: false })}`],
  ["CRLF", (data) => stringify(data, { aliasDuplicateObjects: false, indent: 4 }).replaceAll("\n", "\r\n")],
  ["flow style", (data) => stringify(data, { aliasDuplicateObjects: false, collectionStyle: "flow" })],
  ["JSON", (data) => JSON.stringify(data)],
  ["indented JSON", (data) => JSON.stringify(data, undefined, "\t")],
])("every path is found where another parser finds it: %s", (_name, write) => {
  const agrees = fc.property(fc.dictionary(key, value, { minKeys: 1 }), (data) => {
    const text = write(data);
    const [positions, parsed] = [new Positions(text), parseDocument(text)];
    const paths = pathsIn(data);
    expect(paths.map((path) => positions.offsetOf(path))).toEqual(
      paths.map((path) => startOf(parsed.getIn(path.slice(0, -1), true), path.at(-1)!)),
    );
  });
  fc.assert(agrees, { seed: 1, numRuns: 50 });
});

test("an alias leads to its anchor, and lines count from the top of the source", async () => {
  const text = "a: 1\n---\nb: &b\n  c: {d: 1}\ne: *b\n";
  const [first, second] = await documentsOf({ name: "f", read: () => Buffer.from(text) });
  expect(second!.locate(["e"])).toEqual({ file: "f", line: 5, column: 1 });
  expect(second!.locate(["e", "c", "d"])).toEqual({ file: "f", line: 4, column: 7 });
  expect(first!.locate(["a"])).toEqual({ file: "f", line: 1, column: 1 });
});

test("empty items and keys with no value do not shift their neighbours", () => {
  const text = "---\n# note\nlist:\n-\n- a\nflow: {b, c: 1}\n? d\ne: 2\n";
  const positions = new Positions(text);
  const found = [[], ["list", 1], ["flow", "c"], ["e"], ["flow", "gone"]].map((path) => positions.offsetOf(path));
  expect(found).toEqual(["list", "a\n", "c:", "e: 2", "flow"].map((needle) => text.indexOf(needle)));
});
