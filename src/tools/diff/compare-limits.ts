import { canonicalJson, isList, isObject, member, type Json } from "../../base/json.js";
import { brief } from "../brief.js";
import { celRules } from "../cel-rules.js";
import type { Verdict } from "./change.js";

/** The formats of a string that a server checks, less date-time, which is a type here. It ignores any other. */
const CHECKED_FORMAT =
  /^(?:bsonobjectid|uri|email|hostname|ipv[46]|cidr|mac|uuid[345]?|isbn(?:1[03])?|creditcard|ssn|hexcolor|rgbcolor|byte|date|duration|k8s(?:short|long)name)$/;

/** For each bound, 1 if a higher value allows less, and -1 if a lower one does. */
const BOUNDS = Object.entries({
  minimum: 1,
  maximum: -1,
  minLength: 1,
  maxLength: -1,
  minItems: 1,
  maxItems: -1,
  minProperties: 1,
  maxProperties: -1,
});

/** Compares the keywords that restrict a value within its type, but for those that one source cannot show. */
export function* compareLimits(before: object, after: object, unknowable: readonly string[]): Generator<Verdict> {
  if (!unknowable.includes("enum")) yield* compareEnums(enumOf(before), enumOf(after));
  yield* compareBounds(before, after);
  for (const [keyword, read] of [["pattern", patternOf] as const, ["format", formatOf] as const]) {
    const [was, is] = [read(before), read(after)];
    if (was === is) continue;
    const message = `the ${keyword} was ${brief(was ?? "none")} and is ${brief(is ?? "none")}`;
    // Whether one pattern allows all that another does is not worked out, so any new one counts.
    yield is === undefined ? ["validation-relaxed", `${message}.`] : ["pattern-narrowed", message];
  }
  const [olds, news] = [conditionsOf(before, unknowable), conditionsOf(after, unknowable)];
  for (const each of news) if (!olds.includes(each)) yield ["validation-added", `must now satisfy ${brief(each)}`];
  for (const each of olds) if (!news.includes(each)) yield ["validation-relaxed", `need not satisfy ${brief(each)}`];
}

function* compareEnums(olds: string[] | undefined, news: string[] | undefined): Generator<Verdict> {
  if (!olds || !news) {
    if (news) yield ["enum-narrowed", `now allows only ${brief(news.join(", "))}.`];
    if (olds) yield ["validation-relaxed", "is no longer an enum."];
    return;
  }
  const [lost, gained] = [missingFrom(news, olds), missingFrom(olds, news)];
  if (lost.length > 0) yield ["enum-narrowed", `no longer allows ${brief(lost.join(", "))}.`];
  if (gained.length > 0) yield ["validation-relaxed", `now allows ${brief(gained.join(", "))} too.`];
}

function missingFrom(list: readonly string[], values: readonly string[]): string[] {
  const present = new Set(list);
  return values.filter((value) => !present.has(value));
}

function* compareBounds(before: object, after: object): Generator<Verdict> {
  for (const [keyword, direction] of BOUNDS) {
    if (member(before, keyword) === undefined && member(after, keyword) === undefined) continue;
    const [was, is] = [boundOf(before, keyword, direction), boundOf(after, keyword, direction)];
    if (was.tightness === is.tightness && was.exclusive === is.exclusive) continue;
    const isNarrower = is.tightness > was.tightness || (is.tightness === was.tightness && is.exclusive);
    yield [isNarrower ? "bound-narrowed" : "validation-relaxed", `${keyword} was ${was.text} and is ${is.text}.`];
  }
  const [was, is] = [numberAt(before, "multipleOf"), numberAt(after, "multipleOf")];
  if (was === is) return;
  const isWider = is === undefined || Number.isInteger((was ?? (isInteger(before) ? 1 : NaN)) / is);
  yield [isWider ? "validation-relaxed" : "bound-narrowed", `multipleOf was ${was ?? "none"} and is ${is ?? "none"}.`];
}

function boundOf(
  node: object,
  keyword: string,
  direction: number,
): { tightness: number; exclusive: boolean; text: string } {
  const value = numberAt(node, keyword);
  const isCount = !keyword.endsWith("mum");
  if (value === undefined)
    return { tightness: isCount && direction > 0 ? 0 : -Infinity, exclusive: false, text: "none" };
  const exclusive = !isCount && member(node, direction > 0 ? "exclusiveMinimum" : "exclusiveMaximum") === true;
  const text = `${value}${exclusive ? " (exclusive)" : ""}`;
  // Among integers, more than 0 is at least 1.
  if (exclusive && isInteger(node)) return { tightness: Math.floor(value * direction) + 1, exclusive: false, text };
  return { tightness: value * direction, exclusive, text };
}

function isInteger(node: object): boolean {
  return member(node, "type") === "integer";
}

/** A server keeps bounds as doubles. */
function numberAt(node: object, keyword: string): number | undefined {
  const value = member(node, keyword);
  return typeof value === "number" || typeof value === "bigint" ? Number(value) : undefined;
}

function enumOf(node: object): string[] | undefined {
  const values = member(node, "enum");
  return isList(values) && values.length > 0 ? values.map(canonicalJson) : undefined;
}

function patternOf(node: object): string | undefined {
  const pattern = member(node, "pattern");
  return typeof pattern === "string" && pattern !== "" ? pattern : undefined;
}

function formatOf(node: object): string | undefined {
  const format = member(node, "format");
  return typeof format === "string" && CHECKED_FORMAT.test(format.replaceAll("-", "")) ? format : undefined;
}

/** CEL rules and schema combinators, each as one line of text. */
function conditionsOf(node: object, unknowable: readonly string[]): string[] {
  const conditions = celRules(node).map((rule) =>
    rule.trim().replace(/("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|\s+/g, (_all, text?: string) => text ?? " "),
  );
  for (const keyword of ["allOf", "anyOf", "oneOf", "not"]) {
    const value = member(node, keyword);
    if (!value || unknowable.includes(keyword)) continue;
    // The parts of `allOf` stand each by itself.
    for (const part of keyword === "allOf" && isList(value) ? value : [value]) {
      const text = canonicalJson(withoutBlanks(part));
      if (!RESTATES_TYPE.test(text)) conditions.push(`${keyword} ${text}`);
    }
  }
  return conditions;
}

/** A reference, or the long way to say int-or-string. */
const RESTATES_TYPE = /^\[\]$|^\{"\$ref":|^(?:\{"anyOf":)?\[\{"type":"integer"\},\{"type":"string"\}\]\}?$/;

/** A server does not store `required: []`, `nullable: false` and the like. */
function withoutBlanks(value: Json): Json {
  if (isList(value)) return value.map(withoutBlanks);
  if (!isObject(value)) return value;
  const isBlank = (child: Json): boolean => (isList(child) ? child.length === 0 : !child && child !== 0);
  const kept = Object.entries(value).filter(([, child]) => !isBlank(child));
  return Object.fromEntries(kept.map(([key, child]) => [key, withoutBlanks(child)]));
}
