import type { ApiError } from "./api-error.js";
import type { RetryOptions } from "./options.js";

/** A fault that may as well be a wrong set-up gets this many retries: about a second's worth. */
const FEW_RETRIES = 4;
/** Until a server has answered once, nothing is retried after this long. */
const FIRST_CONTACT = 5000;
/** For this long after an outage, the server may still be loading who is allowed what. */
const WARM_UP = 10_000;
const NOT_AUTHORISED = /\bcannot \w+ (resource|path)\b|not yet ready to handle request/;

/** One request's course so far. */
export interface Attempts {
  /** When the first began, moved on by any time spent waiting for a free connection. */
  startedAt: number;
  /** Retries of any kind. */
  retries: number;
  /** Retries of faults that get only a few, by status. */
  limitedRetries?: Map<number, number>;
}

/** Decides whether to try again and when, from the fault and from what the server has done lately. */
export class RetryPolicy {
  readonly #deadline: number;
  readonly #initialDelay: number;
  readonly #maxDelay: number;
  #everAnswered = false;
  #down = false;
  #recoveredAt = -Infinity;

  constructor(options: RetryOptions | false = {}) {
    const { deadline, initialDelay, maxDelay }: RetryOptions = options === false ? { deadline: 0 } : options;
    this.#deadline = deadline ?? 60_000;
    this.#initialDelay = initialDelay ?? 100;
    this.#maxDelay = maxDelay ?? 5000;
  }

  get everAnswered(): boolean {
    return this.#everAnswered;
  }

  /** Takes note of every attempt's HTTP status, 0 for no reply. */
  observe(status: number): void {
    const down = status === 0 || status === 502 || status === 503;
    if (this.#down && !down) this.#recoveredAt = performance.now();
    this.#down = down;
    this.#everAnswered ||= status !== 0;
  }

  /** Milliseconds to wait before the next attempt, which this counts; undefined to give up. */
  nextDelay(error: ApiError, attempts: Attempts, retryAfter = 0): number | undefined {
    const allowance = this.#allowance(error);
    let step = attempts.retries;
    if (allowance !== Infinity) {
      step = attempts.limitedRetries?.get(error.status) ?? 0;
      if (step >= allowance) return undefined;
      (attempts.limitedRetries ??= new Map()).set(error.status, step + 1);
    }
    const backoff = Math.min(this.#initialDelay * 2 ** step, this.#maxDelay);
    const delay = Math.ceil(retryAfter + backoff * (0.5 + Math.random() / 2));
    const deadline = this.#everAnswered ? this.#deadline : Math.min(this.#deadline, FIRST_CONTACT);
    if (performance.now() + delay - attempts.startedAt > deadline) return undefined;
    attempts.retries++;
    return delay;
  }

  #allowance({ status, reason, message, retryable }: ApiError): number {
    // The transport renews its credentials after a 401.
    if (status === 401) return 1;
    if (status === 403) {
      // A server that has just started refuses everyone, in the words of a real refusal. Quotas and webhooks use others.
      if (!NOT_AUTHORISED.test(message)) return 0;
      return performance.now() - this.#recoveredAt < WARM_UP ? Infinity : FEW_RETRIES;
    }
    if (!retryable) return 0;
    const mayBePermanent = !this.#everAnswered || reason === "TruncatedReply" || status === 500;
    return mayBePermanent ? FEW_RETRIES : Infinity;
  }
}
