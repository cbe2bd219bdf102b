import { setsEqual, union } from "../../fieldpath/field-set.js";
import { ApiError } from "../../http/api-error.js";
import { isOwner, readEntries, writeEntries, type Entry } from "../../merge/managed-fields.js";
import { member, type JsonObject } from "../../base/json.js";
import type { Connection } from "../connection.js";
import { describeObject, metaText } from "../live-object.js";
import type { ObjectRef, WriteOptions } from "../../cluster/objects.js";
import { isRace, replaceIfUnchanged, reread, retryRaces } from "../server/races.js";

export interface Rewritten {
  /** The object that the change was worked out for. */
  readonly before: JsonObject;
  readonly object: JsonObject;
  readonly changed: boolean;
}

export interface Rewrite {
  /** The entries that the object should have. Given its own result, it must change nothing. */
  readonly entries: (current: Entry[], object: JsonObject) => Entry[] | Promise<Entry[]>;
  /** Fail if the object has changed since the given copy, instead of reading it again. */
  readonly pinned?: boolean | undefined;
}

export function withEntries(object: JsonObject, entries: readonly Entry[]): JsonObject {
  const written = writeEntries(entries);
  // A server reads an empty list as "leave them as they are", and one empty entry as "clear them".
  const managedFields = written.length > 0 ? written : [{}];
  return { ...object, metadata: { ...(object.metadata as JsonObject), managedFields } };
}

/** Changes who owns an object's fields, and no value, in one guarded write: a crash leaves it done or not begun. */
export function rewriteEntries(
  { objects }: Connection,
  ref: ObjectRef,
  known: JsonObject,
  rewrite: Rewrite,
  options: WriteOptions,
): Promise<Rewritten> {
  const attempt = async (first: boolean): Promise<Rewritten> => {
    const whole = member(known.metadata, "managedFields") && metaText(known, "resourceVersion");
    const before = first && (whole || rewrite.pinned) ? known : await reread(objects, ref, known, options.signal);
    const current = readEntries(before);
    const wanted = united(await rewrite.entries(current, before));
    if (sameEntries(current, wanted)) return { before, object: before, changed: false };
    const desired = withEntries(before, wanted);
    const object = await replaceIfUnchanged(objects, ref, before, desired, options);
    // A server that dislikes the entries keeps its own, and still answers 200.
    const stored = readEntries(object);
    if (!sameEntries(stored, united(await rewrite.entries(stored, object)))) {
      const message = `The server did not store the new managedFields of ${describeObject(ref)}. A webhook may reset them.`;
      throw new ApiError(message, { status: 200, reason: "InvalidReply" });
    }
    return { before, object, changed: true };
  };
  return retryRaces(options.signal, attempt, (error) => !rewrite.pinned && isRace(error));
}

/** A server keeps one Apply entry for each owner, and one Update entry for each owner and version. */
function sameSlot(a: Entry, b: Entry): boolean {
  return isOwner(a, b) && (a.operation === "Apply" || a.apiVersion === b.apiVersion);
}

function united(entries: readonly Entry[]): Entry[] {
  const result: Entry[] = [];
  for (const entry of entries) {
    const place = result.findIndex((other) => sameSlot(entry, other));
    const other = result[place];
    if (other) result[place] = { ...other, fields: union(other.fields, entry.fields) };
    else result.push(entry);
  }
  return result;
}

function sameEntries(a: readonly Entry[], b: readonly Entry[]): boolean {
  const covers = (these: readonly Entry[], those: readonly Entry[]): boolean =>
    these.every(
      (entry) =>
        entry.fields.children.size === 0 ||
        those.some(
          (it) => sameSlot(entry, it) && it.apiVersion === entry.apiVersion && setsEqual(it.fields, entry.fields),
        ),
    );
  return covers(a, b) && covers(b, a);
}
