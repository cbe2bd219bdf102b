import { LRUCache } from "lru-cache";
import type { JsonObject } from "../../base/json.js";
import { metaText } from "../../cluster/identity.js";

interface LastWrite {
  /** After the write. Undefined while nobody knows what the object holds. */
  resourceVersion: string | undefined;
  /** From the last write that ended well. */
  uid: string | undefined;
}

/** Remembers this applier's last write to each object, so that a copy from before it is never trusted. */
export class WriteLog {
  /** Forgetting makes skipping bolder, so these do not age. */
  readonly #writes: LRUCache<string, LastWrite>;

  constructor(maxEntries: number) {
    this.#writes = new LRUCache({ maxSize: maxEntries, sizeCalculation: () => 1 });
  }

  begin(key: string): void {
    this.#entry(key).resourceVersion = undefined;
  }

  end(key: string, object: JsonObject): void {
    const last = this.#entry(key);
    last.resourceVersion = metaText(object, "resourceVersion");
    last.uid = metaText(object, "uid");
  }

  /** Undefined if no write to the object has ended well. */
  uidOf(key: string): string | undefined {
    return this.#writes.peek(key)?.uid;
  }

  /** Whether a copy may date from before one of our own writes, as it does in a cache that lags. */
  mayPredate(key: string, copy: JsonObject): boolean {
    const last = this.#writes.get(key);
    const seen = metaText(copy, "resourceVersion");
    if (seen === undefined) return true;
    if (!last || last.resourceVersion === seen) return false;
    // Versions count up on every server that uses etcd. Where they are not numbers, nothing can be told.
    const written = last.resourceVersion ?? "unknown";
    return !/^\d+$/.test(written + seen) || BigInt(seen) < BigInt(written);
  }

  #entry(key: string): LastWrite {
    let last = this.#writes.get(key);
    if (!last) this.#writes.set(key, (last = { resourceVersion: undefined, uid: undefined }));
    return last;
  }
}
