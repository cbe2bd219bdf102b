/** A request that can run out of time. */
export interface Timed {
  /** When its time began to count, as `performance.now()` has it. That may move later while it waits. */
  countsFrom(): number;
  timeOut(timeout: number): void;
}

/** Times requests out with one timer, since setting and clearing one for each is a twentieth of a small apply's cost. */
export class Timeouts {
  readonly #timeout: number;
  readonly #running = new Set<Timed>();
  #timer: NodeJS.Timeout | undefined;
  #setBy: typeof setTimeout | undefined;

  constructor(timeout: number) {
    this.#timeout = timeout;
  }

  start(request: Timed): void {
    this.#running.add(request);
    // A user's tests swap `setTimeout` for a fake and back, and a timer of the other clock may never fire.
    if (!this.#timer || this.#setBy !== setTimeout) this.#checkIn(this.#timeout);
    // Node can drop a connection without a word, and then only the timer keeps the process running.
    this.#timer?.ref();
  }

  stop(request: Timed): void {
    if (this.#running.delete(request) && this.#running.size === 0) this.#timer?.unref();
  }

  #checkIn(delay: number): void {
    this.#timer?.unref();
    this.#timer = setTimeout(() => this.#check(), delay);
    this.#setBy = setTimeout;
  }

  #check(): void {
    const now = performance.now();
    let soonest = this.#timeout;
    for (const request of this.#running) {
      const left = request.countsFrom() + this.#timeout - now;
      if (left > 0) soonest = Math.min(soonest, left);
      else request.timeOut(this.#timeout);
    }
    if (this.#running.size > 0) this.#checkIn(Math.ceil(soonest));
    else this.#timer = undefined;
  }
}
