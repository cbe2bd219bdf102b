import type { SourceSchema } from "../../openapi/source-schema.js";
import { isAtomic } from "../../schema/schema.js";
import type { Verdict } from "./change.js";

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

export function typeName(schema: SourceSchema): string {
  const names: Partial<Record<SourceSchema["type"], string>> = {
    any: "free-form",
    dateTime: "date-time",
    intOrString: "int-or-string",
  };
  return schema.type === "integer" && schema.int64 ? "int64" : (names[schema.type] ?? schema.type);
}

export function compareTypes(before: SourceSchema, after: SourceSchema): Verdict | undefined {
  const [was, is] = [typeName(before), typeName(after)];
  if (was === is) return undefined;
  const isWider = before.type !== "any" && ACCEPTS[was]?.every((value) => ACCEPTS[is]?.includes(value));
  return [isWider ? "type-widened" : "type-changed", `the type was ${was} and is ${is}.`];
}

/** Inside an atomic parent nothing is owned by itself, but a list's type still decides its setter and its duplicates. */
export function compareMerging(before: SourceSchema, after: SourceSchema, inAtomic: boolean): Verdict[] {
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
