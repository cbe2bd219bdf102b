import type { TransportRequest } from "./transport.js";

/** What an applier reports for logs and metrics. No event holds a body or a credential. */
export type ApplierEvent = RequestEvent | RetryEvent | SkipEvent;

/** One attempt at a request has ended. */
export interface RequestEvent {
  readonly type: "request";
  readonly method: TransportRequest["method"];
  /** Without the query. */
  readonly path: string;
  /** The HTTP status, or 0 if there was no reply. */
  readonly status: number;
  /** In milliseconds. */
  readonly duration: number;
  /** Counts from 1. */
  readonly attempt: number;
}

/** An attempt failed, and another will follow. */
export interface RetryEvent extends Pick<RequestEvent, "method" | "path" | "status" | "attempt"> {
  readonly type: "retry";
  /** As in `ApiError`. */
  readonly reason: string;
  /** Milliseconds until the next attempt. */
  readonly delay: number;
}

/** An apply sent nothing, because it would have changed nothing. */
export interface SkipEvent {
  readonly type: "skip";
  /** Where the request would have gone. */
  readonly path: string;
  /** What proved it: the schema and the live object, or the remembered reply to an earlier apply. */
  readonly reason: "schema" | "remembered";
}
