import { textMember } from "../base/json.js";
import { firstFew } from "../base/messages.js";
import { printable } from "../base/printable.js";
import { metaText } from "../cluster/identity.js";
import { BEFORE_FIRST_APPLY } from "../merge/managed-fields.js";
import { metaList } from "../merge/metadata.js";
import { isOfObjectOrStatus, needsTracking } from "../runtime/ownership/adoption.js";
import type { Target } from "../tools/cluster-target.js";
import { qualifiedName } from "../tools/find-resource.js";
import { withMigration, type MigrationOptions, type Outcome } from "../tools/migrate.js";
import { colorsFor, count, EXIT, print, printJson, progressLine, say, warn } from "./terminal.js";

interface MigrateFlags extends Omit<MigrationOptions, "onWarning"> {
  readonly json?: boolean;
}

/** What a migration has met so far. */
interface Tally {
  readonly counts: Record<Outcome["result"], number>;
  readonly records: object[];
  /** Those whose fields a migration can adopt. */
  readonly managers: Set<string>;
  done: number;
  /** Objects with no managers, which this migration ignores. */
  untracked: number;
}

/** A log has no line to overwrite, so it gets a new one after this many objects. */
const LOG_EVERY = 500;

/** Shows a migration as it goes, and sums it up. Resolves with the exit code. */
export function migrateCommand(text: string, flags: MigrateFlags): Promise<number> {
  return withMigration(text, { ...flags, onWarning: warn }, async ({ target, total, outcomes }) => {
    const counts = { migrated: 0, unchanged: 0, deleted: 0, failed: 0 };
    const tally: Tally = { counts, records: [], managers: new Set(), done: 0, untracked: 0 };
    const progress = progressLine();
    let complete = false;
    try {
      for await (const outcome of outcomes) {
        addOutcome(tally, outcome, target, flags);
        // The total is an estimate, which the run may outgrow.
        const known = total >= tally.done;
        const line = `${count(tally.done, "object")} done${known ? ` of ${total.toLocaleString("en-US")}` : ""}`;
        progress(tally.done, known ? total : NaN, line);
        if (!process.stderr.isTTY && tally.done % LOG_EVERY === 0) say(`${line}.`);
      }
      complete = true;
    } finally {
      sumUp(tally, complete, target, flags);
    }
    return counts.failed > 0 ? EXIT.badInput : EXIT.done;
  });
}

function addOutcome(tally: Tally, { object, ...outcome }: Outcome, { resource }: Target, flags: MigrateFlags): void {
  tally.done++;
  tally.counts[outcome.result]++;
  const entries = metaList(object, "managedFields");
  if (flags.from && entries.length === 0 && !needsTracking(object, flags.from)) tally.untracked++;
  for (const entry of entries) {
    const subresource = textMember(entry, "subresource");
    if (isOfObjectOrStatus({ subresource })) tally.managers.add(textMember(entry, "manager"));
  }

  const [name, namespace] = [metaText(object, "name"), metaText(object, "namespace")];
  const place = flags.allNamespaces && namespace ? ` -n ${namespace}` : "";
  const label = printable(`${qualifiedName(resource)}/${name}${place}`);
  const error = outcome.result === "failed" ? outcome.error.message : undefined;
  if (error !== undefined) say(`${label}: ${colorsFor(process.stderr).red("failed:")} ${printable(error)}`);
  if (flags.json) tally.records.push({ name, namespace, ...outcome, error });
  else if (outcome.result === "migrated") {
    const result = colorsFor(process.stdout).green(verbOf(flags));
    const atRisk = flags.dryRun ? outcome.wouldRemove : [];
    const ending = atRisk.length > 0 ? ". The next apply would remove these, unless it sets them:" : "";
    const adoption = flags.from ? `, adopting ${count(outcome.adopted.length, "field")}${ending}` : "";
    print(`${label}: ${result}${adoption}`);
    for (const path of atRisk) print(`  ${path}`);
  }
}

function verbOf({ from, dryRun }: MigrateFlags): string {
  return `${dryRun ? "would be " : ""}${from ? "migrated" : "repaired"}`;
}

function sumUp(tally: Tally, complete: boolean, { resource, namespace }: Target, flags: MigrateFlags): void {
  const { from, to, dryRun = false, json } = flags;
  const { counts, records, managers, done, untracked } = tally;
  const { migrated, unchanged, deleted, failed } = counts;
  const { apiVersion, kind } = resource;
  if (json) printJson({ apiVersion, kind, dryRun, complete, summary: counts, objects: records });
  if (untracked > 0) {
    warn(`No managedFields on ${count(untracked, "object")}. To adopt those, add --from ${BEFORE_FIRST_APPLY}.`);
  }
  // A misspelt manager would otherwise look like a finished job.
  if (from && migrated === 0 && managers.size > 0 && ![...from, to].some((name) => managers.has(name ?? ""))) {
    warn(`No object has fields that --from can adopt. They have: ${firstFew([...managers].sort(), 20).join(", ")}.`);
  }
  if (!from && to !== undefined) warn("Without --from, no field goes to --to. Only API versions are repaired.");
  const results = [
    `${migrated} ${verbOf(flags)}${from ? ` to ${JSON.stringify(to)}` : ""}`,
    `${unchanged} unchanged`,
    ...(deleted > 0 ? [`${deleted} deleted meanwhile`] : []),
    `${failed} failed`,
  ];
  const what = `${count(done, `${qualifiedName(resource)} object`)}${namespace ? ` in ${namespace}` : ""}`;
  const again = failed > 0 || !complete ? " It is safe to run this again." : "";
  const opening = `${dryRun ? "Dry run. " : ""}${complete ? "" : "Stopped after "}`;
  say(printable(`${opening}${what}: ${results.join(", ")}.${again}`));
}
