import { isStale } from "../../cluster/refusals.js";
import { pause } from "../../http/abort.js";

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
