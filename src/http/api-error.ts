import { brandError } from "../base/error-brand.js";
import type { JsonObject } from "../base/json.js";

/** One of the errors that a server lists in a refusal. A part that it left out is empty. */
export interface ApiErrorCause {
  /** Such as `FieldValueInvalid`. */
  readonly reason: string;
  readonly message: string;
  /** The field, as the server spells it. */
  readonly field: string;
}

/** What an {@link ApiError} carries. */
export interface ApiErrorData {
  readonly status: number;
  readonly reason: string;
  readonly causes?: readonly ApiErrorCause[] | undefined;
  readonly details?: JsonObject | undefined;
  readonly retryable?: boolean | undefined;
  readonly cause?: unknown;
}

/** The server refused a request, or gave no usable reply. */
export class ApiError extends Error {
  /** The HTTP status, or 0 if there was no reply. */
  readonly status: number;
  /**
   * The server's own, such as `NotFound` or `Invalid`. For an unusable reply: `InvalidReply`, `TruncatedReply`,
   * `OversizedReply` or `Redirected`. For none: `Unreachable`, `TimedOut`, `TlsFailed`, `ProxyRefused`,
   * `BadKubeConfig`, `CredentialsFailed` or `Closed`.
   */
  readonly reason: string;
  /** The errors that the server listed, field by field. */
  readonly causes: readonly ApiErrorCause[];
  /** The server's `details`, such as `kind` and `name`. With no reply, the system's error `code`, if there is one. */
  readonly details: JsonObject;
  /** Whether the same request may succeed later, unchanged. */
  readonly retryable: boolean;

  constructor(message: string, data: ApiErrorData) {
    super(message, data.cause === undefined ? undefined : { cause: data.cause });
    this.status = data.status;
    this.reason = data.reason;
    this.causes = data.causes ?? [];
    this.details = data.details ?? {};
    this.retryable = data.retryable ?? false;
  }

  static {
    brandError(this, "ApiError");
  }
}
