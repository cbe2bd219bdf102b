import type { Cancel, Clock } from "./clock.js";

const FIRST_RETRY = 5;
const LONGEST_RETRY = 1_000_000;

/** What follows a piece of work: a retry with a growing delay, another run after so many milliseconds, or nothing. */
export type Next = "retry" | number | undefined;

export interface QueueOptions {
  readonly clock: Clock;
  readonly concurrency: number;
  /** Work that takes longer gives up its place, and `onSlow` is told. */
  readonly yieldAfter: number;
  readonly onSlow: (key: string) => void;
  /** It must not reject. `failures` counts the retries in a row before this run. */
  readonly work: (key: string, failures: number) => Promise<Next>;
}

/** Keys, first in, first out. Starting a new iterator for each would walk over all that have been taken. */
class Line extends Set<string> {
  readonly #cursor = this.values();

  take(): string | undefined {
    const key = this.size > 0 ? this.#cursor.next().value : undefined;
    if (key !== undefined) this.delete(key);
    return key;
  }
}

/** Holds a key once, never works on one twice at once, and runs it again if it was added meanwhile. */
export class Queue {
  readonly #options: QueueOptions;
  readonly #changed = new Line();
  readonly #backlog = new Line();
  readonly #running = new Map<string, Promise<void>>();
  readonly #again = new Set<string>();
  readonly #timers = new Map<string, Cancel>();
  readonly #failures = new Map<string, number>();
  readonly #heldUntil = new Map<string, number>();
  #placesTaken = 0;
  #open = false;
  #dispatching = false;

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  get depth(): number {
    return this.#changed.size + this.#backlog.size + this.#again.size;
  }

  get running(): number {
    return this.#running.size;
  }

  /** Starts to take keys. Those of the backlog wait behind any that are added. */
  open(backlog: Iterable<string>): void {
    this.#open = true;
    for (const key of backlog) (this.#running.has(key) ? this.#again : this.#backlog).add(key);
    this.#dispatchSoon();
  }

  /** Drops all that waits. Work that runs goes on. */
  close(): void {
    this.#open = false;
    for (const cancel of this.#timers.values()) cancel();
    const all = [this.#changed, this.#backlog, this.#again, this.#timers, this.#failures, this.#heldUntil];
    for (const keys of all) keys.clear();
  }

  add(key: string): void {
    if (!this.#open) return;
    if (this.#running.has(key)) return void this.#again.add(key);
    const held = (this.#heldUntil.get(key) ?? -Infinity) - this.#options.clock.now();
    if (held > 0) return this.#addAfter(key, held);
    this.#heldUntil.delete(key);
    this.#cancelTimer(key);
    this.#backlog.delete(key);
    this.#changed.add(key);
    this.#dispatchSoon();
  }

  /** Makes a key wait if it is added within this time. */
  hold(key: string, duration: number): void {
    this.#heldUntil.set(key, this.#options.clock.now() + duration);
  }

  release(key: string): void {
    this.#heldUntil.delete(key);
  }

  /** Resolves when the work that runs now has ended. */
  async finished(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  #addAfter(key: string, delay: number): void {
    this.#cancelTimer(key);
    const cancel = this.#options.clock.after(delay, () => this.add(key));
    this.#timers.set(key, cancel);
  }

  #cancelTimer(key: string): void {
    this.#timers.get(key)?.();
    this.#timers.delete(key);
  }

  /** Work that needs no request never leaves the microtask queue, and would keep watches and the Lease from their turn. */
  #dispatchSoon(): void {
    if (this.#dispatching) return;
    this.#dispatching = true;
    setImmediate(() => {
      this.#dispatching = false;
      while (this.#placesTaken < this.#options.concurrency) {
        const key = this.#changed.take() ?? this.#backlog.take();
        if (key === undefined) return;
        this.#running.set(key, this.#run(key));
      }
    });
  }

  async #run(key: string): Promise<void> {
    const { clock, yieldAfter, onSlow, work } = this.#options;
    let hasPlace = true;
    const givePlaceUp = (): void => {
      if (hasPlace) this.#placesTaken--;
      hasPlace = false;
      this.#dispatchSoon();
    };
    this.#placesTaken++;
    const cancel = clock.after(yieldAfter, () => {
      givePlaceUp();
      onSlow(key);
    });
    const failures = this.#failures.get(key) ?? 0;
    // The key must count as running before the work can add it.
    const next = await Promise.resolve().then(() => work(key, failures));
    cancel();
    givePlaceUp();
    this.#running.delete(key);
    if (!this.#open) return;

    if (next === "retry") this.#failures.set(key, failures + 1);
    else this.#failures.delete(key);
    if (this.#again.delete(key)) this.add(key);
    else if (next === "retry") this.#addAfter(key, Math.min(FIRST_RETRY * 2 ** failures, LONGEST_RETRY));
    else if (next !== undefined) this.#addAfter(key, next);
  }
}
