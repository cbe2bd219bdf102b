import type { JsonObject } from "../../base/json.js";
import type { Written } from "../../cluster/objects.js";
import type { Entry } from "../../merge/managed-fields.js";
import type { Intent } from "../intent/intent.js";
import type { SkipReason } from "../skip/skipper.js";
import type { Turn } from "../writer/turn.js";

/** One apply, with its options settled. */
export interface ApplyRequest {
  readonly intent: Intent;
  readonly force: boolean;
  readonly migrateFrom: readonly string[];
  /** The caller's copy, if it is of this object and not known to be out of date. */
  readonly live: JsonObject | undefined;
}

/** How an intent is merged into an object: by the server, or on the client. An applier chooses once. */
export interface Strategy {
  /** Throws if no apply could be made with this `force`, so that a set fails before its first write. */
  requireApply(force: boolean, signal: AbortSignal | undefined): Promise<void>;
  /** Throws unless fields have owners, which `feature` needs. */
  requireOwnership(feature: string, signal: AbortSignal | undefined): Promise<void>;
  /** What proves, with no request for the object, that the apply would change nothing. */
  reasonToSkip(turn: Turn, request: ApplyRequest, live: JsonObject): Promise<SkipReason | undefined>;
  apply(turn: Turn, request: ApplyRequest): Promise<Written>;
  /** The entries of `managedFields`, where they decide what an apply does. */
  entriesOf(object: JsonObject): Entry[];
  /** Whether something other than `managedFields` shows that the manager applied this very object. */
  showsApplyBy(object: JsonObject, manager: string): boolean;
}
