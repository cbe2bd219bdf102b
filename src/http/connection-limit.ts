/** A request that needs a connection. */
export interface Claimant {
  /** Called once, when a connection is its to use. */
  begin(): void;
}

/**
 * Lets a limited number of requests use a connection at once, in the order of their arrival. An agent's `maxSockets`
 * would not do: it does not count tunnels that are being opened, and a request's token could expire in its queue.
 */
export class ConnectionLimit {
  readonly #waiting = new Set<Claimant>();
  #free: number;
  #lastAnsweredAt = 0;

  constructor(limit: number) {
    this.#free = limit;
  }

  /** When the queue last moved up because of a reply, as `performance.now()` counts. */
  get lastAnsweredAt(): number {
    return this.#lastAnsweredAt;
  }

  claim(claimant: Claimant): void {
    if (this.#free === 0) {
      this.#waiting.add(claimant);
      return;
    }
    this.#free--;
    claimant.begin();
  }

  /** Gives up a claim, whether it has begun or not. Call it once for each. */
  release(claimant: Claimant, answered: boolean): void {
    if (this.#waiting.size === 0) {
      this.#free++;
      return;
    }
    if (this.#waiting.delete(claimant)) return;
    const next = this.#waiting.values().next().value as Claimant;
    if (answered) this.#lastAnsweredAt = performance.now();
    this.#waiting.delete(next);
    next.begin();
  }
}
