import { LRUCache } from "lru-cache";
import { interned } from "../../base/interned.js";
import type { JsonObject } from "../../base/json.js";
import { isNewer, metaText } from "../../cluster/identity.js";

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
    const uid = metaText(object, "uid");
    if (uid !== last.uid) last.uid = uid && interned(uid);
  }

  /** Undefined if no write to the object has ended well. */
  uidOf(key: string): string | undefined {
    return this.#writes.peek(key)?.uid;
  }

  /** Undefined if the last write to the object did not end well, or deleted it. */
  versionOf(key: string): string | undefined {
    return this.#writes.peek(key)?.resourceVersion;
  }

  /** Whether a copy may date from before one of our own writes, as it does in a cache that lags. */
  mayPredate(key: string, copy: JsonObject): boolean {
    const last = this.#writes.get(key);
    const seen = metaText(copy, "resourceVersion");
    if (seen === undefined) return true;
    return last !== undefined && isNewer(last.resourceVersion ?? "unknown", seen);
  }

  #entry(key: string): LastWrite {
    let last = this.#writes.get(key);
    if (!last) this.#writes.set(interned(key), (last = { resourceVersion: undefined, uid: undefined }));
    return last;
  }
}
