import { readLabelSelector, requiredValues, type LabelMatcher } from "../../base/label-selector.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import type { Change } from "./cache.js";

/** The arguments of a `get` or a `list`, within one kind. No namespace means all, or that the kind has none. */
export interface Selection {
  readonly namespace: string | undefined;
  readonly name?: string | undefined;
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string | undefined;
}

/** A selection, and the owners whose last reconciles read it. */
export class Query {
  readonly selection: Selection;
  readonly #readers = new Set<Reader>();
  readonly #matches: LabelMatcher;
  readonly #onUnread: () => void;

  constructor(selection: Selection, onUnread: () => void) {
    this.selection = selection;
    this.#matches = readLabelSelector(selection.labelSelector ?? "");
    this.#onUnread = onUnread;
  }

  /** A field selector cannot be judged by metadata, so it is left out. */
  selects({ metadata }: ClusterObject): boolean {
    const { name = metadata.name, namespace = metadata.namespace } = this.selection;
    return name === metadata.name && namespace === metadata.namespace && this.#matches(metadata.labels ?? {});
  }

  wake(change: Change): void {
    for (const reader of this.#readers) reader.wake(change);
  }

  join(reader: Reader): void {
    this.#readers.add(reader);
  }

  leave(reader: Reader): void {
    this.#readers.delete(reader);
    if (this.#readers.size === 0) this.#onUnread();
  }
}

/** What one owner has read. */
export class Reader {
  readonly wake: (change: Change) => void;
  /** Whether the running reconcile has read each. */
  readonly #queries = new Map<Query, boolean>();

  constructor(wake: Reader["wake"]) {
    this.wake = wake;
  }

  note(query: Query): void {
    query.join(this);
    this.#queries.set(query, true);
  }

  /** Keeps only what has been read since the last call. It tells whether that is anything. */
  forgetUnread(): boolean {
    for (const [query, wasRead] of this.#queries) {
      if (wasRead) this.#queries.set(query, false);
      else if (this.#queries.delete(query)) query.leave(this);
    }
    return this.#queries.size > 0;
  }
}

/** Finds the queries that an object may concern, at a cost that does not grow with the others. */
export class QueryIndex {
  readonly #byTerm = new Map<string, Set<Query>>();
  readonly #terms = new Map<Query, readonly string[]>();

  add(query: Query): void {
    const { namespace = "", name, labelSelector = "" } = query.selection;
    const byLabel = requiredValues(labelSelector).map(([key, values]) =>
      values.map((value) => `${namespace} ${key}=${value}`),
    );
    const sharers = (terms: string[]): number =>
      terms.reduce((sum, term) => sum + (this.#byTerm.get(term)?.size ?? 0), 0);
    // Of `app=db,instance=a`, the second is the one that few queries share.
    const [rarest = [namespace]] = byLabel.sort((a, b) => sharers(a) - sharers(b));
    const terms = name === undefined ? rarest : [`${namespace}/${name}`];
    this.#terms.set(query, terms);
    for (const term of terms) this.#link(term, query);
  }

  remove(query: Query): void {
    for (const term of this.#terms.get(query) ?? []) this.#unlink(term, query);
    this.#terms.delete(query);
  }

  /** A list is also concerned by an object in its result, which may have lost its labels. */
  setHolds(query: Query, key: string, holds: boolean): void {
    if (query.selection.name !== undefined) return;
    if (holds) this.#link(key, query);
    else this.#unlink(key, query);
  }

  /** While its reply is under way, a list does not know which objects it holds. */
  setListing(query: Query, isListing: boolean): void {
    this.setHolds(query, `${query.selection.namespace ?? ""}/*`, isListing);
  }

  concernedBy(...objects: (ClusterObject | undefined)[]): Set<Query> {
    const terms = objects.flatMap((object) => (object ? termsOf(object) : []));
    return new Set(terms.flatMap((term) => [...(this.#byTerm.get(term) ?? [])]));
  }

  #link(term: string, query: Query): void {
    this.#byTerm.set(term, (this.#byTerm.get(term) ?? new Set<Query>()).add(query));
  }

  #unlink(term: string, query: Query): void {
    const queries = this.#byTerm.get(term);
    if (queries?.delete(query) && queries.size === 0) this.#byTerm.delete(term);
  }
}

function termsOf({ metadata: { name, namespace = "", labels = {} } }: ClusterObject): string[] {
  const inScope = (scope: string): string[] => [
    scope,
    `${scope}/*`,
    ...Object.entries(labels).map(([key, value]) => `${scope} ${key}=${value}`),
  ];
  return [`${namespace}/${name}`, ...inScope(namespace), ...(namespace ? inScope("") : [])];
}
