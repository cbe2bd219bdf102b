import { onAbort } from "../base/abort.js";
import type { Clock } from "../base/clock.js";

/**
 * Lets a limited number of requests use a connection at once, in the order of their arrival. An agent's `maxSockets`
 * would not do: it does not count tunnels that are being opened, and a request's token could expire in its queue.
 */
export class ConnectionLimit {
  readonly #clock: Clock;
  readonly #waiting = new Set<() => void>();
  #free: number;
  /** When the queue last moved up because of a reply. */
  #lastAnsweredAt = -Infinity;

  constructor(limit: number, clock: Clock) {
    this.#free = limit;
    this.#clock = clock;
  }

  /** Takes a connection if one is free. */
  take(): boolean {
    if (this.#free === 0) return false;
    this.#free--;
    return true;
  }

  /**
   * Waits for a connection. It gives false if the signal aborts, or no request has a reply for `timeout` milliseconds.
   * `onQueued` gets the time waited, without any behind a server that has stopped answering.
   */
  wait(timeout: number, signal: AbortSignal | undefined, onQueued?: (duration: number) => void): Promise<boolean> {
    const clock = this.#clock;
    const startedAt = clock.now();
    return new Promise((resolve) => {
      let countsFrom = startedAt;
      const finish = (granted: boolean, endedAt: number): void => {
        this.#waiting.delete(grant);
        cancelTimer();
        stopListening();
        onQueued?.(endedAt - startedAt);
        resolve(granted);
      };
      const check = (): void => {
        if (this.#lastAnsweredAt <= countsFrom) return finish(false, countsFrom);
        countsFrom = this.#lastAnsweredAt;
        cancelTimer = clock.after(Math.max(countsFrom + timeout - clock.now(), 0), check);
      };
      const grant = (): void => finish(true, clock.now());
      let cancelTimer = clock.after(timeout, check);
      const stopListening = onAbort(signal, () => finish(false, clock.now()));
      this.#waiting.add(grant);
    });
  }

  /** Hands a connection on to the request that has waited longest. */
  release(answered: boolean): void {
    if (this.#waiting.size === 0) return void this.#free++;
    if (answered) this.#lastAnsweredAt = this.#clock.now();
    this.#waiting.values().next().value?.();
  }
}
