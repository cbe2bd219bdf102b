import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { documentsOf } from "../../../src/generator/loader/document.js";
import { Outline } from "../../../src/generator/loader/outline.js";
import { offsetOf, parseWithPositions } from "../../../src/generator/loader/positions.js";

const key = fc.constantFrom("a", "type", "items", "x-b", "$ref", "a.b/c");
const scalar = fc.constantFrom(1, null, "", "type: array", "a: 1\n\n# b\n- c\n", '"{[,', "long words: ".repeat(20));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, scalar, fc.array(tie("value"), { maxLength: 3 }), fc.dictionary(key, tie("value"))),
}));

function pathsIn(node: unknown): string[][] {
  if (typeof node !== "object" || node === null) return [];
  return Object.entries(node).flatMap(([name, child]) => [[name], ...pathsIn(child).map((path) => [name, ...path])]);
}

test.each<[string, (data: unknown) => string]>([
  ["indented lists", (data) => stringify(data, { aliasDuplicateObjects: false })],
  ["flush lists", (data) => `---\n# note\n${stringify(data, { aliasDuplicateObjects: false, indentSeq: false })}`],
  ["CRLF", (data) => stringify(data, { aliasDuplicateObjects: false, indent: 4 }).replaceAll("\n", "\r\n")],
  ["JSON", (data) => JSON.stringify(data)],
  ["indented JSON", (data) => JSON.stringify(data, undefined, "\t")],
])("the outline finds every path where the parser does: %s", (_name, write) => {
  const agrees = fc.property(fc.dictionary(key, value, { minKeys: 1 }), (data) => {
    const text = write(data);
    const [outline, parsed] = [new Outline(text), parseWithPositions(text)];
    const paths = pathsIn(data);
    expect(paths.map((path) => outline.offsetOf(path))).toEqual(paths.map((path) => offsetOf(parsed, path)));
  });
  fc.assert(agrees, { seed: 1, numRuns: 50 });
});

test("anchors and flow style are left to the parser, and lines count from the top of the source", async () => {
  const text = "a: 1\n---\nb: &b\n  c: {d: 1}\ne: *b\n";
  const [first, second] = await documentsOf({ name: "f", read: () => Buffer.from(text) });
  expect(new Outline(second!.text).offsetOf(["e", "c", "d"])).toBeUndefined();
  expect(second!.locate(["e"])).toEqual({ file: "f", line: 5, column: 1 });
  expect(second!.locate(["e", "c", "d"])).toEqual({ file: "f", line: 4, column: 7 });
  expect(first!.locate(["a"])).toEqual({ file: "f", line: 1, column: 1 });
});
