import { textMember, type JsonObject } from "../base/json.js";
import { printable } from "../base/printable.js";
import { metaText } from "../cluster/identity.js";
import { BEFORE_FIRST_APPLY } from "../merge/managed-fields.js";
import { metaList } from "../merge/metadata.js";
import { isOfObjectOrStatus, needsTracking } from "../runtime/ownership/adoption.js";
import type { Target } from "../tools/cluster-target.js";
import { qualifiedName } from "../tools/find-resource.js";
import type { Migration, MigrationOptions, Outcome } from "../tools/migrate.js";
import { colorsFor, count, print, printJson, progressLine, say, warn } from "./terminal.js";

export interface MigrateFlags extends Omit<MigrationOptions, "onWarning"> {
  readonly json?: boolean;
}

/** A log has no line to overwrite, so it gets a new one after this many objects. */
const LOG_EVERY = 500;

/** Shows a migration as it goes, and sums it up. */
export class MigrateReport {
  readonly #target: Target;
  readonly #flags: MigrateFlags;
  readonly #total: number;
  readonly #progress = progressLine();
  readonly #counts = { migrated: 0, unchanged: 0, deleted: 0, failed: 0 };
  readonly #records: object[] = [];
  /** Those whose fields a migration can adopt. */
  readonly #managers = new Set<string>();
  #done = 0;
  /** Objects with no managers, which this migration passes over. */
  #untracked = 0;

  constructor({ target, total }: Migration, flags: MigrateFlags) {
    this.#target = target;
    this.#flags = flags;
    this.#total = total;
  }

  get failed(): boolean {
    return this.#counts.failed > 0;
  }

  add({ object, ...outcome }: Outcome): void {
    this.#counts[outcome.result]++;
    this.#noteManagers(object);

    const [name, namespace] = [metaText(object, "name"), metaText(object, "namespace")];
    const place = this.#flags.allNamespaces && namespace ? ` -n ${namespace}` : "";
    const label = printable(`${qualifiedName(this.#target.resource)}/${name}${place}`);
    const error = outcome.result === "failed" ? outcome.error.message : undefined;
    if (error !== undefined) say(`${label}: ${colorsFor(process.stderr).red("failed:")} ${printable(error)}`);
    if (this.#flags.json) this.#records.push({ name, namespace, ...outcome, error });
    else if (outcome.result === "migrated") this.#showMigrated(label, outcome.adopted, outcome.wouldRemove);

    this.#done++;
    this.#showProgress();
  }

  finish({ complete }: { readonly complete: boolean }): void {
    const { from, to, dryRun = false, json } = this.#flags;
    const { resource, namespace } = this.#target;
    const { migrated, unchanged, deleted, failed } = this.#counts;
    if (json) {
      const { apiVersion, kind } = resource;
      printJson({ apiVersion, kind, dryRun, complete, summary: this.#counts, objects: this.#records });
    }
    if (this.#untracked > 0) {
      warn(
        `No managedFields on ${count(this.#untracked, "object")}. To adopt those, add --from ${BEFORE_FIRST_APPLY}.`,
      );
    }
    // A misspelt manager would otherwise look like a finished job.
    if (migrated === 0 && this.#managers.size > 0 && ![...from, to].some((name) => this.#managers.has(name))) {
      const found = [...this.#managers].sort().slice(0, 20).join(", ");
      warn(`No object has fields that --from can adopt. They have: ${found}.`);
    }
    const results = [
      `${migrated} ${dryRun ? "would be migrated" : "migrated"} to ${JSON.stringify(to)}`,
      `${unchanged} unchanged`,
      ...(deleted > 0 ? [`${deleted} deleted meanwhile`] : []),
      `${failed} failed`,
    ];
    const what = `${count(this.#done, `${qualifiedName(resource)} object`)}${namespace ? ` in ${namespace}` : ""}`;
    const again = failed > 0 || !complete ? " It is safe to run this again." : "";
    const opening = `${dryRun ? "Dry run. " : ""}${complete ? "" : "Stopped after "}`;
    say(printable(`${opening}${what}: ${results.join(", ")}.${again}`));
  }

  #noteManagers(object: JsonObject): void {
    const entries = metaList(object, "managedFields");
    if (entries.length === 0 && !needsTracking(object, this.#flags.from)) this.#untracked++;
    for (const entry of entries) {
      const subresource = textMember(entry, "subresource");
      if (isOfObjectOrStatus({ subresource })) this.#managers.add(textMember(entry, "manager"));
    }
  }

  #showProgress(): void {
    // The total is an estimate, which the run may outgrow.
    const total = this.#total >= this.#done ? this.#total : NaN;
    const ofTotal = Number.isNaN(total) ? "" : ` of ${total.toLocaleString("en-US")}`;
    const text = `${count(this.#done, "object")} done${ofTotal}`;
    this.#progress(this.#done, total, text);
    if (!process.stderr.isTTY && this.#done % LOG_EVERY === 0) say(`${text}.`);
  }

  #showMigrated(label: string, adopted: readonly string[], wouldRemove: readonly string[]): void {
    const { dryRun } = this.#flags;
    const result = colorsFor(process.stdout).green(dryRun ? "would be migrated" : "migrated");
    const atRisk = dryRun && wouldRemove.length > 0;
    const ending = atRisk ? ". The next apply would remove these, unless it sets them:" : "";
    print(`${label}: ${result}, adopting ${count(adopted.length, "field")}${ending}`);
    if (atRisk) for (const path of wouldRemove) print(`  ${path}`);
  }
}
