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

/** A `LastApply` that is worked out on first use. Until then it holds on to the apply and its reply. */
class Deferred {
  #value: LastApply | (() => LastApply);

  constructor(value: LastApply | (() => LastApply)) {
    this.#value = value;
  }

  settle(): LastApply {
    return typeof this.#value === "function" ? (this.#value = this.#value()) : this.#value;
  }
}

/** In characters of reply. */
const MAX_DEFERRED = 2 ** 21;

/** A bounded memory of applies. */
export class Memory {
  readonly #applies: LRUCache<string, Deferred>;
  /** The newest applies, not yet digested. One that is replaced before anybody asks about it never has to be. */
  readonly #deferred = new LRUCache<string, Deferred>({
    maxSize: MAX_DEFERRED,
    dispose: (apply, _key, reason) => void (reason === "evict" && apply.settle()),
  });

  constructor(maxEntries: number, maxAge: number) {
    // A bound by size allocates nothing in advance, unlike `max`.
    const bound = { maxSize: maxEntries, sizeCalculation: (): number => 1 };
    this.#applies = new LRUCache<string, Deferred>({ ...bound, ttl: Math.ceil(maxAge), ttlResolution: 0 });
  }

  get size(): number {
    this.#applies.purgeStale();
    return this.#applies.size;
  }

  recall(key: string): LastApply | undefined {
    return this.#applies.get(key)?.settle();
  }

  remember(key: string, apply: LastApply): void {
    this.#applies.set(key, new Deferred(apply));
    this.#deferred.delete(key);
  }

  /** Puts off the digests, which are much of an apply's cost. `size` is that of the reply which `digest` holds on to. */
  rememberLater(key: string, size: number, digest: () => LastApply): void {
    if (size > MAX_DEFERRED) return this.remember(key, digest());
    const apply = new Deferred(digest);
    this.#applies.set(key, apply);
    this.#deferred.set(key, apply, { size });
  }
}
