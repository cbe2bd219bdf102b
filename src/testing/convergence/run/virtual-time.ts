import type { Clock } from "../../../base/clock.js";

interface Timer {
  readonly at: number;
  readonly act: () => void;
  readonly isAlive: () => boolean;
}

/** Time that passes only when it is told to. */
export class VirtualTime {
  /** In milliseconds. */
  now = 0;
  readonly #dateNow: () => number;
  readonly #timers = new Set<Timer>();
  #soon: Timer[] = [];

  constructor(dateNow: () => number) {
    this.#dateNow = dateNow;
  }

  /** Nothing that it has scheduled happens once `isAlive` is false. */
  clock(isAlive: () => boolean = () => true): Clock {
    return {
      now: () => this.now,
      date: () => new Date(this.#dateNow()),
      after: (delay, act) => {
        // As in Node, so that a timer which sets itself again cannot stop time.
        const timer = { at: this.now + Math.max(Math.ceil(delay), 1), act, isAlive };
        this.#timers.add(timer);
        return () => void this.#timers.delete(timer);
      },
      soon: (act) => void this.#soon.push({ at: this.now, act, isAlive }),
    };
  }

  /** Runs what needs no time to pass, and says whether there was any. */
  runSoon(): boolean {
    const tasks = this.#soon;
    if (tasks.length === 0) return false;
    this.#soon = [];
    for (const { act, isAlive } of tasks) if (isAlive()) act();
    return true;
  }

  get nextAt(): number {
    return this.#next()?.at ?? Infinity;
  }

  /** Moves on to the next timer and fires it, or else to `limit`. It says whether one has fired. */
  advance(limit: number): boolean {
    const timer = this.#next();
    this.now = Math.max(this.now, Math.min(timer?.at ?? limit, limit));
    if (!timer || timer.at > limit) return false;
    this.#timers.delete(timer);
    timer.act();
    return true;
  }

  #next(): Timer | undefined {
    let next: Timer | undefined;
    for (const timer of this.#timers) {
      if (!timer.isAlive()) this.#timers.delete(timer);
      else if (!next || timer.at < next.at) next = timer;
    }
    return next;
  }
}
