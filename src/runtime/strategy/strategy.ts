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
  /** The caller's copy, if it is of this object and not known to be out of date. */
  readonly live: JsonObject | undefined;
  /** A set applies to an object that it did not create. */
  readonly shared?: boolean | undefined;
  /** It is sent again to put back an empty container, which is tried only once. */
  readonly refills?: true;
}

/** How an intent is merged into an object: by the server, or on the client. An applier chooses once. */
export interface Strategy {
  /** Throws unless applies can be made and, if a `feature` needs that, fields have owners. */
  require(feature: string | undefined, signal: AbortSignal | undefined): Promise<void>;
  /** What proves, with no request for the object, that the apply would change nothing. */
  reasonToSkip(turn: Turn, request: ApplyRequest, live: JsonObject): Promise<SkipReason | undefined>;
  apply(turn: Turn, request: ApplyRequest): Promise<Written>;
  /** The entries of `managedFields`, where they decide what an apply does. */
  entriesOf(object: JsonObject): Entry[];
  /** Whether something other than `managedFields` shows that the manager applied this very object. */
  showsApplyBy(object: JsonObject, manager: string): boolean;
}
