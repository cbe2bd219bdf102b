import type { Colors } from "picocolors/types.js";
import { groupBy } from "../base/group-by.js";
import { canonicalJson } from "../base/json.js";
import { firstFew } from "../base/messages.js";
import { brief, printable } from "../base/printable.js";
import { configFile, resolveTargets, type Target } from "../generator/config/config.js";
import { RULES } from "../generator/config/lint-rules.js";
import type { GenerateOptions } from "../generator/config/options.js";
import { isLocal } from "../reader/find-sources.js";
import { formatPosition, InputError } from "../reader/input-error.js";
import { hidesCode, isCode, lintCode, type CodeResult } from "../tools/lint-code/lint-code.js";
import { CODE_RULES } from "../tools/lint-code/rules.js";
import { isFixable, type Finding } from "../tools/lint/finding.js";
import { lint, type LintOptions, type LintResult } from "../tools/lint/lint.js";
import { colorsFor, count, EXIT, print, printJson, progressLine, say, warn } from "./terminal.js";

interface LintFlags extends Pick<
  GenerateOptions,
  "cluster" | "kubeconfig" | "context" | "include" | "exclude" | "config"
> {
  readonly fix?: boolean;
  readonly json?: boolean;
  readonly all?: boolean;
}

/** Resolves with the exit code. */
export async function lintCommand(named: string[], { fix, json, all, ...flags }: LintFlags): Promise<number> {
  const codeSources = named.filter(isCode);
  const sources = named.filter((source) => !codeSources.includes(source));
  for (const source of codeSources.length > 0 ? [] : sources.filter(hidesCode)) {
    warn(
      `${source} holds YAML or JSON, so its code is not checked. For that, name a tsconfig.json or the code's files.`,
    );
  }
  // Code comes first, so that bad input in it stops a fix before that writes.
  const code = codeSources.length > 0 ? await lintCode(codeSources) : undefined;
  const hasCrds = !code || sources.length > 0 || flags.cluster === true;
  const result = hasCrds ? await lintCrds(sources, flags, fix === true) : { kinds: 0, findings: [], fixed: [] };

  const { kinds, findings, fixed } = result;
  if (json) {
    const inCode = (code?.findings ?? []).map((each) => ({ ...each, ...CODE_RULES[each.rule], fixable: false }));
    const found = [...findings.map(explained), ...inCode];
    printJson({ kinds, ...(code && { files: code.files }), findings: found, fixed: fixed.map(explained) });
  } else {
    const colors = colorsFor(process.stdout);
    for (const line of lintReport(result, colors, all === true)) print(line);
    for (const line of code ? codeReport(code, colors) : []) print(line);
  }
  if (fixed.length > 0) {
    warn(
      "An object that is stored with the same key twice in one of these lists can still be updated, but an apply that holds both items is refused. " +
        "Before Kubernetes 1.29, every apply to it fails, and an update drops its managedFields. Look for such objects before you install the CRD.",
    );
    warn("If the CRD is generated from Go, put the markers on the Go fields too, or the next run will undo the fix.");
  }
  if (hasCrds) say(summary(result));
  const inCode = code?.findings.length ?? 0;
  if (code) say(`${inCode > 0 ? count(inCode, "finding") : "No findings"} in ${count(code.files, "file")} of code.`);
  return findings.length + inCode > 0 ? EXIT.found : EXIT.done;
}

async function lintCrds(
  sources: string[],
  flags: Omit<LintFlags, "fix" | "json" | "all">,
  fix: boolean,
): Promise<LintResult> {
  // The config's filters choose among the config's sources, and would match nothing in others.
  const filters = sources.length > 0 ? { include: [], exclude: [] } : {};
  const targets = await resolveTargets({ ...filters, ...flags, sources, config: configFile(flags.config) });
  return lint(...lintOptions(targets, fix));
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

const PLACES_SHOWN = 8;

/** For each CRD, each thing that is wrong with it and the places where; then each rule's explanation, once. */
function* lintReport({ findings, fixed }: LintResult, colors: Colors, all: boolean): Generator<string> {
  const { bold, dim, green, yellow } = colors;
  const done = new Set(fixed);
  let hidden = false;
  for (const ofKind of groupBy([...fixed, ...findings], ({ file, kind }) => `${file} ${kind}`).values()) {
    const versions = new Set(ofKind.map(({ apiVersion }) => apiVersion));
    yield bold(`${ofKind[0].kind} (${[...versions].join(", ")})`);
    const alike = groupBy(ofKind, (each) => `${done.has(each)} ${each.rule} ${each.message} ${each.reason}`);
    for (const group of [...alike.values()].sort(([a], [b]) => rank(a) - rank(b))) {
      const [{ rule, message, key, reason, kubebuilder }] = group;
      const isFixed = done.has(group[0]);
      yield isFixed ? `  ${green("fixed")} ${rule}: now keyed by ${key}` : `  ${yellow(rule)}: ${printable(message)}`;
      if (reason !== undefined) yield `    --fix skips it: ${printable(reason)}.`;
      if (key !== undefined) yield dim(`    In Go: ${kubebuilder.map((marker) => `// ${marker}`).join("  ")}`);
      const places = group.map((finding) => {
        const version = versions.size > 1 ? dim(` (${finding.apiVersion.split("/").at(-1)})`) : "";
        return `${dim(formatPosition(finding))}  ${printable(finding.path || "(the root)")}${dim(printable(detailOf(finding)))}${version}`;
      });
      const showsAll = all || isFixed || places.length <= PLACES_SHOWN + 1;
      for (const line of showsAll ? places : firstFew(places, PLACES_SHOWN)) yield `    ${line}`;
      hidden ||= !showsAll;
    }
    yield "";
  }
  for (const [rule, ofRule] of groupBy(findings, (finding) => finding.rule)) {
    const { consequence, cure } = RULES[rule];
    const markers = new Set(ofRule.map(({ kubebuilder }) => kubebuilder.join(" ").replace(/(?<=Key=).*/, "KEY")));
    yield `${yellow(rule)} (${ofRule.length})`;
    yield `  ${consequence}`;
    yield `  Fix: ${cure}`;
    if (!markers.has("")) yield `  In Go: ${[...markers].join(", or ")}`;
    yield "";
  }
  if (hidden) yield "--all lists every place.";
}

/** Each finding on a line that editors can follow; then each rule's explanation, once. */
function* codeReport({ findings }: CodeResult, { dim, yellow }: Colors): Generator<string> {
  for (const each of findings) yield `${dim(formatPosition(each))}  ${yellow(each.rule)}: ${printable(each.message)}`;
  for (const [rule, ofRule] of groupBy(findings, (finding) => finding.rule)) {
    const { consequence, cure } = CODE_RULES[rule];
    yield* ["", `${yellow(rule)} (${ofRule.length})`, `  ${consequence}`, `  Fix: ${cure}`, ""];
  }
}

function detailOf({ default: value, atomic }: Finding): string {
  return value === undefined ? "" : ` = ${brief(canonicalJson(value))}, in ${atomic}`;
}

function rank({ rule }: Finding): number {
  return Object.keys(RULES).indexOf(rule);
}
