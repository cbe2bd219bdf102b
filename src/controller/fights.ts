import { owners, type ClusterObject } from "../index.js";
import type { Clock } from "./clock.js";
import { describe } from "./objects.js";

/** Fewer rounds than this may be a person at work. */
const ROUNDS_OF_A_FIGHT = 5;
/** A fight has ended once a rival has left the object alone for this long. */
const PEACE = 600_000;
const FIRST_DELAY = 1000;
const LONGEST_DELAY = 30_000;
const PATHS_SHOWN = 5;

/** Notices when the operator has to take fields back from the same manager again and again. */
export class Fights {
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
    for (const [rival, paths] of takenBy(manager, before, after)) {
      const key = `${after.metadata.uid} ${rival}`;
      const rounds = (this.#fights.get(key)?.rounds ?? 0) + 1;
      this.#fights.delete(key);
      this.#fights.set(key, { rounds, at: now });
      if (rounds < ROUNDS_OF_A_FIGHT) continue;
      if (rounds === ROUNDS_OF_A_FIGHT) this.#warn(warningOf(rival, after, paths));
      delay = Math.max(delay, Math.min(FIRST_DELAY * 2 ** (rounds - ROUNDS_OF_A_FIGHT), LONGEST_DELAY));
    }
    return delay;
  }
}

/** The paths that have passed to `manager`, by who has lost them. */
function takenBy(manager: string, before: ClusterObject, after: ClusterObject): Map<string, string[]> {
  const taken = new Map<string, string[]>();
  if (!before.metadata.managedFields?.some((entry) => entry.manager !== manager)) return taken;
  const managersNow = new Map(owners(after).map((field) => [field.path, field.owners.map((owner) => owner.manager)]));
  for (const field of owners(before)) {
    const now = managersNow.get(field.path);
    if (!now?.includes(manager)) continue;
    for (const { manager: rival } of field.owners.filter((owner) => !now.includes(owner.manager))) {
      const paths = taken.get(rival) ?? [];
      paths.push(field.path);
      taken.set(rival, paths);
    }
  }
  return taken;
}

function warningOf(rival: string, { kind, metadata }: ClusterObject, paths: readonly string[]): string {
  const more = paths.length > PATHS_SHOWN ? ` and ${paths.length - PATHS_SHOWN} more` : "";
  const fields = `${paths.slice(0, PATHS_SHOWN).join(", ")}${more} of ${describe(kind, metadata)}`;
  const cure = "One of the two must leave that out. Until then, the operator slows down for this object.";
  return `The manager ${JSON.stringify(rival)} keeps taking back ${fields}. ${cure}`;
}
