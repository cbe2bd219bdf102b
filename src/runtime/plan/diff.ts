import { readEntries } from "../../merge/managed-fields.js";
import type { Owned } from "../../merge/ownership.js";
import type { JsonObject } from "../../base/json.js";
import { apply } from "../apply/apply.js";
import { ApplyConflictError, type Conflict } from "../apply/conflict-error.js";
import { readStored } from "../apply/preconditions.js";
import type { Connection } from "../connection.js";
import { metaText } from "../live-object.js";
import type { ApplyOptions } from "../options.js";
import { retryRaces } from "../server/races.js";
import { changedSince, isStale } from "../../cluster/refusals.js";
import type { Intent } from "../wire/intent.js";
import { changesBetween } from "./changes.js";
import { planResult, type Plan } from "./plan-result.js";

/** What `diff` takes. */
export type DiffOptions = Pick<ApplyOptions, "fieldManager" | "force" | "signal">;

/** Compares an object with the reply to a dry run. */
export async function diff(connection: Connection, intent: Intent, options: DiffOptions): Promise<Plan> {
  const { fieldManager, force, signal } = options;
  const ref = await connection.locate(intent.identity, intent.kind, signal);
  const scale = intent.subresource === "scale";
  const schema = scale ? intent.schema : (await connection.kindOf(intent, signal)).schema;
  const dryRun = async (forced: boolean | undefined): Promise<JsonObject> =>
    (await apply(connection, intent, { fieldManager, force: forced, signal, dryRun: true })).object;

  let raced = false;
  const attempt = async (): Promise<Plan> => {
    raced = false;
    const stored = await readStored(connection.objects, ref, intent, signal);
    let conflicts: readonly Conflict[] = [];
    const result = await dryRun(force).catch((error: unknown) => {
      if (!(error instanceof ApplyConflictError)) throw error;
      conflicts = error.conflicts;
      return dryRun(true);
    });
    // A dry run returns the version that it started from. If that is not the one we read, a foreign write would show as ours.
    raced = stored !== undefined && metaText(stored, "resourceVersion") !== metaText(result, "resourceVersion");
    if (raced) throw changedSince(ref, "resourceVersion");
    const owned = (object: JsonObject = {}): Owned => ({
      object,
      entries: connection.settings.threeWay ? [] : readEntries(object),
    });
    return planResult(ref, stored === undefined, changesBetween(schema, owned(stored), owned(result)), conflicts);
  };
  return retryRaces(signal, attempt, (error) => raced && isStale(error));
}
