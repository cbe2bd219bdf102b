import { ONLY_IF_ABSENT } from "../../cluster/identity.js";
import type { Written } from "../../cluster/objects.js";
import { hasStatus } from "../../cluster/refusals.js";
import { checkController } from "../intent/owner-references.js";
import { readChecked } from "../strategy/preconditions.js";
import type { ApplyRequest, Strategy } from "../strategy/strategy.js";
import { retryRaces } from "../writer/races.js";
import type { Turn } from "../writer/turn.js";

/** Creates the object, or gives the one that exists. The server refuses the write if another process got there first. */
export async function createOnly(strategy: Strategy, turn: Turn, request: ApplyRequest): Promise<Written> {
  const { intent, live } = request;
  const ifAbsent = { ...request, intent: { ...intent, preconditions: { resourceVersion: ONLY_IF_ABSENT } } };
  let lostRace = false;
  const attempt = async (first: boolean): Promise<Written> => {
    lostRace = false;
    const isKnown = first && (live !== undefined || intent.preconditions.resourceVersion === ONLY_IF_ABSENT);
    const stored = isKnown ? live : await readChecked(turn, intent);
    checkController(turn.ref, intent.body, stored);
    if (stored) return { object: stored, created: false };
    try {
      return await strategy.apply(turn, { ...ifAbsent, live: undefined });
    } catch (error) {
      // Without force, a conflict with the winner's fields comes before the check of the version.
      lostRace = hasStatus(error, 409);
      throw error;
    }
  };
  return retryRaces(turn.signal, attempt, () => lostRace);
}
