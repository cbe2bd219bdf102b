import { canonicalJson, isList, isObject, member, textMember, type Json } from "../../base/json.js";
import type { Keyword } from "../../openapi/raw-schema.js";
import { brief } from "../../base/printable.js";
import { celRules } from "../cel-rules.js";
import type { Verdict } from "./change.js";

/** A schema as its source spells it, if there is one. */
type Keywords = Json | undefined;

/** The formats of a string that a server checks, less date-time, which is a type here. It ignores any other. */
const CHECKED_FORMAT =
  /^(?:bsonobjectid|uri|email|hostname|ipv[46]|cidr|mac|uuid[345]?|isbn(?:1[03])?|creditcard|ssn|hexcolor|rgbcolor|byte|date|duration|k8s(?:short|long)name)$/;

/** For each bound, 1 if a higher value allows less, and -1 if a lower one does. */
const BOUNDS: readonly (readonly [Keyword, number])[] = [
  ["minimum", 1],
  ["maximum", -1],
  ["minLength", 1],
  ["maxLength", -1],
  ["minItems", 1],
  ["maxItems", -1],
  ["minProperties", 1],
  ["maxProperties", -1],
];

/** By type. */
const NARROW_FORMATS = new Map([
  ["integer", { format: "int32", minimum: -(2 ** 31), maximum: 2 ** 31 - 1 }],
  ["number", { format: "float", minimum: -3.4e38, maximum: 3.4e38 }],
]);

/** CEL rules and schema combinators, each as one line of text, and whether it has `optionalOldSelf`. */
type Conditions = Map<string, boolean>;

const STRING_OR_SPACE = /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|\s+/g;

/** Compares the keywords that restrict a value within its type, but for those that one source cannot show. */
export function* compareLimits(before: Keywords, after: Keywords, unknowable: readonly string[]): Generator<Verdict> {
  if (!unknowable.includes("enum")) yield* compareEnums(enumOf(before), enumOf(after));
  yield* compareBounds(before, after);
  for (const [keyword, read] of [["pattern", patternOf] as const, ["format", formatOf] as const]) {
    const [was, is] = [read(before), read(after)];
    if (was === is) continue;
    const message = `the ${keyword} was ${brief(was ?? "none")} and is ${brief(is ?? "none")}`;
    // Whether one pattern allows all that another does is not worked out, so any new one counts.
    yield is === undefined ? ["validation-relaxed", `${message}.`] : ["pattern-narrowed", message];
  }
  yield* compareConditions(conditionsOf(before, unknowable), conditionsOf(after, unknowable));
}

function* compareConditions(olds: Conditions, news: Conditions): Generator<Verdict> {
  for (const [text, optionalOldSelf] of news) {
    if (!olds.has(text)) {
      yield ["validation-added", `must now satisfy ${brief(text)}`];
    } else if (optionalOldSelf && !olds.get(text)) {
      yield ["validation-added", `must now satisfy, even with no old value (optionalOldSelf), ${brief(text)}`];
    } else if (!optionalOldSelf && olds.get(text)) {
      yield ["validation-relaxed", `with no old value (optionalOldSelf is off), need not satisfy ${brief(text)}`];
    }
  }
  for (const text of olds.keys()) if (!news.has(text)) yield ["validation-relaxed", `need not satisfy ${brief(text)}`];
}

/** For two schemas of one type. Servers hold a CRD's numbers to these formats from 1.36. */
export function compareNumberFormats(before: Keywords, after: Keywords): Verdict | undefined {
  const narrow = NARROW_FORMATS.get(textMember(after, "type"));
  const [was, is] = [textMember(before, "format"), textMember(after, "format")];
  if (!narrow || (was === narrow.format) === (is === narrow.format)) return undefined;
  const change = `the format was ${brief(was || "none")} and is ${brief(is || "none")}`;
  const [minimum = -Infinity, maximum = Infinity] = [numberAt(before, "minimum"), numberAt(before, "maximum")];
  if (was === narrow.format) return ["validation-relaxed", `${change}.`];
  if (minimum >= narrow.minimum && maximum <= narrow.maximum) return undefined;
  return ["bound-narrowed", `${change}: from 1.36, a server refuses what does not fit in 32 bits.`];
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

function* compareBounds(before: Keywords, after: Keywords): Generator<Verdict> {
  for (const [keyword, direction] of BOUNDS) {
    if (member(before, keyword) === undefined && member(after, keyword) === undefined) continue;
    const [was, is] = [boundOf(before, keyword, direction), boundOf(after, keyword, direction)];
    if (was.tightness === is.tightness && was.exclusive === is.exclusive) continue;
    const isNarrower = is.tightness > was.tightness || (is.tightness === was.tightness && is.exclusive);
    yield [isNarrower ? "bound-narrowed" : "validation-relaxed", `${keyword} was ${was.text} and is ${is.text}.`];
  }
  const [was, is] = [numberAt(before, "multipleOf"), numberAt(after, "multipleOf")];
  if (was === is) return;
  const oldStep = was ?? (isInteger(before) ? 1 : NaN);
  const isWider = is === undefined || Number.isInteger(oldStep / is);
  yield [isWider ? "validation-relaxed" : "bound-narrowed", `multipleOf was ${was ?? "none"} and is ${is ?? "none"}.`];
}

function boundOf(
  node: Keywords,
  keyword: Keyword,
  direction: number,
): { tightness: number; exclusive: boolean; text: string } {
  const value = numberAt(node, keyword);
  const isCount = keyword !== "minimum" && keyword !== "maximum";
  if (value === undefined) {
    return { tightness: isCount && direction > 0 ? 0 : -Infinity, exclusive: false, text: "none" };
  }
  const exclusive = !isCount && member(node, direction > 0 ? "exclusiveMinimum" : "exclusiveMaximum") === true;
  const text = `${value}${exclusive ? " (exclusive)" : ""}`;
  // Among integers, more than 0 is at least 1.
  if (exclusive && isInteger(node)) return { tightness: Math.floor(value * direction) + 1, exclusive: false, text };
  return { tightness: value * direction, exclusive, text };
}

function isInteger(node: Keywords): boolean {
  return member(node, "type") === "integer";
}

/** A server keeps bounds as doubles. */
function numberAt(node: Keywords, keyword: Keyword): number | undefined {
  const value = member(node, keyword);
  return typeof value === "number" || typeof value === "bigint" ? Number(value) : undefined;
}

function enumOf(node: Keywords): string[] | undefined {
  const values = member(node, "enum");
  return isList(values) && values.length > 0 ? values.map(canonicalJson) : undefined;
}

function patternOf(node: Keywords): string | undefined {
  return textMember(node, "pattern") || undefined;
}

function formatOf(node: Keywords): string | undefined {
  const format = textMember(node, "format");
  return CHECKED_FORMAT.test(format.replaceAll("-", "")) ? format : undefined;
}

function conditionsOf(node: Keywords, unknowable: readonly string[]): Conditions {
  const conditions: Conditions = new Map();
  for (const { text, optionalOldSelf } of celRules(node)) {
    const line = text.trim().replace(STRING_OR_SPACE, (_match, string?: string) => string ?? " ");
    conditions.set(line, optionalOldSelf);
  }
  for (const keyword of ["allOf", "anyOf", "oneOf", "not"]) {
    const value = member(node, keyword);
    if (!value || unknowable.includes(keyword)) continue;
    // The parts of `allOf` stand each by itself.
    for (const part of keyword === "allOf" && isList(value) ? value : [value]) {
      const text = canonicalJson(withoutBlanks(part));
      if (!RESTATES_TYPE.test(text)) conditions.set(`${keyword} ${text}`, false);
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
