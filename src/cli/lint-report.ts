import { formatPosition } from "../reader/input-error.js";
import { groupBy } from "../generator/model/group-by.js";
import { canonicalJson } from "../base/json.js";
import { printable } from "../base/printable.js";
import { brief } from "../tools/brief.js";
import type { Finding } from "../tools/lint/finding.js";
import type { LintResult } from "../tools/lint/lint.js";
import { RULES } from "../tools/lint/rules.js";
import type { colorsFor } from "./terminal.js";

type Colors = ReturnType<typeof colorsFor>;

const PLACES_SHOWN = 8;

/** For each CRD, each thing that is wrong with it and the places where; then each rule's explanation, once. */
export function* lintReport({ findings, fixed }: LintResult, colors: Colors, all: boolean): Generator<string> {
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
      if (reason !== undefined) yield `    --fix leaves it: ${printable(reason)}.`;
      if (key !== undefined) yield dim(`    In Go: ${kubebuilder.map((marker) => `// ${marker}`).join("  ")}`);
      const shown = all || isFixed || group.length <= PLACES_SHOWN + 1 ? group : group.slice(0, PLACES_SHOWN);
      for (const finding of shown) {
        const version = versions.size > 1 ? dim(` (${finding.apiVersion.split("/").at(-1)})`) : "";
        yield `    ${dim(formatPosition(finding))}  ${printable(finding.path || "(the root)")}${dim(printable(detailOf(finding)))}${version}`;
      }
      if (shown !== group) yield dim(`    and ${group.length - shown.length} more`);
      hidden ||= shown !== group;
    }
    yield "";
  }
  for (const [rule, ofRule] of groupBy(findings, (finding) => finding.rule)) {
    const { consequence, cure } = RULES[ofRule[0].rule];
    const markers = new Set(ofRule.map(({ kubebuilder }) => kubebuilder.join(" ").replace(/(?<=Key=).*/, "KEY")));
    yield `${yellow(rule)} (${ofRule.length})`;
    yield `  ${consequence}`;
    yield `  Cure: ${cure}`;
    if (!markers.has("")) yield `  In Go: ${[...markers].join(", or ")}`;
    yield "";
  }
  if (hidden) yield "--all lists every place.";
}

function detailOf({ default: value, atomic }: Finding): string {
  return value === undefined ? "" : ` = ${brief(canonicalJson(value))}, in ${atomic}`;
}

function rank({ rule }: Finding): number {
  return Object.keys(RULES).indexOf(rule);
}
