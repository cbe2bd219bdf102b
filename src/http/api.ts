import { LONGEST_TIMER } from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { onAbort, pause } from "./abort.js";
import { ApiError } from "./api-error.js";
import type { Channel, Exchange, Incoming, Outgoing } from "./channel.js";
import type { ApplierEvent } from "./events.js";
import { redirectPath, retryAfter, warnings } from "./headers.js";
import { httpChannel } from "./http-channel.js";
import { closed } from "./no-reply.js";
import type { ApiOptions } from "./options.js";
import { readStream } from "./read-stream.js";
import { readReply, type ApiReply } from "./reply.js";
import { Reporter } from "./reporter.js";
import { queryString } from "./resource-path.js";
import { RetryPolicy, type Attempts } from "./retry-policy.js";
import { transportChannel } from "./transport-channel.js";
import type { TransportRequest } from "./transport.js";

export type { ApiOptions, ConnectionOptions } from "./options.js";
export type { ApiReply } from "./reply.js";

/** A request that is safe to repeat. */
export interface ApiCall {
  readonly method: TransportRequest["method"];
  /** Already encoded. It may hold a query if `query` is not given. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>> | undefined;
  readonly body?: string | undefined;
  /** Default: JSON. */
  readonly contentType?: string | undefined;
  /** Default: JSON. */
  readonly accept?: string | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Gets the server's warnings, in place of the user's hook. */
  readonly onWarning?: ((message: string) => void) | undefined;
  /** Default: 128 MiB. */
  readonly maxReplyBytes?: number | undefined;
}

/** A call on its way, through its redirects and retries. */
interface Course extends Attempts {
  readonly call: ApiCall;
  /** Without the query, as events give it. */
  readonly path: string;
  request: Outgoing;
  redirects: number;
}

/** One try at a request. It has no outcome if its signal aborted. */
interface Attempt {
  readonly exchange: Exchange;
  readonly outcome: Incoming | ApiError | undefined;
}

/** Makes a call's result of a response, or the error that the response stands for. */
type Read<T> = (label: string, response: Incoming, exchange: Exchange) => T | ApiError;

const JSON_TYPE = "application/json";
const DEFAULT_TIMEOUT = 30_000;
const MAX_REPLY_BYTES = 128 * 2 ** 20;
const MAX_REDIRECTS = 5;
/** A stream may be silent for this many timeouts: by default 75 s, where a server sends a bookmark each minute. */
const SILENT_TIMEOUTS = 2.5;

/** Sends calls to an API server, with timeouts, retries, redirects, warnings and events. */
export class Api {
  readonly #channel: Channel;
  readonly #timeout: number;
  readonly #policy: RetryPolicy;
  readonly #reporter: Reporter;
  readonly #closing = new AbortController();
  #closed: Promise<void> | undefined;
  #inFlight = 0;
  #onIdle: (() => void) | undefined;

  constructor(options: ApiOptions) {
    if (options.transport && options.kubeConfig) {
      throw new InvalidConfigError("transport", "takes the place of kubeConfig. Give one or the other.");
    }
    const timeout = (this.#timeout = options.timeout ?? DEFAULT_TIMEOUT);
    this.#channel = options.transport ? transportChannel(options.transport, timeout) : httpChannel(options, timeout);
    this.#policy = new RetryPolicy(options.retry);
    this.#reporter = new Reporter(options);
  }

  /** False for a transport that has no `stream`. */
  get canStream(): boolean {
    return this.#channel.canStream;
  }

  /** Whether the server has ever replied, which tells an outage from a wrong address. */
  get hasAnswered(): boolean {
    return this.#policy.everAnswered;
  }

  /** Resolves with a 2xx reply. Rejects with an `ApiError`, or with the reason of the call's signal. */
  send(call: ApiCall): Promise<ApiReply> {
    return this.#call(call, false, readReply);
  }

  /**
   * As `send`, but resolves once a success has begun, with its body. That fails with an `ApiError` if the connection
   * breaks or falls silent, or on `close`. The connection is held until the body is read or left, or the signal aborts.
   */
  stream(call: ApiCall): Promise<AsyncIterable<Uint8Array>> {
    const silence = Math.min(this.#timeout * SILENT_TIMEOUTS, LONGEST_TIMER);
    const limits = { silence, signal: call.signal, closing: this.#closing.signal };
    return this.#call(call, true, (label, response, exchange) => {
      if (response.chunks) return readStream(label, response.chunks, exchange, limits);
      const reply = readReply(label, response);
      if (reply instanceof ApiError) return reply;
      return new ApiError(`${label}: the transport cannot stream.`, { status: reply.status, reason: "InvalidReply" });
    });
  }

  /** Waits between calls. The signal, or `close`, ends the wait, and the next call then rejects. */
  pause(duration: number, signal: AbortSignal | undefined): Promise<void> {
    return pause(duration, [signal, this.#closing.signal]);
  }

  /** The namespace of objects that name none. */
  defaultNamespace(): Promise<string> {
    return this.#channel.defaultNamespace();
  }

  report(event: ApplierEvent): void {
    this.#reporter.event(event);
  }

  readonly warn = (message: string): void => this.#reporter.warning(message);

  /** Lets attempts that have been started finish, refuses all others, ends streams, and releases the connections. */
  close(): Promise<void> {
    this.#closed ??= new Promise<void>((resolve) => {
      if (this.#inFlight === 0) resolve();
      else this.#onIdle = resolve;
    }).then(() => this.#channel.close());
    this.#closing.abort();
    return this.#closed;
  }

  async #call<T>(call: ApiCall, streaming: boolean, read: Read<T>): Promise<T> {
    const course = courseOf(call, streaming);
    for (;;) {
      const attempt = await this.#attempt(course.request, call.signal);
      const outcome = this.#record(course, attempt);
      if (followRedirect(course, outcome)) continue;
      const result = outcome instanceof ApiError ? outcome : read(course.request.label, outcome, attempt.exchange);
      if (!(result instanceof ApiError)) return result;
      await this.#backOff(course, result, outcome);
    }
  }

  /** Reports an attempt and the server's warnings, and gives its outcome. */
  #record(course: Course, { exchange, outcome }: Attempt): Incoming | ApiError {
    const { call, path, retries } = course;
    const queued = exchange.timeQueued();
    const status = outcome?.status ?? 0;
    if (this.#reporter.wantsEvents) {
      const duration = performance.now() - exchange.startedAt - queued;
      this.report({ type: "request", method: call.method, path, status, duration, attempt: retries + 1 });
    }
    if (!outcome) throw call.signal?.reason;
    this.#policy.observe(status);
    course.startedAt += queued;
    if (!(outcome instanceof ApiError)) warnings(outcome).forEach((text) => (call.onWarning ?? this.warn)(text));
    return outcome;
  }

  /** Waits until the next attempt is due, or throws the error if there is to be none. */
  #backOff(course: Course, error: ApiError, outcome: Incoming | ApiError): Promise<void> {
    const { call, path, retries } = course;
    const delay = this.#policy.nextDelay(error, course, outcome instanceof ApiError ? undefined : retryAfter(outcome));
    if (delay === undefined) throw error;
    const { status } = outcome;
    this.report({
      type: "retry",
      method: call.method,
      path,
      status,
      reason: error.reason,
      attempt: retries + 1,
      delay,
    });
    return this.pause(delay, call.signal);
  }

  /** It keeps to the signal even if a transport ignores being cancelled. */
  #attempt(request: Outgoing, signal: AbortSignal | undefined): Promise<Attempt> {
    signal?.throwIfAborted();
    if (this.#closed) throw closed(request.label);
    return new Promise((resolve) => {
      let settled = false;
      const settle = (outcome: Attempt["outcome"]): void => {
        if (settled) return;
        settled = true;
        stopListening?.();
        resolve({ exchange, outcome });
        if (--this.#inFlight === 0) this.#onIdle?.();
      };
      const giveUp = (): void => {
        settle(undefined);
        exchange.cancel();
      };
      this.#inFlight++;
      const exchange = this.#channel.start(request, settle);
      const stopListening = signal && onAbort(signal, giveUp);
    });
  }
}

function courseOf(call: ApiCall, streaming: boolean): Course {
  const path = withoutQuery(call.path);
  const request = outgoing(call, `${call.method} ${path}`, streaming);
  return { call, path, request, redirects: 0, startedAt: performance.now(), retries: 0 };
}

/** Whether the outcome is a redirect to follow. If so, the course now leads there. */
function followRedirect(course: Course, outcome: Incoming | ApiError): boolean {
  if (course.call.method !== "GET" || outcome instanceof ApiError) return false;
  const path = redirectPath(outcome);
  if (!path || course.redirects++ >= MAX_REDIRECTS) return false;
  course.request = { ...course.request, path };
  return true;
}

function withoutQuery(path: string): string {
  const start = path.indexOf("?");
  return start < 0 ? path : path.slice(0, start);
}

function outgoing(call: ApiCall, label: string, streaming: boolean): Outgoing {
  const { method, body, accept = JSON_TYPE, contentType = JSON_TYPE, maxReplyBytes = MAX_REPLY_BYTES } = call;
  const path = call.path + queryString(call.query);
  return { method, path, accept, contentType, body, streaming, label, maxReplyBytes };
}
