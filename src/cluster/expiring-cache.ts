import { LRUCache } from "lru-cache";
import type { Clock } from "../base/clock.js";

/** A bounded cache whose entries expire by a given clock. The library's own `ttl` reads the global one. */
export class ExpiringCache<Value> {
  readonly #entries: LRUCache<string, { readonly value: Value; readonly expiresAt: number }>;
  readonly #maxAge: number;
  readonly #clock: Clock;

  constructor(maxEntries: number, maxAge: number, clock: Clock) {
    // A bound by size allocates nothing in advance, unlike `max`.
    this.#entries = new LRUCache({ maxSize: maxEntries, sizeCalculation: (): number => 1 });
    this.#maxAge = maxAge;
    this.#clock = clock;
  }

  get size(): number {
    this.prune();
    return this.#entries.size;
  }

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    return entry && this.#clock.now() < entry.expiresAt ? entry.value : undefined;
  }

  set(key: string, value: Value): Value {
    this.#entries.set(key, { value, expiresAt: this.#clock.now() + this.#maxAge });
    return value;
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }

  /** Removes what has expired, and the keys that `also` picks. */
  prune(also?: (key: string) => boolean): void {
    const now = this.#clock.now();
    for (const [key, { expiresAt }] of [...this.#entries])
      if (now >= expiresAt || also?.(key)) this.#entries.delete(key);
  }
}
