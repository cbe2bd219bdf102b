import { text } from "node:stream/consumers";
import { abortable, onAbort } from "../base/abort.js";
import { pause, type Clock } from "../base/clock.js";
import { environmentOf, refuseRealCluster } from "../base/environment.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { callHook } from "../base/messages.js";
import { printable } from "../base/printable.js";
import type { Random } from "../base/random.js";
import { oncePerText } from "../base/warn.js";
import { ApiError } from "./api-error.js";
import type { ApplierEvent } from "./events.js";
import { redirectPath, retryAfter, warnings } from "./headers.js";
import { HttpTransport } from "./http-transport.js";
import { closed, noReply, timedOut } from "./no-reply.js";
import type { ApiOptions } from "./options.js";
import { readStream, type OpenStream } from "./read-stream.js";
import {
  isSuccess,
  labelOf,
  MAX_REPLY_BYTES,
  oversizedReply,
  readReply,
  withoutQuery,
  type ApiReply,
} from "./reply.js";
import { queryString } from "./resource-path.js";
import { RetryPolicy, type Attempts } from "./retry-policy.js";
import type { Transport, TransportRequest, TransportResponse } from "./transport.js";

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

interface Received extends TransportResponse {
  /** In place of the body, for a stream that has begun. */
  readonly stream?: OpenStream;
}

const JSON_TYPE = "application/json";
/** A server allows a write 34 s, and a webhook that is ignored on failure may use 30 of them. */
const DEFAULT_TIMEOUT = 40_000;
const MAX_REDIRECTS = 5;
/** A server sends a bookmark each minute. */
const LONGEST_SILENCE = 75_000;
const USERS_TRANSPORT = "the transport";

/** Sends calls to an API server, with timeouts, retries, redirects, warnings and events. */
export class Api {
  readonly clock: Clock;
  readonly random: Random;
  readonly #transport: Transport;
  readonly #usesKubeConfig: boolean;
  readonly #timeout: number;
  readonly #policy: RetryPolicy;
  readonly #onEvent: ApiOptions["onEvent"];
  readonly #onWarning: (message: string) => void;
  readonly #closing = new AbortController();
  #closed: Promise<void> | undefined;
  #inFlight = 0;
  #onIdle: (() => void) | undefined;

  constructor(options: ApiOptions) {
    if (options.transport && options.kubeConfig) {
      throw new InvalidConfigError("transport", "takes the place of kubeConfig. Give one or the other.");
    }
    this.#usesKubeConfig = !options.transport;
    if (this.#usesKubeConfig) refuseRealCluster();
    ({ clock: this.clock, random: this.random } = environmentOf(options));
    this.#timeout = options.timeout ?? DEFAULT_TIMEOUT;
    this.#transport = options.transport ?? new HttpTransport(options, this.#timeout, this.clock);
    this.#policy = new RetryPolicy(options.retry, this);
    this.#onEvent = options.onEvent;
    this.#onWarning = options.onWarning ?? oncePerText((text) => process.emitWarning(text, "KubernetesWarning"));
  }

  /** False for a transport that has no `stream`. */
  get canStream(): boolean {
    return typeof this.#transport.stream === "function";
  }

  /** As in `10.96.0.1:443`. Empty with a user's transport. */
  get host(): string {
    return (this.#transport instanceof HttpTransport && this.#transport.host) || "";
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
    const limits = { silence: LONGEST_SILENCE, clock: this.clock, signal: call.signal, closing: this.#closing.signal };
    return this.#call(call, true, (label, response) => {
      if (response.stream) return readStream(label, response.stream, limits);
      const reply = readReply(label, response);
      if (reply instanceof ApiError) return reply;
      return new ApiError(`${label}: the transport cannot stream.`, { status: reply.status, reason: "InvalidReply" });
    });
  }

  /** Waits between calls. The signal, or `close`, ends the wait, and the next call then rejects. */
  pause(duration: number, signal: AbortSignal | undefined): Promise<void> {
    return pause(this.clock, duration, signal, this.#closing.signal);
  }

  /** The namespace of objects that name none. */
  async defaultNamespace(): Promise<string> {
    return (await this.#transport.defaultNamespace?.()) ?? "default";
  }

  report(event: ApplierEvent): void {
    callHook("onEvent", this.#onEvent, event);
  }

  readonly warn = (message: string): void => callHook("onWarning", this.#onWarning, printable(message));

  /** Lets attempts that have been started finish or abandons them, refuses all others, ends streams, and releases the connections. */
  close({ abandon = false } = {}): Promise<void> {
    this.#closed ??= new Promise<void>((resolve) => {
      if (this.#inFlight === 0) resolve();
      else this.#onIdle = resolve;
    }).then(() => this.#transport.close?.());
    this.#closing.abort();
    if (abandon) this.#onIdle?.();
    return this.#closed;
  }

  /** Sends a call through its redirects and retries. `read` gives the result, or the error that a response stands for. */
  async #call<T>(
    call: ApiCall,
    streaming: boolean,
    read: (label: string, response: Received) => T | ApiError,
  ): Promise<T> {
    const attempts: Attempts = { startedAt: this.clock.now(), retries: 0 };
    let request = requestOf(call);
    for (let redirects = 0; ;) {
      const outcome = await this.#attempt(call, request, streaming, attempts);
      const path = call.method === "GET" && !(outcome instanceof ApiError) ? redirectPath(outcome) : undefined;
      if (path && redirects++ < MAX_REDIRECTS) {
        request = { ...request, path };
        continue;
      }
      const result = outcome instanceof ApiError ? outcome : read(labelOf(call), outcome);
      if (!(result instanceof ApiError)) return result;
      await this.#backOff(call, attempts, result, outcome);
    }
  }

  /** Sends a request once, and reports it and the server's warnings. */
  async #attempt(
    call: ApiCall,
    request: TransportRequest,
    streaming: boolean,
    attempts: Attempts,
  ): Promise<Received | ApiError> {
    const { method, signal, maxReplyBytes, onWarning = this.warn } = call;
    signal?.throwIfAborted();
    if (this.#closed) throw closed(labelOf(call));
    if (this.#usesKubeConfig) refuseRealCluster();
    let startedAt = this.clock.now();
    const onQueued = (duration: number): void => {
      startedAt += duration;
      attempts.startedAt += duration;
    };
    let outcome: Received | ApiError;
    this.#inFlight++;
    try {
      const transport = this.#transport;
      outcome = await (transport instanceof HttpTransport && !streaming
        ? transport.request(request, { maxReplyBytes, onQueued })
        : this.#sendCancellable(request, streaming, maxReplyBytes));
    } catch (error) {
      outcome = noReply(labelOf(call), USERS_TRANSPORT, signal?.aborted ? "aborted" : error);
    }
    if (--this.#inFlight === 0) this.#onIdle?.();

    const { status } = outcome;
    if (this.#onEvent) {
      const [path, duration] = [withoutQuery(call.path), this.clock.now() - startedAt];
      this.report({ type: "request", method, path, status, duration, attempt: attempts.retries + 1 });
    }
    if (outcome instanceof ApiError) signal?.throwIfAborted();
    else if (outcome.headers.warning) for (const warning of warnings(outcome)) onWarning(warning);
    this.#policy.observe(status);
    return outcome;
  }

  /**
   * Gives a request a signal of its own, which also closes the stream that it opens. The timeout and the caller's
   * signal hold even if a user's transport ignores being cancelled.
   */
  async #sendCancellable(request: TransportRequest, streaming: boolean, limit = MAX_REPLY_BYTES): Promise<Received> {
    const connection = new AbortController();
    const timeOut = (): void => connection.abort(timedOut(labelOf(request), USERS_TRANSPORT, this.#timeout));
    const cancelTimer = this.#transport instanceof HttpTransport ? undefined : this.clock.after(this.#timeout, timeOut);
    const stopListening = onAbort(request.signal, () => connection.abort());
    try {
      const response = await abortable(send(this.#transport, request, streaming, connection), connection.signal);
      if (Buffer.byteLength(response.body) > limit) throw oversizedReply(labelOf(request), response.status, limit);
      return response;
    } finally {
      cancelTimer?.();
      stopListening();
    }
  }

  /** Waits until the next attempt is due, or throws the error if there is to be none. */
  #backOff(call: ApiCall, attempts: Attempts, error: ApiError, outcome: Received | ApiError): Promise<void> {
    const asked = outcome instanceof ApiError ? undefined : retryAfter(outcome, this.clock.date());
    const delay = this.#policy.nextDelay(error, attempts, asked);
    if (delay === undefined) throw error;
    const request = { method: call.method, path: withoutQuery(call.path), status: outcome.status };
    this.report({ type: "retry", ...request, reason: error.reason, attempt: attempts.retries, delay });
    return this.pause(delay, call.signal);
  }
}

function requestOf(call: ApiCall): TransportRequest {
  const { method, body, accept = JSON_TYPE, contentType = JSON_TYPE, signal } = call;
  const headers = body === undefined ? { accept } : { accept, "content-type": contentType };
  return { method, path: call.path + queryString(call.query), headers, body, signal };
}

async function send(
  transport: Transport,
  given: TransportRequest,
  streaming: boolean,
  connection: AbortController,
): Promise<Received> {
  const request = { ...given, signal: connection.signal };
  if (!streaming || !transport.stream) return transport.request(request);
  const { status, headers, body } = await transport.stream(request);
  if (!isSuccess(status)) return { status, headers, body: await text(body) };
  return { status, headers, body: "", stream: { chunks: body, connection } };
}
