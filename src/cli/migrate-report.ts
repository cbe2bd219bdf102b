import { metaText } from "../cluster/identity.js";
import { BEFORE_FIRST_APPLY } from "../merge/managed-fields.js";
import { isList, member } from "../base/json.js";
import { printable } from "../base/printable.js";
import { qualifiedName } from "../tools/find-resource.js";
import type { Outcome } from "../tools/migrate/migrate-objects.js";
import type { Target } from "./cluster-target.js";
import type { MigrateFlags } from "./migrate-command.js";
import { colorsFor, count, print, printJson, progressLine, say, warn } from "./terminal.js";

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
  readonly #managers = new Set<string>();
  #done = 0;
  #untracked = 0;

  /** `total` is an estimate, and NaN if there is none. */
  constructor(target: Target, flags: MigrateFlags, total: number) {
    this.#target = target;
    this.#flags = flags;
    this.#total = total;
  }

  get failed(): boolean {
    return this.#counts.failed > 0;
  }

  add({ object, ...outcome }: Outcome): void {
    this.#counts[outcome.result]++;
    const entries = member(object.metadata, "managedFields");
    if (!isList(entries)) this.#untracked++;
    else for (const entry of entries) this.#managers.add((member(entry, "manager") as string | undefined) ?? "");

    const [name, namespace] = [metaText(object, "name"), metaText(object, "namespace")];
    const place = this.#flags.allNamespaces && namespace ? ` -n ${namespace}` : "";
    const label = printable(`${qualifiedName(this.#target.resource)}/${name}${place}`);
    const error = outcome.result === "failed" ? outcome.error.message : undefined;
    if (error !== undefined) say(`${label}: ${colorsFor(process.stderr).red("failed:")} ${printable(error)}`);
    if (this.#flags.json) this.#records.push({ name, namespace, ...outcome, error });
    else if (outcome.result === "migrated") this.#showMigrated(label, outcome.adopted, outcome.wouldRemove);

    const done = `${count(++this.#done, "object")} done${this.#total >= this.#done ? ` of ${this.#total.toLocaleString("en-US")}` : ""}`;
    this.#progress(this.#done, this.#total < this.#done ? NaN : this.#total, done);
    if (!process.stderr.isTTY && this.#done % LOG_EVERY === 0) say(`${done}.`);
  }

  /** `whole` is false if the run was cut short. */
  finish(whole: boolean): void {
    const { from, to, dryRun = false, json } = this.#flags;
    const { resource, namespace } = this.#target;
    const { migrated, unchanged, deleted, failed } = this.#counts;
    if (json) {
      const { apiVersion, kind } = resource;
      printJson({ apiVersion, kind, dryRun, complete: whole, summary: this.#counts, objects: this.#records });
    }
    if (this.#untracked > 0 && !from.includes(BEFORE_FIRST_APPLY)) {
      warn(
        `No managedFields on ${count(this.#untracked, "object")}. To adopt those, add --from ${BEFORE_FIRST_APPLY}.`,
      );
    }
    // A misspelt manager would otherwise look like a finished job.
    if (migrated === 0 && this.#managers.size > 0 && ![...from, to].some((name) => this.#managers.has(name))) {
      warn(
        `No object has a manager named by --from. They have: ${[...this.#managers].sort().slice(0, 20).join(", ")}.`,
      );
    }
    const results = [
      `${migrated} ${dryRun ? "would be migrated" : "migrated"} to ${JSON.stringify(to)}`,
      `${unchanged} unchanged`,
      ...(deleted > 0 ? [`${deleted} deleted meanwhile`] : []),
      `${failed} failed`,
    ];
    const what = `${count(this.#done, `${qualifiedName(resource)} object`)}${namespace ? ` in ${namespace}` : ""}`;
    const again = failed > 0 || !whole ? " It is safe to run this again." : "";
    const opening = `${dryRun ? "Dry run. " : ""}${whole ? "" : "Stopped after "}`;
    say(printable(`${opening}${what}: ${results.join(", ")}.${again}`));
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
