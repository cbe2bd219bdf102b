import { firstFew } from "../../base/messages.js";
import { splitApiVersion } from "../../schema/kind.js";
import { InputError, type Problem } from "../../reader/input-error.js";

interface Pattern {
  readonly text: string;
  readonly parts: readonly RegExp[];
  used: boolean;
}

/** `--include` and `--exclude`. It remembers which patterns have matched, since one that never does is a mistake. */
export class KindFilter {
  readonly #include: readonly Pattern[];
  readonly #exclude: readonly Pattern[];
  readonly #groups = new Set<string>();

  constructor(include: readonly string[] = [], exclude: readonly string[] = []) {
    this.#include = include.map(compile);
    this.#exclude = exclude.map(compile);
  }

  selects(apiVersion: string, kind: string): boolean {
    const names = [...this.#namesOf(apiVersion), kind];
    const [included, excluded] = [mark(this.#include, names), mark(this.#exclude, names)];
    return (included || this.#include.length === 0) && !excluded;
  }

  /** Whether any kind of this version could be selected, so that a cluster need not be asked about the others. */
  mayMatch(apiVersion: string): boolean {
    const names = this.#namesOf(apiVersion);
    const whole = this.#exclude.filter(({ parts, text }) => parts.length < 3 || text.endsWith("/*"));
    if (mark(whole, names)) return false;
    return this.#include.length === 0 || this.#include.some((pattern) => matches(pattern, names));
  }

  /** Throws an `InputError` for an `include` that matched nothing, or if nothing is left. Warns of such an `exclude`. */
  finish(anyLeft: boolean, onWarning: ((message: string) => void) | undefined): void {
    const unmatched = this.#unused("include");
    if (unmatched.length > 0) throw new InputError(unmatched);
    if (!anyLeft) throw new InputError("--exclude leaves nothing: every kind is left out.");
    for (const { message } of this.#unused("exclude")) onWarning?.(message);
  }

  #unused(option: "include" | "exclude"): Problem[] {
    const found = firstFew([...this.#groups].sort(), 12).join(", ");
    const hint = `A pattern is group, group/version or group/version/Kind.${found && ` The groups are ${found}.`}`;
    return (option === "include" ? this.#include : this.#exclude)
      .filter(({ used }) => !used)
      .map(({ text }) => ({ message: `--${option} ${text} matches nothing. ${hint}` }));
  }

  #namesOf(apiVersion: string): string[] {
    const { group, version } = splitApiVersion(apiVersion);
    this.#groups.add(group || "core");
    return [group || "core", version];
  }
}

function compile(text: string): Pattern {
  const parts = text.split("/");
  if (parts.length > 3 || parts.includes("")) {
    throw new InputError(
      `${JSON.stringify(text)} is not a pattern. Write group, group/version or group/version/Kind; the empty group is core.`,
    );
  }
  return { text, parts: parts.map((part) => new RegExp(`^${wildcards(part)}$`, "i")), used: false };
}

function matches({ parts }: Pattern, names: readonly string[]): boolean {
  return names.every((name, index) => parts[index]?.test(name) ?? true);
}

function mark(patterns: readonly Pattern[], names: readonly string[]): boolean {
  const matching = patterns.filter((pattern) => matches(pattern, names));
  for (const pattern of matching) pattern.used = true;
  return matching.length > 0;
}

/** The source of a regular expression in which `*` matches any text, and all else only itself. */
export function wildcards(pattern: string): string {
  return pattern.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*");
}
