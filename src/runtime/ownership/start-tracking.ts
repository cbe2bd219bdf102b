import { BEFORE_FIRST_APPLY } from "../../merge/managed-fields.js";
import { member, type JsonObject } from "../../base/json.js";
import type { Connection } from "../connection.js";
import { metaText } from "../live-object.js";
import type { ObjectRef, WriteOptions } from "../../cluster/objects.js";
import { isRace, reread, retryRaces } from "../server/races.js";
import { changedSince, hasStatus } from "../../cluster/refusals.js";
import { withPreconditions } from "../wire/intent.js";

/** Whether the object has no owners, and migrating from these managers would adopt all its fields. */
export function needsTracking(from: readonly string[], object: JsonObject): boolean {
  return from.includes(BEFORE_FIRST_APPLY) && !member(object.metadata, "managedFields");
}

/** An apply of nothing but an untracked object's identity gives all its fields to `before-first-apply`. */
export function startTracking(
  { objects, support }: Connection,
  ref: ObjectRef,
  known: JsonObject,
  options: WriteOptions,
  pinned = false,
): Promise<JsonObject> {
  const attempt = async (): Promise<JsonObject> => {
    // The copy may only lack its entries. If ours were among them, this apply would remove all that we own.
    const stored = await reread(objects, ref, known, options.signal);
    if (pinned && metaText(stored, "resourceVersion") !== metaText(known, "resourceVersion")) {
      throw changedSince(ref, "resourceVersion");
    }
    if (member(stored.metadata, "managedFields")) return stored;
    const identity = { apiVersion: ref.apiVersion, kind: ref.kind, metadata: { name: ref.name } };
    const seen = { uid: metaText(stored, "uid"), resourceVersion: metaText(stored, "resourceVersion") };
    try {
      return (await objects.apply(ref, withPreconditions(identity, seen), false, options)).object;
    } catch (error) {
      throw hasStatus(error, 415) ? support.switchedOff() : error;
    }
  };
  return retryRaces(options.signal, attempt, (error) => !pinned && isRace(error));
}

/** Gives an object owners now if the applier's next apply would adopt all of it, so that some fields can be kept out of that. */
export async function trackedForMigration(
  connection: Connection,
  ref: ObjectRef,
  object: JsonObject,
  options: WriteOptions,
): Promise<JsonObject> {
  if (!needsTracking(connection.settings.migrateFrom, object)) return object;
  await connection.support.require(undefined, options.signal);
  return startTracking(connection, ref, object, options);
}
