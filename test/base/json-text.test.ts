import { expect, test } from "vitest";
import { parseJson } from "../../src/base/json-text.js";

test("a long integer becomes exact, and a string that looks like one stays a string", () => {
  const text = '{"n":[9007199254740993,1.5,null],"s":"9007199254740993","__proto__":{"n":-9007199254740993}}';
  expect(Object.entries(parseJson(text) as object)).toEqual([
    ["n", [9007199254740993n, 1.5, null]],
    ["s", "9007199254740993"],
    ["__proto__", { n: -9007199254740993n }],
  ]);
});

test("a long integer is exact at any depth", () => {
  let value = parseJson(`${'{"a":['.repeat(50_000)}9007199254740993${"]}".repeat(50_000)}`);
  for (let depth = 0; depth < 50_000; depth++) value = value.a[0];
  expect([value, parseJson("9007199254740993")]).toEqual([9007199254740993n, 9007199254740993n]);
});
