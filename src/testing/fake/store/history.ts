import { resourceName } from "../catalog/catalog.js";
import { expired, type Refusal } from "../refusal.js";
import { keyOf, type Address, type Change, type Store, type Stored } from "./store.js";

/** At least this many of each resource's changes are kept. */
const KEPT_CHANGES = 10_000;
/** This many lists can be read in pages at once. */
const KEPT_SNAPSHOTS = 1000;

/** What a list held when its first page was read. */
export interface Snapshot {
  readonly revision: number;
  readonly objects: readonly Stored[];
}

export interface Subscriber {
  onChange(change: Change): void;
  onEnd(refusal: Refusal | undefined): void;
}

interface Log {
  /** Every change after this revision is in `changes`. */
  since: number;
  readonly changes: Change[];
}

/** The recent past of a store, from which watches resume and lists go on. An empty part of a scope stands for all. */
export class History {
  readonly #store: Store;
  readonly #logs = new Map<string, Log>();
  /** By scope, so that a write costs nothing for the watches of other objects. */
  readonly #subscribers = new Map<string, Set<Subscriber>>();
  readonly #snapshots = new Map<number, Snapshot>();
  #lastSnapshot = 0;
  #compactedAt = 0;

  constructor(store: Store) {
    this.#store = store;
    store.onChange((change) => this.#record(change));
  }

  /** Throws if they are no longer all known. */
  changesAfter(revision: number, { kind, namespace, name }: Address): Change[] {
    const { since, changes } = this.#logOf(resourceName(kind));
    if (revision < since) throw expired(`too old resource version: ${revision} (${since})`);
    return changes
      .slice(changes.findLastIndex((change) => change.revision <= revision) + 1)
      .filter(({ address }) => (!namespace || address.namespace === namespace) && (!name || address.name === name));
  }

  /** Returns the way to unsubscribe. */
  subscribe(scope: Address, subscriber: Subscriber): () => void {
    const key = keyOf(scope);
    const subscribers = this.#subscribers.get(key) ?? new Set();
    this.#subscribers.set(key, subscribers.add(subscriber));
    return () => {
      if (subscribers.delete(subscriber) && subscribers.size === 0) this.#subscribers.delete(key);
    };
  }

  /** Returns the number by which `snapshot` finds it. */
  keepSnapshot(snapshot: Snapshot): number {
    this.#snapshots.set(++this.#lastSnapshot, snapshot);
    this.#snapshots.delete(this.#lastSnapshot - KEPT_SNAPSHOTS);
    return this.#lastSnapshot;
  }

  snapshot(id: number): Snapshot | undefined {
    return this.#snapshots.get(id);
  }

  /** Forgets everything before now. */
  compact(): void {
    this.#compactedAt = this.#store.revision;
    this.#logs.clear();
    this.#snapshots.clear();
    this.endWatches("", expired("The resourceVersion for the provided watch is too old."));
  }

  /** Ends those whose scope has a key with this prefix. */
  endWatches(prefix: string, refusal?: Refusal): void {
    for (const [scope, subscribers] of this.#subscribers) {
      if (scope.startsWith(prefix)) for (const subscriber of subscribers) subscriber.onEnd(refusal);
    }
  }

  #record(change: Change): void {
    const { kind, namespace, name } = change.address;
    const log = this.#logOf(resourceName(kind));
    if (log.changes.push(change) === 2 * KEPT_CHANGES) {
      log.since = log.changes.splice(0, KEPT_CHANGES).at(-1)?.revision ?? log.since;
    }
    for (const scope of namespace ? [namespace, ""] : [""]) {
      for (const key of [keyOf({ kind, namespace: scope, name }), keyOf({ kind, namespace: scope, name: "" })]) {
        for (const subscriber of this.#subscribers.get(key) ?? []) subscriber.onChange(change);
      }
    }
  }

  #logOf(resource: string): Log {
    const log = this.#logs.get(resource) ?? { since: this.#compactedAt, changes: [] };
    this.#logs.set(resource, log);
    return log;
  }
}
