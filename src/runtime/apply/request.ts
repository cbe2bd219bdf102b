import type { JsonObject } from "../../base/json.js";
import type { Connection } from "../connection.js";
import type { ObjectRef, WriteOptions } from "../../cluster/objects.js";
import type { Intent } from "../wire/intent.js";

/** One apply, with its options settled. */
export interface ApplyRequest {
  readonly connection: Connection;
  readonly intent: Intent;
  /** The object itself, also when the intent is for a subresource. */
  readonly ref: ObjectRef;
  readonly force: boolean;
  readonly options: WriteOptions;
  /** The caller's copy, if it is of this object and not known to be out of date. */
  readonly live: JsonObject | undefined;
}

/** Where the request's writes go. */
export function targetOf({ ref, intent }: Pick<ApplyRequest, "ref" | "intent">): ObjectRef {
  return intent.subresource ? { ...ref, subresource: intent.subresource } : ref;
}
