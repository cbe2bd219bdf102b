import { backoffDelay, pause, type Backoff } from "../../base/clock.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { withJitter } from "../../base/random.js";
import { metaText, ONLY_IF_ABSENT } from "../../cluster/identity.js";
import type { Preconditions } from "../../cluster/objects.js";
import { changedSince, hasStatus, isDenial } from "../../cluster/refusals.js";
import { failedPrecondition } from "../intent/intent.js";
import type { Turn } from "./turn.js";

const MAX_ATTEMPTS = 60;
const BACKOFF: Backoff = { first: 2, longest: 50 };

/** What a guarded write starts from. */
export interface Guard {
  /** A copy to try first, or `null` if the object is thought to be absent. With neither, the object is read. */
  readonly known?: JsonObject | null | undefined;
  /** The caller's own. A version among them cannot be renewed, so a race is then the caller's to handle. */
  readonly preconditions?: Preconditions | undefined;
  /** Default: `turn.read`. */
  readonly read?: (() => Promise<JsonObject | undefined>) | undefined;
  /** Other refusals that can only mean that the object has changed. */
  readonly isRace?: ((error: unknown) => boolean) | undefined;
}

/**
 * Decides on a write from one state of an object. `write` names that state's version, so the server refuses it if
 * another writer got in between, and then the object is read and the decision is made again.
 */
export async function guarded<Result>(
  turn: Turn,
  { known, preconditions = {}, read = () => turn.read(), isRace }: Guard,
  write: (stored: JsonObject | undefined, lostRaces: number) => Promise<Result>,
): Promise<Result> {
  const copy = preconditions.resourceVersion === ONLY_IF_ABSENT ? null : known;
  for (let lostRaces = 0; ; lostRaces++) {
    const fromCopy = lostRaces === 0 && canGuard(copy, preconditions);
    const stored = fromCopy ? turn.saw(copy ?? undefined) : meeting(turn, preconditions, await read());
    try {
      return await write(stored, lostRaces);
    } catch (error) {
      // A copy may be out of date, so only a fresh one is reason to refuse.
      const mayPass =
        lostRace(turn, stored, error) || isRace?.(error) || (fromCopy && error instanceof InvalidConfigError);
      if (!mayPass || preconditions.resourceVersion !== undefined || lostRaces + 1 === MAX_ATTEMPTS) throw error;
    }
    const { clock, random } = turn.environment;
    if (!fromCopy) await pause(clock, withJitter(random, backoffDelay(BACKOFF, lostRaces)), turn.signal);
  }
}

/** As `guarded`, for an object that must stay the one that `known` is a copy of. */
export function guardedUpdate<Result>(
  turn: Turn,
  known: JsonObject,
  guard: Guard,
  write: (stored: JsonObject) => Promise<Result>,
): Promise<Result> {
  return guarded(turn, { known, read: () => turn.reread(known), ...guard }, (stored) => write(stored ?? known));
}

/** The preconditions that only this very state meets. */
export function preconditionsOf(stored: JsonObject | undefined): Preconditions {
  if (!stored) return { resourceVersion: ONLY_IF_ABSENT };
  return { uid: metaText(stored, "uid"), resourceVersion: metaText(stored, "resourceVersion") };
}

/** Gives back what was read, or throws if that fails a precondition. */
export function meeting(
  turn: Turn,
  preconditions: Preconditions,
  stored: JsonObject | undefined,
): JsonObject | undefined {
  const failed = stored ? failedPrecondition(preconditions, stored) : preconditions.uid !== undefined && "uid";
  if (failed) throw changedSince(turn.ref, failed);
  return stored;
}

function canGuard(copy: JsonObject | null | undefined, preconditions: Preconditions): boolean {
  if (!copy) return copy === null && preconditions.uid === undefined;
  return metaText(copy, "resourceVersion") !== undefined && !failedPrecondition(preconditions, copy);
}

function lostRace({ ref }: Turn, stored: JsonObject | undefined, error: unknown): boolean {
  if (hasStatus(error, 422)) return error.causes.some(({ field }) => field === "metadata.uid");
  if (!hasStatus(error, 409) || isDenial(error)) return false;
  const { name, kind } = error.details;
  const isAboutObject = name === ref.name && (kind === ref.plural || kind === ref.kind);
  // Without force, a conflict with the fields of whoever created it first comes before the check of the version.
  return error.causes.length === 0 ? isAboutObject : stored === undefined;
}
