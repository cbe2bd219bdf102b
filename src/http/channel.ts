import type { ApiError } from "./api-error.js";
import type { TransportRequest, TransportResponse } from "./transport.js";

/** One request, as `Api` hands it to a channel. */
export interface Outgoing {
  readonly method: TransportRequest["method"];
  /** With its query. */
  readonly path: string;
  readonly accept: string;
  readonly contentType: string;
  readonly body: string | undefined;
  /** Whether the body of a success is wanted as it arrives. */
  readonly streaming: boolean;
  /** Names the request in errors. */
  readonly label: string;
  readonly maxReplyBytes: number;
}

export interface Incoming extends TransportResponse {
  /** In place of the body, for a streaming request that succeeded. */
  readonly chunks?: AsyncIterable<Uint8Array>;
}

/** Takes the outcome of an exchange. Only its first call counts, and that never comes before `start` has returned. */
export type Settle = (outcome: Incoming | ApiError) => void;

/** A request on its way. */
export interface Exchange {
  /** As `performance.now()` has it. */
  readonly startedAt: number;
  /** Milliseconds that it waited for a free connection, while the server was answering others. */
  timeQueued(): number;
  /** Drops the request, or the stream that it opened. */
  cancel(): void;
}

/**
 * What `Api` sends through. It times its own requests out. Unlike a `Transport` it needs no `AbortSignal`, which is dear
 * to make for each request.
 */
export interface Channel {
  readonly canStream: boolean;
  start(request: Outgoing, settle: Settle): Exchange;
  defaultNamespace(): Promise<string>;
  close(): Promise<void>;
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}
