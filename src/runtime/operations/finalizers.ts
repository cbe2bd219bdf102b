import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { Json, JsonObject } from "../../base/json.js";
import { metaText } from "../../cluster/identity.js";
import { hasStatus, isAbsent } from "../../cluster/refusals.js";
import { at, under } from "../../fieldpath/field-set.js";
import { fieldStep, valueStep, type Path } from "../../fieldpath/path.js";
import type { Entry } from "../../merge/managed-fields.js";
import { metaList } from "../../merge/metadata.js";
import { sideManager } from "../intent/field-manager.js";
import { identityOf } from "../intent/live-object.js";
import type { WriteSettings } from "../intent/options.js";
import { keepEntriesCurrent, managersOf } from "../migration/move-entries.js";
import { rewriteEntries, startTracking } from "../migration/rewrite-entries.js";
import { needsTracking } from "../ownership/adoption.js";
import { guarded, guardedUpdate } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";
import type { Parts } from "./parts.js";

const POINTER = "/metadata/finalizers";

/** The finalizer belongs to a manager of its own, so the controller's ordinary applies leave it alone. */
export function addFinalizer(
  parts: Parts<"writer" | "strategy" | "done" | "warn">,
  known: JsonObject,
  name: string,
  settings: WriteSettings,
): Promise<JsonObject> {
  const { writer, strategy } = parts;
  return asFinalizerManager(writer, known, settings, async (turn) => {
    // First, since a patch of an object whose entries block applies discards them all.
    const current = await keepEntriesCurrent(parts, turn, await turn.refreshed(known), managersOf(settings));
    if (needsTracking(current, turn.formerManagers)) await strategy.require("migrateFrom", turn.signal);
    const copy = await startTracking(turn, current, turn.formerManagers);
    const add = (finalizers: readonly Json[]): readonly Json[] =>
      finalizers.includes(name) ? finalizers : [...finalizers, name];
    const object = await guardedUpdate(turn, copy, { isRace: failedTest }, (stored) =>
      patchFinalizers(turn, stored, add, stored === copy),
    );
    if (strategy.entriesOf(object).length === 0) return object;
    const path = [fieldStep("metadata"), fieldStep("finalizers"), valueStep(name)];
    const exposed = [settings.fieldManager, ...turn.formerManagers];
    return (await rewriteEntries(turn, object, (entries) => protect(entries, path, exposed, turn.manager))).object;
  });
}

/** A finalizer that the controller itself added earlier, by an apply or an update, would go with its next apply. */
function protect(entries: Entry[], path: Path, exposed: readonly string[], manager: string): Entry[] {
  const owners = entries.filter((entry) => at(entry.fields, path).member);
  const [first] = owners;
  if (!first || owners.some((entry) => !exposed.includes(entry.manager))) return entries;
  return [...entries, { ...first, manager, operation: "Update", fields: under(path) }];
}

/** Resolves with undefined if the object is gone. */
export function removeFinalizer(
  parts: Parts<"writer" | "done" | "warn">,
  known: JsonObject,
  name: string,
  settings: WriteSettings,
): Promise<JsonObject | undefined> {
  const remove = (finalizers: readonly Json[]): Json[] => finalizers.filter((finalizer) => finalizer !== name);
  const guard = {
    // A copy that lacks the finalizer may only be old, and trusting it would leave the object stuck for ever.
    known: metaList(known, "finalizers").includes(name) ? known : undefined,
    isRace: (error: unknown) => failedTest(error) || isAbsent(error),
  };
  return asFinalizerManager(parts.writer, known, settings, (turn) =>
    guarded(turn, guard, async (stored) => {
      if (!stored || metaText(stored, "uid") !== metaText(known, "uid")) return undefined;
      const goesNow = metaText(stored, "deletionTimestamp") && remove(metaList(stored, "finalizers")).length === 0;
      const current = goesNow ? stored : await keepEntriesCurrent(parts, turn, stored, managersOf(settings));
      const object = await patchFinalizers(turn, current, remove, stored === known);
      const mayBeGone = metaText(object, "deletionTimestamp") && remove(metaList(object, "finalizers")).length === 0;
      return mayBeGone ? turn.read() : object;
    }),
  );
}

function asFinalizerManager<Result>(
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

/**
 * A patch cannot create an object, and its tests keep it from a new object of the same name and from a list that has
 * changed. The first try names the version too, which tells observers that the reply holds nobody else's change.
 */
async function patchFinalizers(
  turn: Turn,
  stored: JsonObject,
  edit: (finalizers: readonly Json[]) => readonly Json[],
  isFirstTry: boolean,
): Promise<JsonObject> {
  const finalizers = metaList(stored, "finalizers");
  const wanted = edit(finalizers);
  if (wanted.length === finalizers.length) return stored;
  // No test can tell that a field is absent, so the version stands in for one.
  const version = isFirstTry || finalizers.length === 0 ? metaText(stored, "resourceVersion") : undefined;
  const operations = [
    { op: "test", path: "/metadata/uid", value: metaText(stored, "uid") ?? "" },
    ...(finalizers.length > 0 ? [{ op: "test", path: POINTER, value: finalizers }] : []),
    { op: "add", path: POINTER, value: wanted },
  ];
  return (await turn.jsonPatch(version, operations)).object;
}

function failedTest(error: unknown): boolean {
  return hasStatus(error, 422) && error.causes.length === 0;
}
