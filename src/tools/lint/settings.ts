import type { LintSettings } from "../../generator/config/options.js";
import { wildcards } from "../../generator/loader/wildcards.js";
import type { RuleName } from "./rules.js";

export type IsOff = (rule: RuleName, kind: string, path: string) => boolean;

/** An entry of `ignore` holds where all that it names matches. A path covers what lies beneath it. */
export function turnedOff({ disable = [], ignore = [] }: LintSettings): IsOff {
  const entries = ignore.map(({ path = "*", kind = "*", rules }) => ({
    rules,
    kinds: new RegExp(`^${wildcards(kind)}$`, "i"),
    paths: new RegExp(`^${path.replace(/^\./, "").split("[*]").map(wildcards).join("\\[\\*\\]")}(?:$|[.[])`, "s"),
  }));
  return (rule, kind, path) =>
    disable.includes(rule) ||
    entries.some(({ rules, kinds, paths }) => (rules?.includes(rule) ?? true) && kinds.test(kind) && paths.test(path));
}
