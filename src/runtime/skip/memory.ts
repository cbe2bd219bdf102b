import { LRUCache } from "lru-cache";
import type { IntentDigest } from "./footprint.js";

/** The last apply of one manager to one object. */
export interface LastApply {
  /** Undefined after a failure, which leaves open what was stored. */
  readonly intent?: IntentDigest | undefined;
  /** What the reply held of that intent. Undefined if there was no reply, or it proves nothing. */
  readonly footprint?: string | undefined;
  /** Of the kind's schema at the time. */
  readonly revision?: number | undefined;
}

/** The place of one key. A later apply reuses it, which costs much less than a new entry in the cache. */
interface Slot {
  /** A function is a digest that has been put off. It holds on to the apply and its reply. */
  apply: LastApply | (() => LastApply);
  /** The size of that reply. */
  size: number;
  expiresAt: number;
}

/** In characters of reply. */
const MAX_DEFERRED = 2 ** 21;

/** A bounded memory of applies. */
export class Memory {
  readonly #slots: LRUCache<string, Slot>;
  readonly #maxAge: number;
  /** The applies not yet digested, oldest first. One that is replaced before anybody asks about it never has to be. */
  readonly #deferred = new Set<Slot>();
  #deferredSize = 0;

  constructor(maxEntries: number, maxAge: number) {
    // A bound by size allocates nothing in advance, unlike `max`.
    const bound = { maxSize: maxEntries, sizeCalculation: (): number => 1 };
    this.#slots = new LRUCache<string, Slot>({ ...bound, dispose: (slot) => this.#stopDeferring(slot) });
    this.#maxAge = maxAge;
  }

  get size(): number {
    const now = performance.now();
    for (const [key, { expiresAt }] of [...this.#slots]) if (now > expiresAt) this.#slots.delete(key);
    return this.#slots.size;
  }

  recall(key: string): LastApply | undefined {
    const slot = this.#slots.get(key);
    if (slot && performance.now() <= slot.expiresAt) return this.#digest(slot);
    this.#slots.delete(key);
    return undefined;
  }

  remember(key: string, apply: LastApply): void {
    this.#put(key, apply);
  }

  /** Puts off the digests, which are much of an apply's cost. `size` is that of the reply which `digest` holds on to. */
  rememberLater(key: string, size: number, digest: () => LastApply): void {
    if (size > MAX_DEFERRED) return this.remember(key, digest());
    const slot = this.#put(key, digest);
    slot.size = size;
    this.#deferred.add(slot);
    this.#deferredSize += size;
    if (this.#deferredSize > MAX_DEFERRED) this.#digestOldest();
  }

  #put(key: string, apply: Slot["apply"]): Slot {
    let slot = this.#slots.get(key);
    if (slot) this.#stopDeferring(slot);
    else this.#slots.set(key, (slot = { apply, size: 0, expiresAt: 0 }));
    slot.apply = apply;
    slot.expiresAt = performance.now() + this.#maxAge;
    return slot;
  }

  #digestOldest(): void {
    for (const slot of this.#deferred) {
      if (this.#deferredSize <= MAX_DEFERRED) return;
      this.#digest(slot);
    }
  }

  #digest(slot: Slot): LastApply {
    this.#stopDeferring(slot);
    return typeof slot.apply === "function" ? (slot.apply = slot.apply()) : slot.apply;
  }

  #stopDeferring(slot: Slot): void {
    if (this.#deferred.delete(slot)) this.#deferredSize -= slot.size;
  }
}
