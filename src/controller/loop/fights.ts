import { backoffDelay, type Backoff, type Clock } from "../../base/clock.js";
import { member, type JsonObject } from "../../base/json.js";
import { firstFew } from "../../base/messages.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { readEntries } from "../../merge/managed-fields.js";
import { metaList } from "../../merge/metadata.js";
import { sideManager } from "../../runtime/intent/field-manager.js";
import { ownershipChanges } from "../../runtime/plan/ownership-changes.js";
import { describe, untyped } from "../objects.js";

/** Fewer rounds than this may be a person at work. */
const ROUNDS_OF_A_FIGHT = 5;
/** A fight has ended once a rival has left the object alone for this long. */
const PEACE = 600_000;
const BACKOFF: Backoff = { first: 1000, longest: 30_000 };
const PATHS_SHOWN = 5;

/** Notices when the operator has to take fields back from the same manager again and again. */
export class Fights {
  /** Applies that were part of a fight. */
  count = 0;
  readonly #clock: Clock;
  readonly #warn: (message: string) => void;
  /** By object and rival, in the order of their last rounds. */
  readonly #fights = new Map<string, { readonly rounds: number; readonly at: number }>();

  constructor(clock: Clock, warn: (message: string) => void) {
    this.#clock = clock;
    this.#warn = warn;
  }

  /** Looks at what an apply by `manager` did to an object. It gives the milliseconds to wait before the next. */
  judge(manager: string, before: ClusterObject, after: ClusterObject): number {
    const now = this.#clock.now();
    for (const [key, { at }] of this.#fights) {
      if (now - at < PEACE) break;
      this.#fights.delete(key);
    }
    let delay = 0;
    for (const [rival, paths] of takenBy(manager, untyped(before), untyped(after))) {
      // A condition passes to and fro as the user sets it, or leaves it to `conditions`.
      if (rival === sideManager(manager, "conditions") || manager === sideManager(rival, "conditions")) continue;
      const key = `${after.metadata.uid} ${rival}`;
      const rounds = (this.#fights.get(key)?.rounds ?? 0) + 1;
      this.#fights.delete(key);
      this.#fights.set(key, { rounds, at: now });
      if (rounds < ROUNDS_OF_A_FIGHT) continue;
      if (rounds === ROUNDS_OF_A_FIGHT) this.#warn(warningOf(rival, after, paths));
      delay = Math.max(delay, backoffDelay(BACKOFF, rounds - ROUNDS_OF_A_FIGHT));
    }
    if (delay > 0) this.count++;
    return delay;
  }
}

/** The paths that have passed to `manager`, by who has lost them. */
function takenBy(manager: string, before: JsonObject, after: JsonObject): Map<string, string[]> {
  const taken = new Map<string, string[]>();
  if (!metaList(before, "managedFields").some((entry) => member(entry, "manager") !== manager)) return taken;
  for (const change of ownershipChanges(readEntries(before), readEntries(after), [])) {
    const now = change.after.map((owner) => owner.manager);
    const rivals = now.includes(manager) ? change.before.filter((owner) => !now.includes(owner.manager)) : [];
    for (const { manager: rival } of rivals) taken.set(rival, [...(taken.get(rival) ?? []), change.path]);
  }
  return taken;
}

function warningOf(rival: string, object: ClusterObject, paths: readonly string[]): string {
  const fields = `${firstFew(paths, PATHS_SHOWN).join(", ")} of ${describe(object)}`;
  const cure = "One of the two must leave that out. Until then, the operator slows down for this object.";
  return `The manager ${JSON.stringify(rival)} keeps taking back ${fields}. ${cure}`;
}
