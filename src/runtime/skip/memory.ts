import { LRUCache } from "lru-cache";
import { milliseconds } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { metaText } from "../live-object.js";
import type { IntentDigest } from "./footprint.js";

/** Bounds on what an applier remembers of its applies. All but the newest are kept as small digests. */
export interface MemoryOptions {
  /** How many applies are remembered; the least recently used goes first. Default: 10,000. */
  readonly maxEntries?: number | undefined;
  /** Milliseconds for which a reply justifies skipping. Default: one hour. */
  readonly maxAge?: number | undefined;
}

/** The last apply of one manager to one object. */
export interface LastApply {
  /** Undefined after a failure, which leaves open what was stored. */
  readonly intent: IntentDigest | undefined;
  /** What the reply held of that intent. Undefined if there was no reply, or it proves nothing. */
  readonly footprint: string | undefined;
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

const IN_DOUBT = "in doubt";
const FIRST_WRITE = "first write";
/** In characters of reply. */
const MAX_DEFERRED = 2 ** 21;

export class Memory {
  readonly #applies: LRUCache<string, Deferred>;
  /** The newest applies, not yet digested. One that is replaced before anybody asks about it never has to be. */
  readonly #deferred = new LRUCache<string, Deferred>({
    maxSize: MAX_DEFERRED,
    dispose: (apply, _key, reason) => void (reason === "evict" && apply.settle()),
  });
  /** For each object, the `resourceVersion` after our last write. */
  readonly #versions: LRUCache<string, string>;

  constructor({ maxEntries = 10_000, maxAge }: MemoryOptions = {}) {
    if (!Number.isSafeInteger(maxEntries) || maxEntries < 1) {
      throw new InvalidConfigError("memory.maxEntries", "must be a whole number, at least 1.");
    }
    const ttl = Math.ceil(milliseconds()(maxAge ?? 3_600_000, "memory.maxAge"));
    // A bound by size allocates nothing in advance, unlike `max`.
    const bound = { maxSize: maxEntries, sizeCalculation: (): number => 1 };
    this.#applies = new LRUCache<string, Deferred>({ ...bound, ttl, ttlResolution: 0 });
    // Forgetting these makes skipping bolder, so they do not age.
    this.#versions = new LRUCache(bound);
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

  /** Until the write ends well, nobody knows what the object holds. */
  beginWrite(key: string): void {
    this.#versions.set(key, this.hasMet(key) ? IN_DOUBT : FIRST_WRITE);
  }

  /** Whether a write to the object has ever ended well. */
  hasMet(key: string): boolean {
    return (this.#versions.peek(key) ?? FIRST_WRITE) !== FIRST_WRITE;
  }

  endWrite(key: string, reply: JsonObject): void {
    this.#versions.set(key, metaText(reply, "resourceVersion") ?? IN_DOUBT);
  }

  /** Whether a copy may date from before one of our own writes, as it does in a cache that lags. */
  mayPredate(key: string, copy: JsonObject): boolean {
    const written = this.#versions.get(key);
    const seen = metaText(copy, "resourceVersion");
    if (seen === undefined) return true;
    if (written === undefined || written === seen) return false;
    // Versions count up on every server that uses etcd. Where they are not numbers, nothing can be told.
    return !/^\d+$/.test(written + seen) || BigInt(seen) < BigInt(written);
  }
}
