import type { WriteSettings } from "../../runtime/intent/options.js";
import type { Parts } from "../../runtime/operations/parts.js";
import { migrate } from "../../runtime/operations/migrate.js";
import { hasStatus, isAbsent } from "../../cluster/refusals.js";
import { inParallel } from "../../base/in-parallel.js";
import { ApiError } from "../../http/api-error.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import type { Kind } from "../../schema/kind.js";

/** What became of one object, or in a dry run would. */
export type Outcome = { readonly object: JsonObject } & (
  | { readonly result: "migrated"; readonly adopted: readonly string[]; readonly wouldRemove: readonly string[] }
  | { readonly result: "unchanged" | "deleted" }
  | { readonly result: "failed"; readonly error: Error }
);

const BATCH = 100;
const AT_ONCE = 8;

/** Migrates each object, a few at once, and gives the outcomes in order. Only losing the server ends it early. */
export async function* migrateObjects(
  connection: Parts,
  kind: Kind,
  objects: Iterable<JsonObject> | AsyncIterable<JsonObject>,
  options: WriteSettings,
): AsyncGenerator<Outcome> {
  for await (const batch of inBatches(objects)) {
    const outcomes: Outcome[] = [];
    await inParallel([...batch.entries()], AT_ONCE, async ([index, object]) => {
      outcomes[index] = await migrateOne(connection, kind, object, options);
    });
    yield* outcomes;
    // If the server itself has gone, this throws, and spares the rest of the page their retries.
    if (outcomes.some((outcome) => outcome.result === "failed" && hasStatus(outcome.error, 0))) {
      await connection.api.send({ method: "GET", path: "/version" });
    }
  }
}

async function migrateOne(connection: Parts, kind: Kind, object: JsonObject, options: WriteSettings): Promise<Outcome> {
  try {
    const { migrated, adopted, wouldRemove } = await migrate(connection, kind, object, undefined, options);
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
