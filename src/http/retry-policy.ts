import { backoffDelay, type Backoff } from "../base/clock.js";
import type { Environment } from "../base/environment.js";
import { withJitter } from "../base/random.js";
import type { ApiError } from "./api-error.js";
import type { RetryOptions } from "./options.js";

/** An error that may as well be a wrong set-up gets this many retries: about a second's worth. */
export const FEW_RETRIES = 4;
/** Until a server has answered once, nothing is retried after this long. */
const FIRST_CONTACT = 5000;
/** For this long after an outage, the server may still be loading who is allowed what. */
const WARM_UP = 10_000;
const NOT_AUTHORISED = /\bcannot \w+ (resource|path)\b|not yet ready to handle request/;

/** One request's attempts so far. */
export interface Attempts {
  /** When the first began, moved on by any time spent waiting for credentials or a free connection. */
  startedAt: number;
  /** Retries of any kind. */
  retries: number;
  /** Retries of errors that get only a few, by status. */
  limitedRetries?: Map<number, number>;
}

/** Decides whether to try again and when, from the error and from what the server has done lately. */
export class RetryPolicy {
  readonly #deadline: number;
  readonly #backoff: Backoff;
  readonly #environment: Environment;
  everAnswered = false;
  #down = false;
  #recoveredAt = -Infinity;

  constructor(options: RetryOptions | false = {}, environment: Environment) {
    const { deadline, initialDelay, maxDelay }: RetryOptions = options === false ? { deadline: 0 } : options;
    this.#deadline = deadline ?? 60_000;
    this.#backoff = { first: initialDelay ?? 100, longest: maxDelay ?? 5000 };
    this.#environment = environment;
  }

  /** Takes note of every attempt's HTTP status, 0 for no reply. */
  observe(status: number): void {
    const down = status === 0 || status === 502 || status === 503;
    if (this.#down && !down) this.#recoveredAt = this.#environment.clock.now();
    this.#down = down;
    this.everAnswered ||= status !== 0;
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
    const { clock, random } = this.#environment;
    const delay = Math.ceil(retryAfter + withJitter(random, backoffDelay(this.#backoff, step)));
    const deadline = this.everAnswered ? this.#deadline : Math.min(this.#deadline, FIRST_CONTACT);
    if (clock.now() + delay - attempts.startedAt > deadline) return undefined;
    attempts.retries++;
    return delay;
  }

  #allowance({ status, reason, message, retryable }: ApiError): number {
    // The transport renews its credentials after a 401.
    if (status === 401) return 1;
    if (status === 403) {
      // A server that has just started refuses everyone, in the words of a real refusal. Quotas and webhooks use others.
      if (!NOT_AUTHORISED.test(message)) return 0;
      return this.#environment.clock.now() - this.#recoveredAt < WARM_UP ? Infinity : FEW_RETRIES;
    }
    if (!retryable) return 0;
    const mayBePermanent = !this.everAnswered || reason === "TruncatedReply" || status === 500;
    return mayBePermanent ? FEW_RETRIES : Infinity;
  }
}
