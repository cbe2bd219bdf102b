import type { JsonObject } from "../../../base/json.js";
import type { Written } from "../../../cluster/objects.js";
import { hasStatus } from "../../../cluster/refusals.js";
import { isEmptySet } from "../../../fieldpath/field-set.js";
import { readEntries, type Entry } from "../../../merge/managed-fields.js";
import type { Skipper, SkipReason } from "../../skip/skipper.js";
import type { Turn } from "../../writer/turn.js";
import { applyPatch } from "../apply-patch.js";
import { scaleByPatch } from "../scale.js";
import type { ApplyRequest, Strategy } from "../strategy.js";
import { accountAhead } from "./leftovers.js";
import { needsAdoption, type MigrationParts } from "./migration.js";
import { holdsUnwantedDefault } from "./repair.js";
import { applyOnServer } from "./steps.js";

/** Has the server merge, by who owns which field. */
export class ServerSide implements Strategy {
  readonly #parts: MigrationParts;
  readonly #skipper: Skipper;

  constructor(parts: MigrationParts, skipper: Skipper) {
    this.#parts = parts;
    this.#skipper = skipper;
  }

  async require(_feature: string | undefined, signal: AbortSignal | undefined): Promise<void> {
    await this.#parts.support.require(undefined, signal);
  }

  async reasonToSkip(turn: Turn, request: ApplyRequest, live: JsonObject): Promise<SkipReason | undefined> {
    if (needsAdoption(turn, request.intent, live)) return turn.cannotSkip("A former manager's fields were adopted.");
    if (holdsUnwantedDefault(request.intent, live)) return turn.cannotSkip("The config rules out a stored default.");
    if (!isEmptySet(accountAhead(turn, request.intent, live))) {
      return turn.cannotSkip("A service account that the config dropped is still there.");
    }
    return this.#skipper.reasonToSkip(turn, request.intent, live);
  }

  async apply(turn: Turn, request: ApplyRequest): Promise<Written> {
    const { support } = this.#parts;
    const { intent } = request;
    // It also yields, so a call's turn is on record, and an abort right after the call is seen, before anything is sent.
    await support.require(intent.subresource, turn.signal);
    try {
      if (intent.subresource === "scale") return await scale(turn, request);
      const written = await applyOnServer(this.#parts, turn, request);
      this.#skipper.checkTable(turn, written.request.intent, written.object);
      if (!turn.dryRun) this.#skipper.rememberReply(turn, written.request.intent, written);
      return written;
    } catch (error) {
      if (!turn.dryRun) this.#skipper.rememberFailure(turn, intent);
      throw hasStatus(error, 415) ? support.switchedOff() : error;
    }
  }

  entriesOf(object: JsonObject): Entry[] {
    return readEntries(object);
  }

  showsApplyBy(): boolean {
    return false;
  }
}

function scale(turn: Turn, request: ApplyRequest): Promise<Written> {
  const { intent, force } = request;
  return intent.kind?.custom ? scaleByPatch(turn, request) : applyPatch(turn, intent, force);
}
