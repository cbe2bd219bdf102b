import { InputError } from "../reader/input-error.js";
import { isFixable, type Finding } from "../tools/lint/finding.js";
import { lint, type LintOptions, type LintResult } from "../tools/lint/lint.js";
import { RULES } from "../tools/lint/rules.js";
import { configFile } from "../generator/config/config.js";
import { resolveTargets, type Target } from "../generator/config/targets.js";
import { isLocal } from "../reader/find-sources.js";
import { lintReport } from "./lint-report.js";
import type { GenerateOptions } from "../generator/config/options.js";
import { colorsFor, count, EXIT, print, printJson, progressLine, say, warn } from "./terminal.js";

export interface LintFlags extends Pick<
  GenerateOptions,
  "cluster" | "kubeconfig" | "context" | "include" | "exclude" | "config"
> {
  readonly fix?: boolean;
  readonly json?: boolean;
  readonly all?: boolean;
}

/** Resolves with the exit code. */
export async function lintCommand(sources: string[], { fix, json, all, ...flags }: LintFlags): Promise<number> {
  // The config's filters choose among the config's sources, and would match nothing in others.
  const filters = sources.length > 0 ? { include: [], exclude: [] } : {};
  const targets = await resolveTargets({ ...filters, ...flags, sources, config: configFile(flags.config) });
  const result = await lint(...lintOptions(targets, fix === true));

  const { kinds, findings, fixed } = result;
  if (json) printJson({ kinds, findings: findings.map(explained), fixed: fixed.map(explained) });
  else for (const line of lintReport(result, colorsFor(process.stdout), all === true)) print(line);
  if (fixed.length > 0) {
    warn(
      "An object that is stored with the same key twice in one of these lists can still be updated, but an apply that holds both items is refused. " +
        "Before Kubernetes 1.29, every apply to it fails, and an update drops its managedFields. Look for such objects before you install the CRD.",
    );
    warn("If the CRD is generated from Go, put the markers on the Go fields too, or the next run will undo the fix.");
  }
  say(summary(result));
  return findings.length > 0 ? EXIT.found : EXIT.done;
}

/** Among several targets, a fix passes over those that read a URL or a cluster, and they are only checked. */
function lintOptions(targets: readonly Target[], fix: boolean): LintOptions[] {
  const readsFiles = ({ cluster, sources = [] }: Target): boolean =>
    !cluster && sources.every((source) => typeof source === "string" && isLocal(source));
  const someReadFiles = targets.some(readsFiles);
  if (fix && !someReadFiles && targets.some(({ cluster }) => cluster)) {
    throw new InputError("--fix rewrites files, and never a cluster. Name the files of the CRDs.");
  }
  return targets.map((target) => ({
    ...target,
    fix: fix && (readsFiles(target) || !someReadFiles),
    cluster: target.cluster ? { kubeconfig: target.kubeconfig, context: target.context } : undefined,
    onWarning: warn,
    onProgress: progressLine(),
  }));
}

function explained(finding: Finding): object {
  return { ...finding, ...RULES[finding.rule], fixable: isFixable(finding) };
}

function summary({ kinds, findings, fixed }: LintResult): string {
  const fixable = findings.filter(isFixable);
  const done = fixed.length > 0 ? `Fixed ${count(fixed.length, "list")}. ` : "";
  const found = findings.length > 0 ? count(findings.length, "finding") : "No findings";
  const hint = fixable.length > 0 && findings[0]?.line ? `; --fix can key ${count(fixable.length, "list")}` : "";
  return `${done}${found}${done && " left"} in ${count(kinds, "kind")}${hint}.`;
}
