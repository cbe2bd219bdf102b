import { member, type JsonObject } from "../../base/json.js";
import { describeObject } from "../../cluster/identity.js";
import { ApiError } from "../../http/api-error.js";
import { readEntries, type Entry } from "../../merge/managed-fields.js";
import { withPreconditions } from "../intent/intent.js";
import { needsTracking } from "../ownership/adoption.js";
import { sameEntries, united, withEntries } from "../ownership/entries.js";
import { guardedUpdate, preconditionsOf } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";

export interface Rewritten {
  /** The object that the change was worked out for. */
  readonly before: JsonObject;
  readonly object: JsonObject;
  readonly changed: boolean;
}

/** Gives the entries that an object should have. Given its own result, it must change nothing. */
export type Rewrite = (current: Entry[]) => Entry[] | Promise<Entry[]>;

/**
 * Changes who owns an object's fields, and no value, in one guarded write: a crash leaves it done or not begun. If
 * `pinned`, it fails when the object has changed since the given copy, instead of reading it again.
 */
export function rewriteEntries(turn: Turn, known: JsonObject, rewrite: Rewrite, pinned = false): Promise<Rewritten> {
  // A copy that lacks its entries is read again.
  const isWhole = pinned || member(known.metadata, "managedFields");
  const guard = { known: isWhole ? known : undefined, preconditions: pinned ? preconditionsOf(known) : {} };
  return guardedUpdate(turn, known, guard, async (before) => {
    const current = readEntries(before);
    const wanted = united(await rewrite(current));
    if (sameEntries(current, wanted)) return { before, object: before, changed: false };
    const object = await turn.replace(before, withEntries(before, wanted));
    // A server that dislikes the entries keeps its own, and still answers 200.
    const stored = readEntries(object);
    if (!sameEntries(stored, united(await rewrite(stored)))) {
      const fault = `The server did not store the new managedFields of ${describeObject(turn.ref)}`;
      throw new ApiError(`${fault}. A webhook may reset them.`, { status: 200, reason: "InvalidReply" });
    }
    return { before, object, changed: true };
  });
}

/**
 * Gives an untracked object owners, if migrating `from` these managers would adopt all of it. An apply of nothing but
 * its identity gives all its fields to `before-first-apply`.
 */
export async function startTracking(
  turn: Turn,
  known: JsonObject,
  from: readonly string[],
  pinned = false,
): Promise<JsonObject> {
  if (!needsTracking(known, from)) return known;
  // The copy may only lack its entries. If ours were among them, this apply would remove all that we own.
  const guard = { known: undefined, preconditions: pinned ? preconditionsOf(known) : {} };
  return guardedUpdate(turn, known, guard, async (stored) => {
    if (member(stored.metadata, "managedFields")) return stored;
    return (await turn.apply(withPreconditions(identityOnly(turn), preconditionsOf(stored)), false)).object;
  });
}

/** The body of an apply that claims nothing. */
export function identityOnly({ ref: { apiVersion, kind, name } }: Turn): JsonObject {
  return { apiVersion, kind, metadata: { name } };
}
