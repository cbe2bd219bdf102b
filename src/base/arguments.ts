// The one check of what callers pass. JavaScript and values from the environment have no compiler before them, and an
// option that is ignored or taken by truthiness can turn a rehearsal into a write.
import { InvalidConfigError } from "./invalid-config-error.js";
import { printable } from "./printable.js";

/** Gives back a value that fits, or throws an `InvalidConfigError` that names `path`. */
export type Check<Value> = (value: unknown, path: string) => Value;

/** Says what was expected and what came. Text is never quoted, since a misplaced argument may be a secret. */
export function refuseArgument(path: string, expected: string, value: unknown): never {
  throw new InvalidConfigError(path, `expected ${expected}, got ${describe(value)}.`);
}

function describe(value: unknown): string {
  if (value === undefined || value === null || typeof value === "number" || typeof value === "boolean") {
    return String(value);
  }
  if (typeof value === "string") return value === "" ? "an empty string" : "a string";
  if (Array.isArray(value)) return "an array";
  if (isPromise(value)) return "a Promise, which must be awaited first";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}

export function isPromise(value: unknown): boolean {
  return typeof (value as { then?: unknown } | null | undefined)?.then === "function";
}

/** Whether a value is an object of named members: not an array, and not a Promise that was never awaited. */
export function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isPromise(value);
}

/** A check from a test. `expected` completes "expected …". */
export function checkThat<Value>(expected: string, fits: (value: unknown) => boolean): Check<Value> {
  return (value, path) => (fits(value) ? (value as Value) : refuseArgument(path, expected, value));
}

export function matching(pattern: RegExp, expected: string): Check<string> {
  return checkThat(expected, (value) => typeof value === "string" && pattern.test(value));
}

/** For a value that a later step checks. */
export const unchecked: Check<unknown> = (value) => value;

export const flag = /*@__PURE__*/ checkThat<boolean>("true or false", (value) => typeof value === "boolean");

/** A string, which may be empty. */
export const anyText = /*@__PURE__*/ checkThat<string>("a string", (value) => typeof value === "string");

/** A string that is not empty, as an unset environment variable often is. */
export const text = /*@__PURE__*/ checkThat<string>(
  "a string that is not empty",
  (value) => typeof value === "string" && value !== "",
);

export const callback = /*@__PURE__*/ checkThat<(...args: never[]) => unknown>(
  "a function",
  (value) => typeof value === "function",
);

/** By shape, since a test runner's sandbox may have an `AbortSignal` of its own. */
export const abortSignal: Check<AbortSignal> = (value, path) => {
  if (isRecord(value) && typeof value.throwIfAborted === "function") return value as unknown as AbortSignal;
  const isController = isRecord(value) && "signal" in value;
  return refuseArgument(path, `an AbortSignal${isController ? " (pass the controller's .signal)" : ""}`, value);
};

export function wholeNumber(least: number): Check<number> {
  return checkThat(
    `a whole number, at least ${least}`,
    (value) => Number.isSafeInteger(value) && Number(value) >= least,
  );
}

/** Beyond this, `setTimeout` fires at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

/** A span of time. One that no timer can hold, such as `Infinity`, becomes the longest that one can. */
export function milliseconds(least = 1): Check<number> {
  return (value, path) =>
    typeof value === "number" && value >= least
      ? Math.min(value, LONGEST_TIMER)
      : refuseArgument(path, `a number of milliseconds, at least ${least}`, value);
}

export function oneOf<const Value extends string>(...allowed: Value[]): Check<Value> {
  return (value, path) => {
    if (allowed.includes(value as Value)) return value as Value;
    const meant = typeof value === "string" ? likelyMeant(value, allowed) : undefined;
    const choices = allowed.map((choice) => JSON.stringify(choice)).join(" or ");
    throw new InvalidConfigError(path, `expected ${choices}.${meant ? ` Did you mean "${meant}"?` : ""}`);
  };
}

export function listOf<Item>(item: Check<Item>, expected = "an array"): Check<Item[]> {
  return (value, path) =>
    Array.isArray(value)
      ? Array.from(value, (each, index) => item(each, `${path}[${index}]`))
      : refuseArgument(path, expected, value);
}

/** Any iterable but a string, read once into an array. */
export function iterableOf<Item>(item: Check<Item>, expected: string): Check<Item[]> {
  return (value, path) =>
    typeof value === "object" && value !== null && Symbol.iterator in value
      ? Array.from(value as Iterable<unknown>, (each, index) => item(each, `${path}[${index}]`))
      : refuseArgument(path, expected, value);
}

/** For an argument that may be left out. `null` means the same. */
export function optional<Value>(check: Check<Value>): Check<Value | undefined> {
  return (value, path) => (value === undefined || value === null ? undefined : check(value, path));
}

/** A check for each option. */
export type Checks<Options> = { readonly [Key in keyof Options & string]-?: Check<unknown> };

export interface OptionRules<Options> {
  /** Options that must be set. */
  readonly required?: readonly (keyof Options & string)[];
  /** Options of related calls, which are ignored so that one object can serve them all. */
  readonly ignored?: readonly string[];
  /** What to do in place of an option that people look for. */
  readonly instead?: ReadonlyMap<string, string>;
}

/** `inForce` are the options of the applier. Passing one of them again, unchanged, is no mistake. */
export type OptionsCheck<Options> = (value: unknown, path: string, inForce?: object) => Options;

/**
 * Checks an object of options, and gives a copy with only those that are set. An unknown key is refused. An empty path
 * stands for a function's own options.
 */
export function optionsOf<Options extends object>(
  checks: Checks<Options>,
  rules: OptionRules<Options> = {},
): OptionsCheck<Options> {
  const known = Object.entries<Check<unknown>>(checks);
  const required: readonly string[] = rules.required ?? [];
  const expected = `an object of options${required.length > 0 ? `, with ${required.join(" and ")}` : ""}`;
  return (value, path, inForce) => {
    if (value === undefined && required.length === 0) return {} as Options;
    const given = value ?? {};
    if (!isRecord(given) || "throwIfAborted" in given) refuseArgument(path || "options", expected, given);
    const prefix = path && `${path}.`;
    for (const key in given) {
      if (Object.hasOwn(checks, key) || rules.ignored?.includes(key)) continue;
      if (inForce && key in inForce && Reflect.get(inForce, key) === given[key]) continue;
      const names = Object.keys(checks);
      const meant = likelyMeant(key, names);
      const advice = meant ? `Did you mean "${meant}"?` : `The options here are: ${names.join(", ")}.`;
      throw new InvalidConfigError(
        prefix + printable(key.slice(0, 80)),
        `unknown option. ${rules.instead?.get(key) ?? advice}`,
      );
    }
    const options: Record<string, unknown> = {};
    for (const [key, check] of known) {
      const option = given[key] ?? undefined;
      if (option !== undefined || required.includes(key)) options[key] = check(option, prefix + key);
    }
    return options as Options;
  };
}

/** The name that differs from a word only in case, separators or a few keystrokes. The longer the name, the more. */
function likelyMeant(word: string, names: readonly string[]): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]|s$/g, "");
  const typed = plain(word);
  return (
    names.find((name) => plain(name) === typed) ??
    names.find((name) => withinEdits(plain(name), typed, Math.min(Math.floor(name.length / 5), 2)))
  );
}

/** An edit adds, drops or changes a letter, or swaps two. */
function withinEdits(a: string, b: string, edits: number): boolean {
  if (a === b) return true;
  if (Math.abs(a.length - b.length) > edits) return false;
  let same = 0;
  while (a[same] === b[same]) same++;
  const restMatches = (fromA: number, fromB: number, left: number): boolean =>
    left >= 0 && withinEdits(a.slice(same + fromA), b.slice(same + fromB), left);
  // Two swapped letters are a typo even in a short name.
  if (a[same] === b[same + 1] && a[same + 1] === b[same] && restMatches(2, 2, Math.max(edits - 1, 0))) return true;
  return restMatches(1, 1, edits - 1) || restMatches(1, 0, edits - 1) || restMatches(0, 1, edits - 1);
}
