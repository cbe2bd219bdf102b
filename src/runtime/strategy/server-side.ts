import type { JsonObject } from "../../base/json.js";
import type { Written } from "../../cluster/objects.js";
import { hasStatus } from "../../cluster/refusals.js";
import { readEntries, type Entry } from "../../merge/managed-fields.js";
import { hasFieldsToAdopt } from "../ownership/adoption.js";
import type { Skipper, SkipReason } from "../skip/skipper.js";
import type { Turn } from "../writer/turn.js";
import { scaleByPatch } from "./scale.js";
import { sendApply } from "./send-apply.js";
import { adoptionOf, ServerSideApply, type ServerSideParts } from "./server-side-apply.js";
import type { ApplyRequest, Strategy } from "./strategy.js";

/** Has the server merge, by who owns which field. */
export class ServerSide implements Strategy {
  readonly #parts: ServerSideParts;
  readonly #skipper: Skipper;

  constructor(parts: ServerSideParts, skipper: Skipper) {
    this.#parts = parts;
    this.#skipper = skipper;
  }

  async requireApply(_force: boolean, signal: AbortSignal | undefined): Promise<void> {
    await this.#parts.support.require(undefined, signal);
  }

  async requireOwnership(_feature: string, signal: AbortSignal | undefined): Promise<void> {
    await this.#parts.support.require(undefined, signal);
  }

  async reasonToSkip(turn: Turn, request: ApplyRequest, live: JsonObject): Promise<SkipReason | undefined> {
    if (hasFieldsToAdopt(live, adoptionOf(turn, request))) return undefined;
    return this.#skipper.reasonToSkip(turn, request.intent, live);
  }

  async apply(turn: Turn, request: ApplyRequest): Promise<Written> {
    const { support } = this.#parts;
    const { intent } = request;
    // It also yields, so a call's turn is on record, and an abort right after the call is seen, before anything is sent.
    await support.require(intent.subresource, turn.signal);
    try {
      if (intent.subresource === "scale") return await scale(turn, request);
      const apply = new ServerSideApply(this.#parts, turn, request);
      const written = await apply.run();
      this.#skipper.checkTable(turn, apply.intent, written.object);
      if (!turn.dryRun) this.#skipper.rememberReply(turn, apply.intent, written);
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
  return intent.kind?.custom ? scaleByPatch(turn, request) : sendApply(turn, intent, force, intent.preconditions);
}
