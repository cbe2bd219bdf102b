import { InvalidConfigError } from "./invalid-config-error.js";
import { member, type JsonObject } from "./json.js";
import { printable } from "./printable.js";

export type LabelMatcher = (labels: JsonObject) => boolean;

const EXISTS = /^(!?)\s*([\w./-]+)$/;
const COMPARES = /^([\w./-]+)\s*(==?|!=|<|>)\s*([\w.-]*)$/;
const AMONG = /^([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\)$/;

/** Reads a selector such as `app=web,tier in (a,b),!canary`. */
export function readLabelSelector(selector: string, path = "labelSelector"): LabelMatcher {
  const matchers = requirementsOf(selector).map((requirement) => readRequirement(requirement, path));
  return (labels) => matchers.every((matches) => matches(labels));
}

/** The labels that a selector requires to have one of a few values. An index can find those. */
export function requiredValues(selector: string): [key: string, values: string[]][] {
  return requirementsOf(selector).flatMap((text) => {
    const [, key, operator = "", operand = ""] = COMPARES.exec(text) ?? AMONG.exec(text) ?? [];
    const values = new Set(operand.split(",").map((value) => value.trim()));
    return key !== undefined && ["=", "==", "in"].includes(operator) ? [[key, [...values]]] : [];
  });
}

function requirementsOf(selector: string): string[] {
  return selector.trim() === "" ? [] : selector.split(/,(?![^(]*\))/).map((text) => text.trim());
}

function readRequirement(text: string, path: string): LabelMatcher {
  const [, not, name] = EXISTS.exec(text) ?? [];
  if (name !== undefined) return (labels) => Object.hasOwn(labels, name) !== (not === "!");
  const [, key, operator, operand = ""] = COMPARES.exec(text) ?? AMONG.exec(text) ?? [];
  if (key === undefined) {
    throw new InvalidConfigError(path, `unable to parse requirement: ${printable(JSON.stringify(text))}`);
  }
  if (operator === "<" || operator === ">") {
    return (labels) => {
      const value = member(labels, key);
      if (typeof value !== "string" || !/^\d+$/.test(value)) return false;
      return operator === "<" ? Number(value) < Number(operand) : Number(value) > Number(operand);
    };
  }
  const values: unknown[] = operand.split(",").map((value) => value.trim());
  return (labels) => values.includes(member(labels, key)) !== (operator === "!=" || operator === "notin");
}
