import { LONGEST_TIMER } from "../../base/arguments.js";
import { backoffDelay, type Backoff, type Cancel, type Clock } from "../../base/clock.js";

const RETRIES: Backoff = { first: 5, longest: 1_000_000 };

/** A line that has been passed over this often goes first, so that none starves. */
const PATIENCE = 4;

/** What follows a piece of work: a retry with a growing delay, another run or a resync after so many milliseconds, or nothing. */
export type Next = "retry" | number | { readonly resync: number } | undefined;

/** Why a key comes back of itself. */
export type Due = "retry" | "requeue" | "resync";

export interface QueueOptions {
  readonly clock: Clock;
  readonly concurrency: number;
  /** It must not reject. `failures` counts the retries in a row before this run. */
  readonly work: (key: string, failures: number) => Promise<Next>;
  readonly onDue?: (key: string, why: Due) => void;
}

/** Keys, first in, first out. Starting a new iterator for each would walk over all that have been taken. */
class Line extends Set<string> {
  readonly #cursor = this.values();
  passedOver = 0;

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
  /** Retries and requeues whose time has come. */
  readonly #due = new Line();
  /** What the start has queued, and resyncs. */
  readonly #backlog = new Line();
  /** In the order of their urgency. */
  readonly #lines = [this.#changed, this.#due, this.#backlog];
  readonly #running = new Map<string, Promise<void>>();
  readonly #again = new Set<string>();
  readonly #timers = new Map<string, Cancel>();
  readonly #failures = new Map<string, number>();
  readonly #heldUntil = new Map<string, number>();
  #open = false;
  #dispatching = false;

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  get depth(): number {
    return this.#changed.size + this.#due.size + this.#backlog.size + this.#again.size;
  }

  get running(): number {
    return this.#running.size;
  }

  /** Starts to take keys. Those that are added later go ahead of most of the backlog. */
  open(backlog: Iterable<string>): void {
    this.#open = true;
    for (const key of backlog) (this.#running.has(key) ? this.#again : this.#backlog).add(key);
    this.#dispatchSoon();
  }

  /** Drops all that waits. Work that runs goes on. */
  close(): void {
    this.#open = false;
    for (const cancel of this.#timers.values()) cancel();
    const all = [...this.#lines, this.#again, this.#timers, this.#failures, this.#heldUntil];
    for (const keys of all) keys.clear();
  }

  add(key: string): void {
    this.#addTo(this.#changed, key);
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

  #addTo(line: Line, key: string): void {
    if (!this.#open) return;
    if (this.#running.has(key)) return void this.#again.add(key);
    const held = (this.#heldUntil.get(key) ?? -Infinity) - this.#options.clock.now();
    if (held > 0) return this.#addAfter(key, held);
    this.#heldUntil.delete(key);
    this.#cancelTimer(key);
    for (const other of this.#lines) if (other !== line) other.delete(key);
    line.add(key);
    this.#dispatchSoon();
  }

  #addAfter(key: string, delay: number, why?: Due): void {
    this.#cancelTimer(key);
    const cancel = this.#options.clock.after(delay, () => {
      if (why) this.#options.onDue?.(key, why);
      this.#addTo(why === "resync" ? this.#backlog : this.#due, key);
    });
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
    this.#options.clock.soon(() => {
      this.#dispatching = false;
      while (this.#running.size < this.#options.concurrency) {
        const key = this.#take();
        if (key === undefined) return;
        this.#running.set(key, this.#run(key));
      }
    });
  }

  #take(): string | undefined {
    const waiting = this.#lines.filter(({ size }) => size > 0);
    const chosen = waiting.find(({ passedOver }) => passedOver >= PATIENCE) ?? waiting[0];
    for (const line of waiting) line.passedOver = line === chosen ? 0 : line.passedOver + 1;
    return chosen?.take();
  }

  async #run(key: string): Promise<void> {
    const failures = this.#failures.get(key) ?? 0;
    // The key must count as running before the work can add it.
    const next = await Promise.resolve().then(() => this.#options.work(key, failures));
    this.#running.delete(key);
    this.#dispatchSoon();
    if (!this.#open) return;

    if (next === "retry") this.#failures.set(key, failures + 1);
    else this.#failures.delete(key);
    if (this.#again.delete(key)) this.add(key);
    else if (next === "retry") this.#addAfter(key, backoffDelay(RETRIES, failures), next);
    else if (typeof next === "number") this.#addAfter(key, next, "requeue");
    else if (next) this.#addAfter(key, Math.min(next.resync, LONGEST_TIMER), "resync");
  }
}
