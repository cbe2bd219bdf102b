import { createRequire } from "node:module";
import { isList, isObject } from "../../base/json.js";
import { valueAt, type DocumentPath } from "../../openapi/place.js";
import type { SchemaProblem } from "../../openapi/schema-problem.js";

/** The part of JSON Schema that `config.schema.json` uses. */
interface Rule {
  readonly $ref?: string;
  /** The choices differ in their type. */
  readonly oneOf?: readonly Rule[];
  readonly type?: "string" | "boolean" | "array" | "object";
  readonly enum?: readonly string[];
  readonly pattern?: string;
  /** Editors show this too. */
  readonly patternErrorMessage?: string;
  readonly items?: Rule;
  readonly minItems?: 1;
  readonly properties?: Readonly<Record<string, Rule>>;
  readonly required?: readonly string[];
}

function schema(): Rule {
  return createRequire(import.meta.url)("gen-applyconfig/config.schema.json") as Rule;
}

/** The keys at the top of a config. */
export function settingNames(): string[] {
  return Object.keys(schema().properties ?? {});
}

/** Holds settings to the schema that the package ships, so that an editor and the program never disagree. */
export function checkSettings(settings: unknown): SchemaProblem[] {
  return check(schema(), settings, []);
}

function check(rule: Rule, value: unknown, path: DocumentPath): SchemaProblem[] {
  if (rule.$ref) return check(valueAt(schema(), rule.$ref.split("/").slice(1)) as Rule, value, path);
  const choice = rule.oneOf?.find(({ type }) => type === typeof value) ?? rule.oneOf?.[0];
  if (choice) return check(choice, value, path);
  const complaint = complaintAbout(value, rule);
  if (complaint) return [problemAt(path, complaint)];
  if (isList(value)) return value.flatMap((item, index) => check(rule.items ?? {}, item, [...path, index]));
  return isObject(value) ? checkMembers(rule, new Map(Object.entries(value)), path) : [];
}

function complaintAbout(value: unknown, rule: Rule): string | undefined {
  if (rule.enum)
    return rule.enum.some((name) => name === value) ? undefined : `must be one of ${rule.enum.join(", ")}.`;
  if (rule.pattern) {
    return typeof value === "string" && new RegExp(rule.pattern).test(value) ? undefined : rule.patternErrorMessage;
  }
  switch (rule.type) {
    case "string":
      return typeof value === "string" && value !== "" ? undefined : "must be a string that is not empty.";
    case "boolean":
      return typeof value === "boolean" ? undefined : "must be true or false.";
    case "array":
      if (!isList(value)) return "must be a list.";
      return rule.minItems && value.length === 0 ? "must not be empty." : undefined;
    default:
      return isObject(value) ? undefined : "must be a map of options.";
  }
}

function checkMembers(rule: Rule, members: ReadonlyMap<string, unknown>, path: DocumentPath): SchemaProblem[] {
  const rules = new Map(Object.entries(rule.properties ?? {}));
  const known = [...rules.keys()].filter((name) => name !== "$schema").join(", ");
  const problems = [...members].flatMap(([key, value]) => {
    const memberRule = rules.get(key);
    if (!memberRule) return problemAt([...path, key], `is not an option. The options are ${known}.`);
    return value === undefined ? [] : check(memberRule, value, [...path, key]);
  });
  const missing = rule.required?.filter((key) => members.get(key) === undefined) ?? [];
  return [...problems, ...missing.map((key) => problemAt([...path, key], "is missing."))];
}

function problemAt(path: DocumentPath, complaint: string): SchemaProblem {
  return { path, message: `${path.join(".") || "the config"} ${complaint}` };
}
