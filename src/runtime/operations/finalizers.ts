import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { Json, JsonObject } from "../../base/json.js";
import { metaText } from "../../cluster/identity.js";
import { hasStatus, isAbsent, isStale } from "../../cluster/refusals.js";
import { at, under } from "../../fieldpath/field-set.js";
import { fieldStep, valueStep, type Path } from "../../fieldpath/path.js";
import type { Entry } from "../../merge/managed-fields.js";
import { metaList } from "../../merge/metadata.js";
import { sideManager } from "../intent/field-manager.js";
import { identityOf } from "../intent/live-object.js";
import type { WriteSettings } from "../intent/options.js";
import { needsTracking } from "../ownership/adoption.js";
import { rewriteEntries, startTracking } from "../strategy/rewrite-entries.js";
import { isRace, retryRaces } from "../writer/races.js";
import type { Turn } from "../writer/turn.js";
import type { Parts } from "./parts.js";

const POINTER = "/metadata/finalizers";

/** The finalizer belongs to a manager of its own, so the controller's ordinary applies leave it alone. */
export function addFinalizer(
  { writer, strategy }: Parts<"writer" | "strategy">,
  known: JsonObject,
  name: string,
  settings: WriteSettings,
): Promise<JsonObject> {
  const { fieldManager, migrateFrom } = settings;
  return inKeepersTurn(writer, known, settings, async (turn) => {
    const current = await turn.refreshed(known);
    if (needsTracking(current, migrateFrom)) await strategy.requireOwnership("migrateFrom", turn.signal);
    const copy = await startTracking(turn, current, migrateFrom);
    const object = await patchFinalizers(turn, copy, (stored) => additionOf(name, stored));
    if (strategy.entriesOf(object).length === 0) return object;
    const path = [fieldStep("metadata"), fieldStep("finalizers"), valueStep(name)];
    const rewrite = (entries: Entry[]): Entry[] => protect(entries, path, [fieldManager, ...migrateFrom], turn.manager);
    return (await rewriteEntries(turn, object, rewrite)).object;
  });
}

function additionOf(name: string, stored: JsonObject): JsonObject[] {
  const finalizers = finalizersOf(stored);
  if (finalizers.includes(name)) return [];
  // No test can tell that a field is absent, so the version stands in for one.
  const unchanged =
    finalizers.length > 0
      ? { op: "test", path: POINTER, value: finalizers }
      : { op: "replace", path: "/metadata/resourceVersion", value: metaText(stored, "resourceVersion") ?? "" };
  return [unchanged, { op: "add", path: POINTER, value: [...finalizers, name] }];
}

/** A finalizer that the controller itself added earlier, by an apply or an update, would go with its next apply. */
function protect(entries: Entry[], path: Path, exposed: readonly string[], keeper: string): Entry[] {
  const owners = entries.filter((entry) => at(entry.fields, path).member);
  const [first] = owners;
  if (!first || owners.some((entry) => !exposed.includes(entry.manager))) return entries;
  return [...entries, { ...first, manager: keeper, operation: "Update", fields: under(path) }];
}

export function removeFinalizer(
  { writer }: Parts<"writer">,
  known: JsonObject,
  name: string,
  settings: WriteSettings,
): Promise<JsonObject | undefined> {
  return inKeepersTurn(writer, known, settings, async (turn) => {
    try {
      // A copy that lacks the finalizer may only be old, and trusting it would leave the object stuck for ever.
      const copy = finalizersOf(known).includes(name) ? turn.saw(known) : await turn.reread(known);
      const object = await patchFinalizers(turn, copy, (stored) => removalOf(name, stored));
      const mayBeGone = metaText(object, "deletionTimestamp") && finalizersOf(object).every((it) => it === name);
      return mayBeGone ? await turn.read() : object;
    } catch (error) {
      const replaced = isStale(error) && !isRace(error);
      if (isAbsent(error) || replaced) return undefined;
      throw error;
    }
  });
}

/** From the last to the first, so that each index still holds. */
function removalOf(name: string, stored: JsonObject): JsonObject[] {
  const paths = finalizersOf(stored).flatMap((finalizer, index) => (finalizer === name ? [`${POINTER}/${index}`] : []));
  return paths.reverse().flatMap((path) => [
    { op: "test", path, value: name },
    { op: "remove", path },
  ]);
}

function finalizersOf(object: JsonObject): readonly Json[] {
  return metaList(object, "finalizers");
}

function inKeepersTurn<Result>(
  writer: Parts["writer"],
  known: JsonObject,
  settings: WriteSettings,
  task: (turn: Turn) => Promise<Result>,
): Promise<Result> {
  if (!metaText(known, "uid")) {
    throw new InvalidConfigError("metadata.uid", "missing. Pass an object that was read from a server.");
  }
  const fieldManager = sideManager(settings.fieldManager, "finalizers");
  return writer.inTurn(identityOf(known), undefined, { ...settings, fieldManager }, task);
}

/** A patch cannot create an object, and its tests keep it from a namesake and from a list that has changed. */
function patchFinalizers(
  turn: Turn,
  known: JsonObject,
  operationsFor: (stored: JsonObject) => JsonObject[],
): Promise<JsonObject> {
  const attempt = async (first: boolean): Promise<JsonObject> => {
    const stored = first ? known : await turn.reread(known);
    const operations = operationsFor(stored);
    if (operations.length === 0) return stored;
    const sameObject = { op: "test", path: "/metadata/uid", value: metaText(known, "uid") ?? "" };
    return (await turn.jsonPatch([sameObject, ...operations])).object;
  };
  const testFailed = (error: unknown): boolean => hasStatus(error, 422) && error.causes.length === 0;
  return retryRaces(turn.signal, attempt, (error) => isRace(error) || testFailed(error));
}
