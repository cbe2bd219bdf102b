import { at, cut, under } from "../../fieldpath/field-set.js";
import { fieldStep } from "../../fieldpath/path.js";
import type { Entry } from "../../merge/managed-fields.js";
import type { JsonObject } from "../../base/json.js";
import type { Kind } from "../../schema/kind.js";
import type { Connection } from "../connection.js";
import type { ObjectRef, WriteOptions } from "../../cluster/objects.js";
import { SUBRESOURCES_SINCE } from "../server/server-support.js";
import { rewriteEntries, type Rewritten } from "./rewrite-entries.js";
import { needsTracking, startTracking } from "./start-tracking.js";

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
    const served = await connection.discovery.findNow({ apiVersion: entry.apiVersion, kind: ref.kind }, options.signal);
    return served ? entry : { ...entry, apiVersion: ref.apiVersion };
  };
  const entries = (current: Entry[]): Promise<Entry[]> => Promise.all(current.flatMap(adopt).map(atServedVersion));

  const tracked = needsTracking(from, known) ? await startTracking(connection, ref, known, options, pinned) : known;
  return rewriteEntries(connection, ref, tracked, { entries, pinned }, options);
}
