import { at, cut, under } from "../../fieldpath/field-set.js";
import { fieldStep } from "../../fieldpath/path.js";
import { BEFORE_FIRST_APPLY, type Entry } from "../../merge/managed-fields.js";
import { member, type JsonObject } from "../../schema/json.js";
import type { Kind } from "../../schema/kind.js";
import type { Connection } from "../connection.js";
import { metaText } from "../live-object.js";
import type { ObjectRef, WriteOptions } from "../server/objects.js";
import { isRace, reread, retryRaces } from "../server/races.js";
import { changedSince, hasStatus } from "../server/refusals.js";
import { SUBRESOURCES_SINCE } from "../server/server-support.js";
import { withPreconditions } from "../wire/intent.js";
import { rewriteEntries, type Rewritten } from "./rewrite-entries.js";

export interface Adoption {
  readonly from: readonly string[];
  /** Fail if the object has changed since the given copy, instead of reading it again. */
  readonly pinned?: boolean | undefined;
}

const STATUS = [fieldStep("status")];

/** Moves the fields of former managers into our Apply entries, so that an apply that drops one removes it. */
export async function adoptFields(
  connection: Connection,
  ref: ObjectRef,
  kind: Kind,
  known: JsonObject,
  { from, pinned }: Adoption,
  options: WriteOptions,
): Promise<Rewritten> {
  const { minor = 0 } = await connection.support.require(undefined, options.signal);
  const splitStatus = kind.status === true && minor >= SUBRESOURCES_SINCE;
  const ours = { manager: options.fieldManager, operation: "Apply", apiVersion: ref.apiVersion } as const;

  const adopt = (entry: Entry): Entry[] => {
    const alreadyOurs = entry.manager === ours.manager && entry.operation === "Apply";
    // What was written through another subresource, such as an autoscaler's replicas, is no part of an apply.
    if (alreadyOurs || !from.includes(entry.manager) || (entry.subresource ?? "status") !== "status") return [entry];
    const adopted = { ...entry, ...ours };
    if (entry.subresource || !splitStatus) return [adopted];
    // An older server recorded status in the main entry.
    const status = { ...adopted, subresource: "status", fields: under(STATUS, at(entry.fields, STATUS)) };
    return [{ ...adopted, fields: cut(entry.fields, STATUS) }, status];
  };
  // One entry at a version that the CRD has dropped makes every apply fail, whoever it belongs to.
  const atServedVersion = async (entry: Entry): Promise<Entry> => {
    if (!kind.custom || entry.apiVersion === ref.apiVersion) return entry;
    const served = await connection.discovery.find(entry.apiVersion, ref.kind, options.signal, true);
    return served ? entry : { ...entry, apiVersion: ref.apiVersion };
  };
  const entries = (current: Entry[]): Promise<Entry[]> => Promise.all(current.flatMap(adopt).map(atServedVersion));

  const untracked = from.includes(BEFORE_FIRST_APPLY) && !member(known.metadata, "managedFields");
  const tracked = untracked ? await startTracking(connection, ref, known, pinned, options) : known;
  return rewriteEntries(connection, ref, tracked, { entries, pinned }, options);
}

/** An apply of nothing but an untracked object's identity gives all its fields to `before-first-apply`. */
function startTracking(
  { objects, support }: Connection,
  ref: ObjectRef,
  known: JsonObject,
  pinned: boolean | undefined,
  options: WriteOptions,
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
