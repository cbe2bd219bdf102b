import { member, type JsonObject } from "../../../base/json.js";
import { badRequest } from "../refusal.js";

type Matcher = (labels: JsonObject) => boolean;

const KEY = String.raw`[\w./-]+`;
const EXISTS = new RegExp(String.raw`^(!?)\s*(${KEY})$`);
const COMPARES = new RegExp(String.raw`^(${KEY})\s*(==?|!=|<|>)\s*([\w.-]*)$`);
const AMONG = new RegExp(String.raw`^(${KEY})\s+(in|notin)\s*\(([\w.,\s-]*)\)$`);

/** Reads a selector such as `app=web,tier in (a,b),!canary`. */
export function readLabelSelector(selector: string): Matcher {
  const requirements = selector.trim() === "" ? [] : selector.split(/,(?![^(]*\))/);
  const matchers = requirements.map((requirement) => readRequirement(requirement.trim()));
  return (labels) => matchers.every((matches) => matches(labels));
}

function readRequirement(text: string): Matcher {
  const [, not, name] = EXISTS.exec(text) ?? [];
  if (name !== undefined) return (labels) => Object.hasOwn(labels, name) !== (not === "!");
  const [, key, operator, operand = ""] = COMPARES.exec(text) ?? AMONG.exec(text) ?? [];
  if (key === undefined) throw badRequest(`unable to parse requirement: ${JSON.stringify(text)}`);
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
