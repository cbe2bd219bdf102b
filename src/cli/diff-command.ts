import { formatPosition, InputError } from "../reader/input-error.js";
import { groupBy } from "../base/group-by.js";
import { printable } from "../base/printable.js";
import type { Change } from "../tools/diff/change.js";
import { diff, type DiffOptions } from "../tools/diff/diff.js";
import { CLUSTER } from "../tools/diff/side.js";
import { colorsFor, count, EXIT, print, printJson, progressLine, say, warn } from "./terminal.js";

interface DiffFlags extends Omit<DiffOptions, "onWarning" | "onProgress"> {
  readonly json?: boolean;
}

/** Resolves with the exit code. */
export async function diffCommand(before: string, after: string, { json, ...flags }: DiffFlags): Promise<number> {
  if (before !== CLUSTER && after !== CLUSTER && (flags.kubeconfig ?? flags.context) !== undefined) {
    throw new InputError(`--kubeconfig and --context choose a cluster, so OLD or NEW must be ${CLUSTER}.`);
  }
  const { kinds, changes } = await diff(before, after, { ...flags, onWarning: warn, onProgress: progressLine() });
  const breaking = changes.filter((change) => change.breaking).length;
  if (json) printJson({ kinds, breaking, changes });
  else for (const line of report(changes)) print(line);
  if (changes.some((change) => change.class === "data-lost")) {
    say("If kustomize or Helm adds a conversion webhook to these CRDs, compare what it renders.");
  }
  const compatible = count(changes.length - breaking, "compatible change");
  const found = changes.length > 0 ? `${count(breaking, "breaking change")} and ${compatible}` : "No changes";
  say(`${found}; both sides have ${count(kinds, "kind")}.`);
  return breaking > 0 ? EXIT.found : EXIT.done;
}

function* report(changes: readonly Change[]): Generator<string> {
  const { bold, dim, green, red } = colorsFor(process.stdout);
  for (const [title, ofKind] of groupBy(changes, ({ apiVersion, kind }) => `${kind} (${apiVersion})`)) {
    yield bold(title);
    for (const change of ofKind) {
      const { breaking, path, message } = change;
      const verdict = breaking ? red("breaking  ") : green("compatible");
      yield `  ${verdict}  ${change.class}: ${printable(path ? `${path}: ${message}` : message)}`;
      if (breaking && change.line !== undefined) yield `              ${dim(formatPosition(change))}`;
    }
    yield "";
  }
}
