import { fieldPath, fieldPlace, valueAt, type Place } from "../../openapi/place.js";
import type { SourceObject, SourceSchema } from "../../openapi/source-schema.js";
import { canonicalJson, jsonEqual, member, type Json } from "../../base/json.js";
import { hasObjectMeta } from "../../schema/object-meta.js";
import { isAtomic } from "../../schema/schema.js";
import { brief } from "../../base/printable.js";
import type { Difference, Pair, Verdict } from "./change.js";
import { compareLimits, compareNumberFormats } from "./compare-limits.js";
import { compareSetters } from "./compare-names.js";

/** Which side comes from OpenAPI v2, if only one does. */
export type Lossy = "before" | "after" | undefined;

interface Sources {
  readonly lossy: Lossy;
  /** Both are CRDs, which have no `$ref`, so equal text is an equal schema. */
  readonly inline: boolean;
}

const CONTAINERS = ["object", "map", "list"];
const IDENTITY = ["apiVersion", "kind", "metadata"];
const RESTRICTABLE = [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "generateName"]];

/** Walks breadth first, so a type that several fields share, or that holds itself, is told of once, at its shortest path. */
export function compareSchemas(
  before: SourceObject,
  after: SourceObject,
  { lossy, inline }: Sources,
): { differences: Difference[]; objects: Pair<SourceObject>[] } {
  const differences: Difference[] = [];
  const objects: Pair<SourceObject>[] = [];
  const compared = new Map<unknown, Set<unknown>>();
  const pairs: Pair[] = [{ before, after, route: { keys: [] } }];
  for (const pair of pairs) {
    const { before, after, route } = pair;
    if (lossy && isHiddenInV2(lossy === "before" ? after : before)) continue;
    const same = pair.same === true || (inline && isSameText(before, after));
    for (const verdict of same ? [] : compareValues(pair, lossy)) {
      differences.push({ verdict, path: fieldPath(route), place: after.place });
    }

    const inAtomic = pair.inAtomic === true || (isAtomic(before) && isAtomic(after));
    const descend = (
      keys: string[],
      from: SourceSchema,
      to: SourceSchema,
      opennessTold = pair.opennessTold === true,
    ): void => {
      if (same && !CONTAINERS.includes(from.type)) return;
      pairs.push({ before: from, after: to, route: { parent: route, keys }, inAtomic, opennessTold, same });
    };
    if (before.type === "list" && after.type === "list") descend(["items"], before.items, after.items);
    if (before.type === "map" && after.type === "map") descend(["additionalProperties"], before.values, after.values);
    if (before.type !== "object" || after.type !== "object" || before.fields === after.fields) continue;
    objects.push({ before, after, route, same });
    const partners = compared.get(before.fields) ?? new Set();
    if (partners.has(after.fields)) continue;
    compared.set(before.fields, partners.add(after.fields));
    for (const difference of same ? [] : compareFields({ before, after, route }, lossy)) differences.push(difference);
    if (inline && !same) differences.push(...compareIdentity({ before, after, route }));
    for (const [name, field] of before.fields()) {
      const kept = after.fields().get(name);
      if (kept) descend(["properties", name], field, kept, before.open !== after.open);
    }
  }
  return { differences, objects };
}

/** A list or a whole CRD can make an object open, which its own text does not show. */
export function isSameText(before: SourceSchema, after: SourceSchema): boolean {
  return member(before, "open") === member(after, "open") && jsonEqual(before.node, after.node);
}

function isHiddenInV2({ nullable, node }: SourceSchema): boolean {
  return nullable === true || node?.["x-kubernetes-preserve-unknown-fields"] === true;
}

function* compareValues(pair: Pair, lossy: Lossy): Generator<Verdict> {
  const { before, after } = pair;
  const retyped = compareTypes(before, after) ?? compareNumberFormats(keywordsOf(before), keywordsOf(after));
  if (retyped) yield retyped;
  if (retyped?.[0] === "type-changed") return;
  if (before.nullable && !after.nullable) yield ["type-changed", "is no longer nullable."];
  if (!before.nullable && after.nullable) yield ["type-widened", "is now nullable."];
  if (before.type === "object" && after.type === "object" && before.open !== after.open && !pair.opennessTold) {
    yield after.open
      ? ["type-widened", "now keeps unknown fields."]
      : ["type-changed", "no longer keeps unknown fields."];
  }
  yield* compareMerging(before, after, pair.inAtomic === true);
  if (!lossy && !jsonEqual(before.default, after.default)) {
    yield ["default-changed", `the default was ${defaultText(before)} and is ${defaultText(after)}.`];
  }
  // An OpenAPI v2 schema that has an enum is a CRD's.
  const hasEnums = lossy === undefined || pair[lossy].node?.enum !== undefined;
  const unknowable = lossy ? ["allOf", "anyOf", "oneOf", "not", ...(hasEnums ? [] : ["enum"])] : [];
  yield* compareLimits(keywordsOf(before), keywordsOf(after), unknowable);
}

/** The model gives every resource the same identity, so a CRD's restrictions on it are read from its text. */
function compareIdentity({ before, after, route }: Pair<SourceObject>): Difference[] {
  if (!hasObjectMeta(before) || !hasObjectMeta(after)) return [];
  return RESTRICTABLE.flatMap((fields) => {
    const keys = fields.flatMap((name) => ["properties", name]);
    const below = (top: Place): Place => fields.reduce(fieldPlace, top);
    const verdicts = [...compareLimits(valueAt(before.node, keys), valueAt(after.node, keys), [])];
    const place = after.place && below(after.place);
    return verdicts.map((verdict) => ({ verdict, path: fieldPath(below(route)), place }));
  });
}

function defaultText(schema: SourceSchema): string {
  return schema.default === undefined ? "none" : brief(canonicalJson(schema.default));
}

function keywordsOf(schema: SourceSchema): Json {
  const definition = schema.type === "object" ? schema.definition?.node : undefined;
  return definition ? { ...definition, ...schema.node } : (schema.node ?? {});
}

function* compareFields({ before, after, route }: Pair<SourceObject>, lossy: Lossy): Generator<Difference> {
  const [olds, news] = [before.fields(), after.fields()];
  const at = (name: string, verdict: Verdict): Difference => ({
    verdict,
    path: fieldPath(fieldPlace(route, name)),
    place: (news.get(name) ?? olds.get(name) ?? after).place,
    removed: olds.has(name) && !news.has(name),
  });
  for (const name of olds.keys()) {
    const fate = after.open ? "its value is kept, but has no setter" : "an apply that sets it is refused";
    if (!news.has(name)) yield at(name, ["field-removed", `is gone: ${fate}.`]);
  }
  for (const name of new Set([...news.keys(), ...(after.required ?? []), ...(before.required ?? [])])) {
    const [was, field] = [olds.get(name), news.get(name)];
    if ((was && !field) || (IDENTITY.includes(name) && !route.parent)) continue;
    const [wasRequired, isRequired] = [before, after].map(({ required }) => required?.includes(name) === true);
    const isKnowable = !lossy || !(was?.nullable ?? field?.nullable);
    // A server fills in a default before it checks what is required.
    if (isRequired && !wasRequired && isKnowable && field?.default === undefined) {
      yield at(name, ["field-required", `is ${was || !field ? "now" : "new and"} required.`]);
    } else if (field && !was) {
      const wasFreeForm = before.open && field.type !== "any";
      if (wasFreeForm) yield at(name, ["type-changed", `was free-form and is ${typeName(field)}.`]);
      else yield at(name, ["field-added", "is new."]);
    } else if (wasRequired && !isRequired && isKnowable) {
      yield at(name, ["field-optional", "is no longer required."]);
    }
  }
  for (const [name, verdict] of compareSetters(before, after, !route.parent)) yield at(name, verdict);
}

const INTEGERS = ["small integer", "large integer"];
const STRINGS = ["date string", "other string"];

/** What both the generated setter and a server accept for each type. */
const ACCEPTS: Readonly<Record<string, readonly string[]>> = {
  boolean: ["boolean"],
  string: STRINGS,
  "date-time": ["date string", "Date"],
  int32: ["small integer"],
  integer: INTEGERS,
  int64: [...INTEGERS, "bigint"],
  number: [...INTEGERS, "fraction"],
  "int-or-string": [...INTEGERS, ...STRINGS],
  "free-form": [...INTEGERS, ...STRINGS, "bigint", "fraction", "boolean"],
};

function typeName(schema: SourceSchema): string {
  const names: Partial<Record<SourceSchema["type"], string>> = {
    any: "free-form",
    dateTime: "date-time",
    intOrString: "int-or-string",
  };
  return schema.type === "integer" && schema.int64 ? "int64" : (names[schema.type] ?? schema.type);
}

function compareTypes(before: SourceSchema, after: SourceSchema): Verdict | undefined {
  const [was, is] = [typeName(before), typeName(after)];
  if (was === is) return undefined;
  const isWider = before.type !== "any" && ACCEPTS[was]?.every((value) => ACCEPTS[is]?.includes(value));
  return [isWider ? "type-widened" : "type-changed", `the type was ${was} and is ${is}.`];
}

/** Inside an atomic parent nothing is owned by itself, but a list's type still decides its setter and its duplicates. */
function compareMerging(before: SourceSchema, after: SourceSchema, inAtomic: boolean): Verdict[] {
  if (before.type !== after.type || (inAtomic && after.type !== "list")) return [];
  const [was, is] = [mergeRule(before), mergeRule(after)];
  if (was === is) return [];
  return [["merge-changed", `was ${was} and is ${is}: ${consequence(before, after, inAtomic)}.`]];
}

function mergeRule(schema: SourceSchema): string {
  if (isAtomic(schema)) return "atomic";
  if (schema.type !== "list") return "granular";
  return schema.keys ? `keyed by ${schema.keys.toSorted().join(", ")}` : "a set";
}

function consequence(before: SourceSchema, after: SourceSchema, inAtomic: boolean): string {
  if (inAtomic) return "its parent is still owned whole, but its setter or the duplicates that it allows change";
  if (isAtomic(after)) return "an apply now replaces it whole, and removes what other managers put there";
  if (!isAtomic(before)) return "items are matched in another way, so what each manager owns no longer fits them";
  const duplicates = after.type === "list" ? ", and duplicates are refused" : "";
  return `an apply now merges into it, so what is there stays when it is left out${duplicates}`;
}
