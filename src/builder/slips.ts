// Two slips lose fields without being errors, and an apply then deletes those fields. Builders warn of both.
import { isList, isObject, member, type Json } from "../base/json.js";
import { warnOnce } from "../base/warn.js";
import { fieldStep, formatPath, itemStep, refuse, type Path } from "../fieldpath/path.js";
import { dropRivals } from "../merge/one-of.js";
import { refuseType } from "../merge/validate-scalar.js";
import { isAtomic, memberSchema, type Schema } from "../schema/schema.js";

/** The call that made a builder. */
export interface Call {
  readonly method: string;
  /** Whether anything has read the builder or gone on from it. */
  used: boolean;
}

/** The calls made by the innermost callback that is running. */
let calls: Call[] | undefined;

export function noteCall(call: Call): void {
  calls?.push(call);
}

/** Runs a callback and hands its result to `read`. Any builder that it made and that is unused by then was discarded. */
export function runEdit<Result>(
  edit: unknown,
  current: unknown,
  path: Path,
  read: (edited: unknown) => Result,
): Result {
  if (typeof edit !== "function") refuseType(path, "a callback", edit);
  const [outer, made] = [calls, (calls = [] as Call[])];
  try {
    const edited: unknown = (edit as (current: unknown) => unknown)(current);
    const result = read(edited ?? refuse(path, `the callback returned nothing. ${IMMUTABLE}`));
    const discarded = made.find((call) => !call.used);
    if (discarded) warnAt(path, `the callback discards the result of ${discarded.method}(). ${IMMUTABLE}`);
    return result;
  } finally {
    calls = outer;
  }
}

const IMMUTABLE = "Builders are immutable, so return the result.";

/** Warns if replacing the object at `path` leaves out something that was set in it. */
export function noteReplacement(schema: Schema, before: Json, after: Json, path: Path): void {
  const lost = firstLost(schema, before, after, path);
  if (lost) warnAt(lost, `discarded, as a config replaces all of ${formatPath(path)}. To keep it, pass a callback.`);
}

function firstLost(schema: Schema, before: Json, after: Json | undefined, path: Path): Path | undefined {
  if (before === after || before === null) return undefined;
  if (after === undefined) return path;
  if (isAtomic(schema)) return undefined;
  if (schema.type === "list" && isList(before) && isList(after)) {
    const kept = new Map(after.map((item) => [itemStep(schema, item), item]));
    for (const item of before) {
      const step = itemStep(schema, item);
      const lost = firstLost(schema.items, item, kept.get(step), [...path, step]);
      if (lost) return lost;
    }
  } else if (isObject(before) && isObject(after)) {
    // The other member of a one-of has to go.
    const members = { ...before };
    dropRivals(schema, members, after);
    for (const [key, child] of Object.entries(members)) {
      const below = memberSchema(schema, key) ?? schema;
      const lost = firstLost(below, child, member(after, key), [...path, fieldStep(key)]);
      if (lost) return lost;
    }
  }
  return undefined;
}

export function warnAt(path: Path, problem: string): void {
  warnOnce(path.length > 0 ? `${formatPath(path)}: ${problem}` : problem);
}
