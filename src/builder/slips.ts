// Two slips lose fields without being errors, and an apply then deletes those fields. Builders warn of both.
import { canonicalJson, isObject, member, type Json } from "../base/json.js";
import { warnOnce } from "../base/warn.js";
import { fieldStep, formatPath, refuse, type Path } from "../fieldpath/path.js";
import { layOver, settle, type Draft } from "../merge/overlay.js";
import { refuseType } from "../merge/validate-scalar.js";
import type { Schema } from "../schema/schema.js";

/** The call that made a builder. */
export interface Call {
  readonly method: string;
  /** Whether anything has read the builder or gone on from it. */
  used: boolean;
}

const IMMUTABLE = "Builders are immutable, so return the result.";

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
  const outer = calls;
  const made: Call[] = (calls = []);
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

/** Warns if replacing the object at `path` loses something that a merge would have kept. */
export function noteReplacement(schema: Schema, before: Draft, after: Json, path: Path): void {
  const lost = firstLost(settle(layOver(schema, before, after) ?? after), after, path);
  if (lost) warnAt(lost, `what was set here is lost, as a config replaces all of ${formatPath(path)}. Use a callback.`);
}

/** `merged` holds all of `kept`, though perhaps in another order. So it holds more if its text is longer. */
function firstLost(merged: Json, kept: Json | undefined, path: Path): Path | undefined {
  if (kept === undefined) return path;
  if (!isObject(merged)) return canonicalJson(merged).length > canonicalJson(kept).length ? path : undefined;
  for (const [key, child] of Object.entries(merged)) {
    const lost = firstLost(child, member(kept, key), [...path, fieldStep(key)]);
    if (lost) return lost;
  }
  return undefined;
}

export function warnAt(path: Path, problem: string): void {
  warnOnce(path.length > 0 ? `${formatPath(path)}: ${problem}` : problem);
}
