import type { Clock } from "../../src/base/clock.js";

/** Lets promises and `setImmediate` run on. */
export async function settle(): Promise<void> {
  for (let turn = 0; turn < 10; turn++) await new Promise(setImmediate);
}

/** A clock that moves only when it is told to. */
export class ManualClock implements Clock {
  #now = 0;
  readonly #timers = new Set<{ at: number; act: () => void }>();

  get timers(): number {
    return this.#timers.size;
  }

  now(): number {
    return this.#now;
  }

  date(): Date {
    return new Date(this.#now);
  }

  after(delay: number, act: () => void) {
    const timer = { at: this.#now + delay, act };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  soon(act: () => void): void {
    setImmediate(act);
  }

  /** Moves on as for a process that is paused: no timer fires. */
  jump(duration: number): void {
    this.#now += duration;
  }

  async advance(duration: number): Promise<void> {
    const end = this.#now + duration;
    for (;;) {
      await settle();
      const [next] = [...this.#timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      if (!next) break;
      this.#timers.delete(next);
      this.#now = Math.max(this.#now, next.at);
      next.act();
    }
    this.#now = end;
  }
}
