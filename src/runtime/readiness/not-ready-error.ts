import { brandError } from "../../base/error-brand.js";
import type { JsonObject } from "../../base/json.js";

/** An object failed, or the time ran out before it became what was waited for. The message says what is missing. */
export class NotReadyError extends Error {
  readonly reason: "Failed" | "TimedOut";
  /** The object as it was last seen; undefined if it did not exist. */
  declare readonly object: JsonObject | undefined;

  constructor(message: string, reason: "Failed" | "TimedOut", object: JsonObject | undefined) {
    super(message);
    this.reason = reason;
    // Not enumerable, so that logging the error does not print the object, which may be a Secret.
    Object.defineProperty(this, "object", { value: object });
  }

  static {
    brandError(this, "NotReadyError");
  }
}
