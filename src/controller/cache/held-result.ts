import type { ClusterObject } from "../../builder/resource-types.js";
import { isNewer } from "../../cluster/identity.js";
import { keyOf } from "../objects.js";
import { changeOf } from "./cache.js";
import type { Query } from "./query.js";

/** What a server has listed for a query, as of one version. */
export interface Listed {
  readonly objects: readonly ClusterObject[];
  readonly version: string;
}

/** News of one object. A watch gives only its metadata, and the reply to our own request gives all of it. */
export interface Sighting {
  readonly type: "event" | "reply" | "gone";
  readonly object: ClusterObject;
}

export interface HeldResultOptions {
  readonly query: Query;
  readonly fetch: () => Promise<Listed>;
  /** A list has begun, or ended. Until its reply, any object may turn out to be in the result. */
  readonly onListing: (isListing: boolean) => void;
  /** An object has entered the result, or left it. */
  readonly onHolds: (key: string, holds: boolean) => void;
  /** Asks for a call of `refresh`. */
  readonly onUnsure: () => void;
}

interface Entry {
  /** The last state that is known in full. */
  readonly whole: ClusterObject | undefined;
  /** The last state that is known of. */
  readonly latest: ClusterObject;
}

/** The objects of one query. It wakes the readers when one changes, and asks the server again only when one of them reads. */
export class HeldResult {
  readonly #options: HeldResultOptions;
  readonly #entries = new Map<string, Entry>();
  /** Every change up to this version has been taken in. Undefined until the first list. */
  #version: string | undefined;
  /** Something may have been missed since the last list began. */
  #isOutdated = true;
  #fetching: Promise<void> | undefined;
  #meanwhile: Sighting[] = [];

  constructor(options: HeldResultOptions) {
    this.#options = options;
  }

  get keys(): Iterable<string> {
    return this.#entries.keys();
  }

  /** By namespace and name. */
  async read(): Promise<ClusterObject[]> {
    // A list that is under way may be older than the reader's own write.
    await this.#fetching?.catch(() => undefined);
    const isWhole = [...this.#entries.values()].every(({ whole, latest }) => whole === latest);
    await (this.#fetching ?? (this.#isOutdated || !isWhole ? this.#fetch() : undefined));
    return [...this.#entries].sort(([a], [b]) => (a < b ? -1 : 1)).flatMap(([, { whole }]) => whole ?? []);
  }

  /** Only the server can tell whether the result has changed, so no read is answered without it. */
  doubt(): void {
    this.#isOutdated = true;
    this.#options.onUnsure();
  }

  /** Compares with a list that began after the last doubt. */
  async refresh(): Promise<void> {
    await this.#fetching?.catch(() => undefined);
    await (this.#fetching ?? (this.#isOutdated ? this.#fetch() : undefined));
  }

  notice(sighting: Sighting): void {
    if (this.#fetching) return void this.#meanwhile.push(sighting);
    const { query } = this.#options;
    const { type, object } = sighting;
    const { uid, resourceVersion } = object.metadata;
    const key = keyOf(object.metadata);
    const entry = this.#entries.get(key);
    const known = entry?.latest.metadata;
    if (type === "gone") return known?.uid === uid ? this.#set(key, undefined) : undefined;

    const hasFields = Boolean(query.selection.fieldSelector);
    const whole = type === "reply" && !hasFields ? object : undefined;
    // The watch has told of our own write before the reply came.
    if (whole && known?.resourceVersion === resourceVersion)
      return void this.#entries.set(key, { whole, latest: whole });
    if (!isNewer(resourceVersion, this.#version ?? "0")) return;
    if (type === "event" && this.#version !== undefined) this.#version = resourceVersion;
    if (known && !isNewer(resourceVersion, known.resourceVersion)) return;

    if (!query.selects(object)) this.#set(key, undefined, object);
    else if (entry || !hasFields) this.#set(key, { whole: whole ?? entry?.whole, latest: object });
    else this.doubt();
  }

  #fetch(): Promise<void> {
    this.#options.onListing(true);
    this.#isOutdated = false;
    const fetching = this.#options.fetch().then(
      (listed) => this.#takeIn(listed),
      (error: unknown) => {
        this.#isOutdated = true;
        throw error;
      },
    );
    return (this.#fetching = fetching.finally(() => {
      this.#fetching = undefined;
      this.#options.onListing(false);
      for (const sighting of this.#meanwhile.splice(0)) this.notice(sighting);
    }));
  }

  /** A list may be ahead of the watch, whose events are then ignored. So what it shows to have changed is announced here. */
  #takeIn({ objects, version }: Listed): void {
    const unseen = new Set(this.#entries.keys());
    for (const object of objects) {
      const key = keyOf(object.metadata);
      const entry = { whole: object, latest: object };
      unseen.delete(key);
      if (this.#version === undefined) this.#store(key, entry);
      else this.#set(key, entry);
    }
    for (const key of unseen) this.#set(key, undefined);
    this.#version = version;
  }

  /** `after` is given for an object that has left the result and still exists. */
  #set(key: string, entry: Entry | undefined, after = entry?.latest): void {
    const before = this.#entries.get(key)?.latest;
    if (!before && !entry) return;
    this.#store(key, entry);
    if (before?.metadata.resourceVersion !== after?.metadata.resourceVersion) {
      this.#options.query.wake(changeOf(before, after));
    }
  }

  #store(key: string, entry: Entry | undefined): void {
    if (entry) this.#entries.set(key, entry);
    else this.#entries.delete(key);
    this.#options.onHolds(key, entry !== undefined);
  }
}
