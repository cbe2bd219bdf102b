import type { JsonObject } from "../../base/json.js";
import type { Applicable } from "../../builder/resource-types.js";
import { at, difference, isEmptySet, leavesOf, pathsOf, unionOf, type FieldSet } from "../../fieldpath/field-set.js";
import { formatPath } from "../../fieldpath/path.js";
import { readEntries, type Entry } from "../../merge/managed-fields.js";
import type { Kind } from "../../schema/kind.js";
import type { Intent } from "../intent/intent.js";
import { identityOf } from "../intent/live-object.js";
import type { ManagerOptions, WriteSettings } from "../intent/options.js";
import { adoptFields } from "../migration/adopt-fields.js";
import { keepEntriesCurrent, managersOf, movesOf } from "../migration/move-entries.js";
import { removalsOf } from "../plan/plan.js";
import type { Parts } from "./parts.js";

/** What `migrate` takes. */
export interface MigrateOptions extends ManagerOptions {
  /**
   * The managers whose fields become yours: your controller's earlier name (often the same as now),
   * `kubectl-client-side-apply`, or `before-first-apply` for an object that has no `managedFields`.
   */
  readonly from: readonly string[];
  /** The config that you will apply next, which makes `wouldRemove` exact. */
  readonly next?: Applicable<unknown> | undefined;
}

/** What a migration did, or in a dry run would do. It never changes a value. */
export interface MigrateResult<Result> {
  /** The object with its new owners. */
  readonly object: Result;
  /** False if there was nothing to do. */
  readonly migrated: boolean;
  /** The paths that became yours. */
  readonly adopted: readonly string[];
  /** What applying `next` would remove. Without `next`: the adopted paths that go unless your next apply sets them. */
  readonly wouldRemove: readonly string[];
}

export async function migrate(
  parts: Parts<"writer" | "strategy" | "support" | "warn">,
  kind: Kind,
  known: JsonObject,
  next: Intent | undefined,
  settings: WriteSettings,
): Promise<MigrateResult<JsonObject>> {
  const { fieldManager, migrateFrom: from } = settings;
  // A `next` that cannot be planned is refused before anything is written.
  if (next) removalsBy(next, kind, known, fieldManager);
  const { before, object, changed } = await parts.writer.inTurn(identityOf(known), kind, settings, async (turn) => {
    await parts.strategy.require("migrate", turn.signal);
    return adoptFields(parts, turn, await turn.refreshed(known), { kind, from });
  });

  const isOurs = (entry: Entry): boolean => entry.manager === fieldManager && entry.operation === "Apply";
  const fieldsOf = (entries: Entry[]): FieldSet => unionOf(entries.map((entry) => entry.fields));
  const entries = readEntries(object);
  const ours = leavesOf(fieldsOf(entries.filter(isOurs)));
  const adopted = [...pathsOf(difference(ours, fieldsOf(readEntries(before).filter(isOurs))))];
  // A map or a list stays for as long as anyone owns something in it.
  const others = fieldsOf(entries.filter((entry) => !isOurs(entry)));
  const unshared = adopted.filter((path) => isEmptySet(at(others, path)));
  return {
    object,
    migrated: changed,
    adopted: adopted.map(formatPath),
    wouldRemove: next ? removalsBy(next, kind, object, fieldManager) : unshared.map(formatPath),
  };
}

/** Moves the manager's entries to the version of this copy. It sends nothing if they are there. */
export async function migrateVersions(
  parts: Parts<"writer" | "done" | "warn">,
  known: JsonObject,
  settings: WriteSettings,
): Promise<JsonObject> {
  const identity = identityOf(known);
  if (movesOf(known, identity.apiVersion, managersOf(settings)).length === 0) return known;
  return parts.writer.inTurn(identity, undefined, settings, (turn) => keepEntriesCurrent(parts, turn, known));
}

function removalsBy(next: Intent, kind: Kind, object: JsonObject, manager: string): string[] {
  // The migration itself moves the version on, and it knows the kind of an unstructured config.
  return removalsOf({ ...next, kind, preconditions: {} }, object, manager);
}
