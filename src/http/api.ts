import { onAbort, pause } from "./abort.js";
import { ApiError } from "./api-error.js";
import { transportChannel, type Channel, type Outgoing } from "./channel.js";
import type { ApplierEvent } from "./events.js";
import { redirectPath, retryAfter, warnings } from "./headers.js";
import { HttpChannel } from "./http-channel.js";
import { checkOptions, milliseconds, type ApiOptions } from "./options.js";
import { readReply, type ApiReply } from "./reply.js";
import { Reporter } from "./reporter.js";
import { queryString } from "./resource-path.js";
import { RetryPolicy, type Attempts } from "./retry-policy.js";
import type { TransportRequest, TransportResponse } from "./transport.js";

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

const JSON_TYPE = "application/json";
const MAX_REDIRECTS = 5;

/** Sends calls to an API server, with timeouts, retries, redirects, warnings and events. */
export class Api {
  readonly #channel: Channel;
  readonly #timeout: number;
  readonly #policy: RetryPolicy;
  readonly #reporter: Reporter;
  readonly #closing = new AbortController();
  readonly #inFlight = new Set<Promise<unknown>>();

  constructor(options: ApiOptions) {
    checkOptions(options);
    this.#channel = options.transport ? transportChannel(options.transport) : new HttpChannel(options);
    this.#timeout = milliseconds("timeout", options.timeout, 30_000);
    this.#policy = new RetryPolicy(options.retry);
    this.#reporter = new Reporter(options);
  }

  /** Resolves with a 2xx reply. Rejects with an `ApiError`, or with the reason of the call's signal. */
  async send(call: ApiCall): Promise<ApiReply> {
    const { method, signal } = call;
    const path = call.path.split("?", 1)[0] ?? "";
    let request = outgoing(call, `${method} ${path}`);
    const attempts: Attempts = { startedAt: performance.now(), retries: 0 };
    for (let redirects = 0; ;) {
      signal?.throwIfAborted();
      if (this.#closing.signal.aborted) {
        throw new ApiError(`The applier is closed. (${request.label})`, { status: 0, reason: "Closed" });
      }
      const attempt = attempts.retries + 1;
      const sentAt = performance.now();
      const response = await this.#attempt(request, signal);
      const status = response?.status ?? 0;
      this.report({ type: "request", method, path, status, duration: performance.now() - sentAt, attempt });
      if (!response) throw signal?.reason;
      this.#policy.observe(status);

      let error: ApiError;
      let wait: number | undefined;
      if (response instanceof ApiError) error = response;
      else {
        for (const text of warnings(response)) (call.onWarning ?? this.warn)(text);
        const target = method === "GET" ? redirectPath(response) : undefined;
        if (target && redirects++ < MAX_REDIRECTS) {
          request = { ...request, path: target };
          continue;
        }
        const reply = readReply(request.label, response);
        if (!(reply instanceof ApiError)) return reply;
        [error, wait] = [reply, retryAfter(response)];
      }

      const delay = this.#policy.nextDelay(error, attempts, wait);
      if (delay === undefined) throw error;
      this.report({ type: "retry", method, path, status, reason: error.reason, attempt, delay });
      await pause(delay, [signal, this.#closing.signal]);
    }
  }

  /** The namespace of objects that name none. */
  defaultNamespace(): Promise<string> {
    return this.#channel.defaultNamespace();
  }

  readonly warn = (message: string): void => this.#reporter.warning(message);

  report(event: ApplierEvent): void {
    this.#reporter.event(event);
  }

  /** Lets attempts that are on the wire finish, refuses all others, and releases the connections. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#inFlight);
    await this.#channel.close();
  }

  /** Resolves with undefined if the signal aborts. It keeps to the timeout even if a transport ignores being cancelled. */
  #attempt(request: Outgoing, signal: AbortSignal | undefined): Promise<TransportResponse | ApiError | undefined> {
    const attempt = new Promise<TransportResponse | ApiError | undefined>((resolve) => {
      const exchange = this.#channel.start(request);
      const finish = (outcome: TransportResponse | ApiError | undefined): void => {
        clearTimeout(timer);
        stopListening();
        this.#inFlight.delete(attempt);
        resolve(outcome);
      };
      const giveUp = (error?: ApiError): void => {
        finish(error);
        exchange.cancel();
      };
      const timer = setTimeout(() => giveUp(exchange.timeoutError(this.#timeout)), this.#timeout);
      const stopListening = onAbort(signal, giveUp);
      exchange.response.then(finish, finish);
    });
    this.#inFlight.add(attempt);
    return attempt;
  }
}

function outgoing(call: ApiCall, label: string): Outgoing {
  const { method, body, accept = JSON_TYPE, contentType = JSON_TYPE, maxReplyBytes = 128 * 2 ** 20 } = call;
  const headers = body === undefined ? { accept } : { accept, "content-type": contentType };
  return { method, path: call.path + queryString(call.query), headers, body, label, maxReplyBytes };
}
