import fc from "fast-check";
import { expect, test } from "vitest";
import { pathsOf, setsEqual } from "../../src/fieldpath/field-set.js";
import { decodeFieldsV1, encodeFieldsV1 } from "../../src/fieldpath/fields-v1.js";
import { formatPath } from "../../src/fieldpath/path.js";
import { anyPath, SEEDED, setOf } from "./arbitraries.js";

test.each<[object, string[]]>([
  [{}, []],
  [{ "f:a": { ".": {}, "f:b": {} }, "f:c": { "f:d": {} } }, ["a", "a.b", "c.d"]],
  [{ "f:": {}, "f:.": {} }, ['[""]', '["."]']],
  [{ 'k:{"port":80,"protocol":"TCP"}': {} }, ['[port=80,protocol="TCP"]']],
  [{ [String.raw`v:"\u003ce-7\u2028"`]: {} }, [String.raw`[="<e-7\u2028"]`]],
  [{ "v:1e-07": {}, "v:9007199254740993": {} }, ["[=1e-7]", "[=9007199254740993]"]],
])("reads and writes %j as a server spells it", (document, paths) => {
  const set = decodeFieldsV1(document);
  expect(Array.from(pathsOf(set), formatPath)).toEqual(paths);
  expect(encodeFieldsV1(set)).toEqual(document);
});

test("keys are compared by value, not by spelling", () => {
  const sets = ['k:{"a":1,"b":"<"}', String.raw`k:{ "b": "\u003c", "a": 1.0 }`].map((key) =>
    decodeFieldsV1({ [key]: {} }),
  );
  expect(setsEqual(sets[0]!, sets[1]!)).toBe(true);
});

test("any set survives the round trip", () => {
  const property = fc.property(fc.array(anyPath), (paths) => {
    const text = JSON.stringify(encodeFieldsV1(setOf(paths)));
    expect(setsEqual(decodeFieldsV1(JSON.parse(text)), setOf(paths))).toBe(true);
  });
  fc.assert(property, SEEDED);
});

test.each<[unknown, string]>([
  [null, "expected an object"],
  [{ "f:a": { "f:b": [] } }, "expected an object at a.b"],
  [{ "f:a": { "x:b": {} } }, 'unknown key "x:b" at a'],
  [{ "k:{": {} }, 'unknown key "k:{"'],
  [{ "k:1": {} }, 'unknown key "k:1"'],
  [JSON.parse(`${'{"f:a":'.repeat(2000)}{}${"}".repeat(2000)}`), "nested too deeply"],
])("refuses malformed document %#", (document, message) => {
  expect(() => decodeFieldsV1(document)).toThrow(message);
});
