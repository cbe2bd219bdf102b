import { at, under } from "../../fieldpath/field-set.js";
import { fieldStep, valueStep, type Path } from "../../fieldpath/path.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { Entry } from "../../merge/managed-fields.js";
import { metaList } from "../../merge/metadata.js";
import { member, type Json, type JsonObject } from "../../base/json.js";
import type { Connection } from "../connection.js";
import { sideManager } from "../field-manager.js";
import { identityOf, metaText, readLive } from "../live-object.js";
import type { ManagerOptions } from "../options.js";
import type { ObjectRef, WriteOptions } from "../../cluster/objects.js";
import { isRace, reread, retryRaces } from "../server/races.js";
import { hasStatus, isAbsent, isStale } from "../../cluster/refusals.js";
import { rewriteEntries } from "./rewrite-entries.js";
import { trackedForMigration } from "./start-tracking.js";

const POINTER = "/metadata/finalizers";

function finalizersOf(object: JsonObject): readonly Json[] {
  return metaList(object, "finalizers");
}

/** The finalizer belongs to a manager of its own, so the controller's ordinary applies leave it alone. */
export function addFinalizer(
  connection: Connection,
  live: unknown,
  name: string,
  options: ManagerOptions,
): Promise<JsonObject> {
  return inTurn(connection, live, name, options, async (ref, known, writeOptions) => {
    const current = await connection.refreshed(ref, known, options.signal);
    const copy = await trackedForMigration(connection, ref, current, writeOptions);
    const object = await patchFinalizers(connection, ref, copy, writeOptions, (stored) => {
      const finalizers = finalizersOf(stored);
      if (finalizers.includes(name)) return [];
      // No test can tell that a field is absent, so the version stands in for one.
      const unchanged =
        finalizers.length > 0
          ? { op: "test", path: POINTER, value: finalizers }
          : { op: "replace", path: "/metadata/resourceVersion", value: metaText(stored, "resourceVersion") ?? "" };
      return [unchanged, { op: "add", path: POINTER, value: [...finalizers, name] }];
    });
    if (connection.settings.threeWay || !member(object.metadata, "managedFields")) return object;
    const exposed = [connection.writeOptions(options).fieldManager, ...connection.settings.migrateFrom];
    const path = [fieldStep("metadata"), fieldStep("finalizers"), valueStep(name)];
    const rewrite = { entries: (entries: Entry[]) => protect(entries, path, exposed, writeOptions.fieldManager) };
    return (await rewriteEntries(connection, ref, object, rewrite, writeOptions)).object;
  });
}

/** A finalizer that the controller itself added earlier, by an apply or an update, would go with its next apply. */
function protect(entries: Entry[], path: Path, exposed: readonly string[], keeper: string): Entry[] {
  const owners = entries.filter((entry) => at(entry.fields, path).member);
  const [first] = owners;
  if (!first || owners.some((entry) => !exposed.includes(entry.manager))) return entries;
  return [...entries, { ...first, manager: keeper, operation: "Update", fields: under(path) }];
}

export function removeFinalizer(
  connection: Connection,
  live: unknown,
  name: string,
  options: ManagerOptions,
): Promise<JsonObject | undefined> {
  return inTurn(connection, live, name, options, async (ref, known, writeOptions) => {
    try {
      // A copy that lacks the finalizer may only be old, and trusting it would leave the object stuck for ever.
      const copy = finalizersOf(known).includes(name)
        ? known
        : await reread(connection.objects, ref, known, options.signal);
      const object = await patchFinalizers(connection, ref, copy, writeOptions, (stored) =>
        finalizersOf(stored)
          .flatMap((finalizer, index) => (finalizer === name ? [`${POINTER}/${index}`] : []))
          .reverse()
          .flatMap((path) => [
            { op: "test", path, value: name },
            { op: "remove", path },
          ]),
      );
      const released =
        metaText(object, "deletionTimestamp") !== undefined && finalizersOf(object).every((it) => it === name);
      return released ? await connection.objects.get(ref, options.signal) : object;
    } catch (error) {
      const replaced = isStale(error) && !isRace(error);
      if (isAbsent(error) || replaced) return undefined;
      throw error;
    }
  });
}

function inTurn<T extends JsonObject | undefined>(
  connection: Connection,
  live: unknown,
  name: unknown,
  options: ManagerOptions,
  task: (ref: ObjectRef, known: JsonObject, options: WriteOptions) => Promise<T>,
): Promise<T> {
  const known = readLive(live);
  if (typeof name !== "string" || name === "")
    throw new InvalidConfigError("finalizer", "expected a name, as in example.com/cleanup.");
  if (!metaText(known, "uid"))
    throw new InvalidConfigError("metadata.uid", "missing. Pass an object that was read from a server.");
  const base = connection.writeOptions(options);
  const writeOptions = { ...base, fieldManager: sideManager(base.fieldManager, "finalizers") };
  return connection.inTurn(identityOf(known), undefined, options.signal, (ref) => task(ref, known, writeOptions));
}

/** A patch cannot create an object, and its tests keep it from a namesake and from a list that has changed. */
function patchFinalizers(
  connection: Connection,
  ref: ObjectRef,
  known: JsonObject,
  options: WriteOptions,
  operationsFor: (stored: JsonObject) => JsonObject[],
): Promise<JsonObject> {
  const attempt = async (first: boolean): Promise<JsonObject> => {
    const stored = first ? known : await reread(connection.objects, ref, known, options.signal);
    const operations = operationsFor(stored);
    if (operations.length === 0) return stored;
    const patch = [{ op: "test", path: "/metadata/uid", value: metaText(known, "uid") ?? "" }, ...operations];
    return (await connection.tracked(ref, options.dryRun, () => connection.objects.jsonPatch(ref, patch, options)))
      .object;
  };
  const testFailed = (error: unknown): boolean => hasStatus(error, 422) && error.causes.length === 0;
  return retryRaces(options.signal, attempt, (error) => isRace(error) || testFailed(error));
}
