import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkConfig } from "../../../src/generator/config/check-options.js";

const schema = JSON.parse(readFileSync("config.schema.json", "utf8"));

/** Each rule of the schema, with the way to make a config that has a value at its place. */
function* rulesIn(rule, configWith: (value: unknown) => unknown) {
  if (rule.$ref) rule = schema.properties[rule.$ref.split("/").at(-1)];
  if (rule.oneOf) for (const choice of rule.oneOf) yield* rulesIn(choice, configWith);
  else yield { rule, configWith };
  if (rule.items) yield* rulesIn(rule.items, (value) => configWith([value]));
  for (const [key, child] of Object.entries(rule.required ? {} : (rule.properties ?? {}))) {
    yield* rulesIn(child, (value) => configWith({ [key]: value }));
  }
}

test("the schema for editors has the keys, choices and types that the program takes", () => {
  const rules = [...rulesIn(schema, (value) => value)];
  expect(rules.length).toBeGreaterThan(40);
  for (const { rule, configWith } of rules) {
    const check = (value: unknown) => () => checkConfig(configWith(value), "");
    expect(check(7)).toThrow("expected");
    if (rule.type === "string") expect(check("a")).not.toThrow();
    if (rule.type === "boolean") expect(check(true)).not.toThrow();
    if (rule.enum) expect(check("?")).toThrow(`expected ${rule.enum.map((name) => `"${name}"`).join(" or ")}.`);
    if (!rule.properties) continue;
    const listed = /The options here are: (.*)\.$/;
    let keys: string[] | undefined;
    try {
      check({ nothingLikeIt: 1 })();
    } catch (error) {
      keys = listed.exec((error as Error).message)?.[1]?.split(", ");
    }
    expect(keys?.sort()).toEqual(Object.keys(rule.properties).sort());
  }
});
