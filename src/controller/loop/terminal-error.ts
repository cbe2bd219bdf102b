import { brandError } from "../../base/error-brand.js";

/** Thrown by a reconcile that no retry can help. It is reported, and the object waits for its next change. */
export class TerminalError extends Error {
  static {
    brandError(this, "TerminalError");
  }
}
