import { createRequire } from "node:module";
import type { SchemaProblem } from "../../openapi/schema-problem.js";
import { isList, isObject } from "../../base/json.js";

/** The part of JSON Schema that `config.schema.json` uses. */
interface Rule {
  readonly type?: "string" | "boolean" | "array" | "object";
  readonly enum?: readonly string[];
  readonly items?: Rule;
  readonly properties?: Readonly<Record<string, Rule>>;
}

/** Holds settings to the schema that the package ships, so that an editor and the program never disagree. */
export function checkSettings(settings: unknown): SchemaProblem[] {
  return check(createRequire(import.meta.url)("gen-applyconfig/config.schema.json") as Rule, settings, []);
}

function check(rule: Rule, value: unknown, path: readonly (string | number)[]): SchemaProblem[] {
  const fault = (complaint: string): SchemaProblem[] => [
    { path, message: `${path.join(".") || "the config"} ${complaint}` },
  ];
  if (rule.enum) return rule.enum.includes(value as string) ? [] : fault(`must be one of ${rule.enum.join(", ")}.`);
  switch (rule.type) {
    case "string":
      return typeof value === "string" && value !== "" ? [] : fault("must be a string that is not empty.");
    case "boolean":
      return typeof value === "boolean" ? [] : fault("must be true or false.");
    case "array":
      return isList(value)
        ? value.flatMap((item, index) => check(rule.items ?? {}, item, [...path, index]))
        : fault("must be a list.");
    case "object": {
      if (!isObject(value)) return fault("must be a map of options.");
      const rules = new Map(Object.entries(rule.properties ?? {}));
      return Object.entries<unknown>(value).flatMap(([key, child]) => {
        const childRule = rules.get(key);
        if (childRule) return child === undefined ? [] : check(childRule, child, [...path, key]);
        const known = [...rules.keys()].filter((name) => name !== "$schema").join(", ");
        return {
          path: [...path, key],
          message: `${[...path, key].join(".")} is not an option. The options are ${known}.`,
        };
      });
    }
    default:
      return [];
  }
}
