import { inParallel } from "../base/in-parallel.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { member, type JsonObject } from "../base/json.js";
import { Objects } from "../cluster/objects.js";
import { hasStatus, isAbsent } from "../cluster/refusals.js";
import { ApiError } from "../http/api-error.js";
import { collectionPath } from "../http/resource-path.js";
import { InputError } from "../reader/input-error.js";
import { Core } from "../runtime/core.js";
import { applierOn } from "../runtime/create-applier.js";
import { checkFieldManager } from "../runtime/intent/field-manager.js";
import { kindOf } from "../runtime/intent/kind-of.js";
import type { MigrateResult } from "../runtime/operations/migrate.js";
import { asInputError, readTarget, withTarget, type Target, type TargetOptions } from "./cluster-target.js";

export interface MigrationOptions extends TargetOptions {
  /** Without `from`, no field changes hands, and only the API versions of the entries are repaired. */
  readonly from?: readonly string[];
  readonly to?: string;
  readonly selector?: string;
  readonly dryRun?: boolean;
}

interface Migration {
  readonly target: Target;
  /** An estimate of the number of objects, and NaN if there is none. */
  readonly total: number;
  /** In the order of the list. Reading them does the work, and only losing the server ends it early. */
  readonly outcomes: AsyncIterable<Outcome>;
}

/** What became of one object, or in a dry run would. */
export type Outcome = { readonly object: JsonObject } & (
  | { readonly result: "migrated"; readonly adopted: readonly string[]; readonly wouldRemove: readonly string[] }
  | { readonly result: "unchanged" | "deleted" }
  | { readonly result: "failed"; readonly error: Error }
);

const BATCH = 100;
const AT_ONCE = 8;

/** Gives a task the migration of what `KIND[/NAME]` and the options choose. */
export function withMigration<Result>(
  text: string,
  options: MigrationOptions,
  task: (migration: Migration) => Promise<Result>,
): Promise<Result> {
  checkOptions(text, options);
  const { from = [], to = "gen-applyconfig", selector, dryRun } = options;
  return withTarget(text, options, async (target) => {
    const { api, resource, name, namespace } = target;
    const applier = applierOn(Core.on(api, { fieldManager: to }));
    const kind = await applier.kind(resource.apiVersion, resource.kind);
    if (from.length === 0 && !kindOf(kind).custom) {
      throw new InputError(`${resource.kind} is built in, so it has no versions to repair. Add --from and --to.`);
    }
    const objects =
      name === undefined
        ? new Objects(api).list({ ...resource, namespace }, { labelSelector: selector })
        : [await readTarget(target)];

    async function* outcomes(): AsyncGenerator<Outcome> {
      for await (const batch of inBatches(objects)) {
        const done: Outcome[] = [];
        await inParallel([...batch.entries()], AT_ONCE, async ([index, object]) => {
          done[index] = await outcomeOf(object, applier.migrate(kind, object, { from, dryRun }));
        });
        yield* done;
        // If the server itself has gone, this throws, and spares the rest of the page their retries.
        if (done.some((outcome) => outcome.result === "failed" && hasStatus(outcome.error, 0))) {
          await api.send({ method: "GET", path: "/version" });
        }
      }
    }
    const total = name === undefined ? await estimateCount(target, selector) : 1;
    return task({ target, total, outcomes: outcomes() });
  });
}

function checkOptions(text: string, { from, to, allNamespaces, selector }: MigrationOptions): void {
  if (text.includes("/") && (allNamespaces || selector !== undefined)) {
    throw new InputError("-A and -l choose among the objects of a kind, so they cannot go with a name.");
  }
  if (from && to === undefined) throw new InputError("--from needs --to: the field manager that takes the fields.");
  try {
    for (const manager of from ?? []) checkFieldManager(manager, "--from");
    if (to !== undefined) checkFieldManager(to, "--to");
  } catch (error) {
    throw asInputError(error);
  }
}

/** A server does not count what a selector matches. */
async function estimateCount({ api, resource, namespace }: Target, labelSelector?: string): Promise<number> {
  const path = collectionPath({ ...resource, namespace });
  const { body } = await api.send({ method: "GET", path, query: { limit: "1", labelSelector } });
  return Number(member(member(body, "metadata"), "remainingItemCount")) + 1;
}

async function outcomeOf(object: JsonObject, migration: Promise<MigrateResult<unknown>>): Promise<Outcome> {
  try {
    const { migrated, adopted, wouldRemove } = await migration;
    return migrated ? { object, result: "migrated", adopted, wouldRemove } : { object, result: "unchanged" };
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof InvalidConfigError)) throw error;
    return isAbsent(error) ? { object, result: "deleted" } : { object, result: "failed", error };
  }
}

async function* inBatches<Item>(items: Iterable<Item> | AsyncIterable<Item>): AsyncGenerator<Item[]> {
  let batch: Item[] = [];
  for await (const item of items) {
    if (batch.push(item) < BATCH) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}
