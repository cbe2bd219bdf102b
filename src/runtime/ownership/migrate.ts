import type { Applicable } from "../../builder/resource-types.js";
import { at, difference, isEmptySet, leavesOf, pathsOf, unionOf, type FieldSet } from "../../fieldpath/field-set.js";
import { formatPath } from "../../fieldpath/path.js";
import { readEntries, type Entry } from "../../merge/managed-fields.js";
import type { JsonObject } from "../../base/json.js";
import type { Kind } from "../../schema/kind.js";
import type { Connection } from "../connection.js";
import { identityOf, readLiveAs } from "../live-object.js";
import { checkManagers, needsOwnership, type ManagerOptions } from "../options.js";
import { planIntent } from "../plan/plan.js";
import { readIntent } from "../wire/intent.js";
import { adoptFields } from "./adopt-fields.js";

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
  connection: Connection,
  kind: Kind,
  live: unknown,
  options: MigrateOptions,
): Promise<MigrateResult<JsonObject>> {
  const known = readLiveAs(live, kind);
  const from = checkManagers(options.from, "from");
  const writeOptions = connection.writeOptions(options);
  const { fieldManager, dryRun, signal } = writeOptions;
  const wouldRemove = options.next && removalsBy(options.next, connection, kind, fieldManager);
  // A `next` that cannot be planned is refused before anything is written.
  wouldRemove?.(known);
  const { before, object, changed } = await connection.inTurn(identityOf(known), kind, signal, async (ref) => {
    await connection.support.require(undefined, signal);
    if (connection.settings.threeWay) throw needsOwnership("migrate");
    const copy = await connection.refreshed(ref, known, signal);
    return connection.tracked(ref, dryRun, () => adoptFields(connection, ref, kind, copy, { from }, writeOptions));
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
    wouldRemove: wouldRemove?.(object) ?? unshared.map(formatPath),
  };
}

function removalsBy(
  next: Applicable<unknown>,
  { settings }: Connection,
  kind: Kind,
  manager: string,
): (object: JsonObject) => string[] {
  // The migration itself moves the version on, and it knows the kind of an unstructured config.
  const intent = { ...readIntent(next, settings.fillAtomicDefaults), kind, preconditions: {} };
  return (object) =>
    planIntent(intent, object, manager, true).changes.flatMap(({ type, path }) => (type === "remove" ? [path] : []));
}
