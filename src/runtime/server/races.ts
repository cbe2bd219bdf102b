import { pause } from "../../http/abort.js";
import type { JsonObject } from "../../base/json.js";
import { metaText } from "../live-object.js";
import { patchBetween } from "../wire/json-patch.js";
import type { ObjectRef, Objects, WriteOptions } from "../../cluster/objects.js";
import { absent, changedSince, hasStatus, isStale } from "../../cluster/refusals.js";

const MAX_ATTEMPTS = 60;

/** Runs a read followed by a guarded write again for as long as another writer gets in between, within a bound. */
export async function retryRaces<T>(
  signal: AbortSignal | undefined,
  attempt: (first: boolean) => Promise<T>,
  lostRace: (error: unknown) => boolean = isRace,
): Promise<T> {
  for (let count = 1; ; count++) {
    try {
      return await attempt(count === 1);
    } catch (error) {
      if (!lostRace(error) || count === MAX_ATTEMPTS) throw error;
      await pause(Math.random() * Math.min(count * 2, 50), [signal]);
    }
  }
}

/** Only the server's own 409 is a race. A precondition that we find broken names no object, and stays broken. */
export function isRace(error: unknown): boolean {
  return isStale(error) && error.details.name !== undefined;
}

/** Writes the difference between two states of an object, unless the object has changed since the first. */
export async function replaceIfUnchanged(
  objects: Objects,
  ref: ObjectRef,
  before: JsonObject,
  after: JsonObject,
  options: WriteOptions,
): Promise<JsonObject> {
  const resourceVersion = metaText(before, "resourceVersion") ?? "";
  // A `test` operation would fail with a vague 422. A stale version in the patched object gives 409.
  const guard = { op: "replace", path: "/metadata/resourceVersion", value: resourceVersion };
  try {
    return (await objects.jsonPatch(ref, [guard, ...patchBetween(before, after)], options)).object;
  } catch (error) {
    // The patch is applied before the guard is checked, so a race can also show as a path that has gone.
    if (hasStatus(error, 422) && error.causes.length === 0) await objects.jsonPatch(ref, [guard], options);
    throw error;
  }
}

/** Reads an object again. It must still be the same one. */
export async function reread(
  objects: Objects,
  ref: ObjectRef,
  known: JsonObject,
  signal: AbortSignal | undefined,
): Promise<JsonObject> {
  const object = await objects.get(ref, signal);
  if (!object) throw absent(ref);
  const uid = metaText(known, "uid");
  if (uid !== undefined && uid !== metaText(object, "uid")) throw changedSince(ref, "uid");
  return object;
}
