import { readLabelSelector, type LabelMatcher } from "../base/label-selector.js";
import { groupKindOf, type TypeMeta } from "../cluster/identity.js";
import { ApiError, type Applier, type ClusterObject } from "../index.js";
import type { Cancel, Clock } from "./clock.js";
import { isSameType, keyOf, messageOf, type AnyKind, type Named } from "./objects.js";
import { DOUBT_AFTER, Store, type OnChange } from "./store.js";
import type { ObjectName } from "./types.js";

export interface CacheOptions {
  readonly applier: Pick<Applier, "watch" | "get">;
  readonly clock: Clock;
  /** Undefined for all. */
  readonly namespaces: readonly string[] | undefined;
  readonly warn: (message: string) => void;
}

/** A wish to have some objects of a kind cached. An empty selector selects all. */
export interface Interest {
  readonly kind: AnyKind;
  readonly selector: string;
  /** `stamp` stands for the new state. It is told of a state only if the selector selects that. */
  readonly onChange: (before: ClusterObject | undefined, after: ClusterObject | undefined, stamp: string) => void;
}

/** What one watch, or one in each namespace, keeps filled. */
interface Source {
  readonly kind: AnyKind;
  readonly selector: string;
  readonly selects: (object: ClusterObject) => boolean;
  readonly store: Store;
}

export function stampOf({ metadata }: ClusterObject): string {
  return `${metadata.uid} ${metadata.resourceVersion}`;
}

export function stampOfGone(uid: string): string {
  return `${uid} gone`;
}

/** All that an operator watches. */
export class Cache {
  readonly #options: CacheOptions;
  readonly #interests: Interest[] = [];
  readonly #sources: Source[] = [];
  readonly #stopping = new AbortController();
  #cancelDoubts: Cancel | undefined;
  #synced = false;

  constructor(options: CacheOptions) {
    this.#options = options;
  }

  /** Only before `start`. */
  add(interest: Interest): void {
    this.#interests.push(interest);
  }

  get kinds(): AnyKind[] {
    return this.#interests.map(({ kind }) => kind);
  }

  get synced(): boolean {
    return this.#synced;
  }

  /** Resolves once every store is filled. Changes are announced from then on. */
  async start(): Promise<void> {
    this.#chooseSources();
    const watches = this.#sources.flatMap((source) =>
      this.namespacesOf(source.kind).map((namespace) => this.#watch(source, namespace)),
    );
    await Promise.all(watches);
    this.#stopping.signal.throwIfAborted();
    this.#synced = true;
    this.#doubtLater();
  }

  stop(): void {
    this.#synced = false;
    this.#stopping.abort();
    this.#cancelDoubts?.();
  }

  /** Where a kind is watched. Undefined stands for everywhere. */
  namespacesOf({ namespaced }: AnyKind): readonly (string | undefined)[] {
    return (namespaced ? this.#options.namespaces : undefined) ?? [undefined];
  }

  covers(namespace: string | undefined): boolean {
    return namespace === undefined || (this.#options.namespaces?.includes(namespace) ?? true);
  }

  kindOf(type: TypeMeta): AnyKind | undefined {
    return this.#sourcesOf(type)[0]?.kind;
  }

  /** The store that holds all that a selector selects of a kind, and maybe more. */
  storeOf(type: TypeMeta, selector = ""): Store | undefined {
    return this.#sourcesOf(type).find((source) => source.selector === "" || source.selector === selector)?.store;
  }

  get(type: TypeMeta, name: ObjectName): ClusterObject | undefined {
    for (const { store } of this.#sourcesOf(type)) {
      const object = store.get(name);
      if (object) return object;
    }
    return undefined;
  }

  /** Whether an object that the cache lacks is absent, as opposed to not watched. */
  holdsAll(type: TypeMeta, namespace: string | undefined): boolean {
    return this.covers(namespace) && this.storeOf(type) !== undefined;
  }

  /** By namespace and name, so that what is built from a list does not depend on the order of events. Undefined if it cannot tell. */
  list(type: TypeMeta, namespace: string | undefined, selector = ""): ClusterObject[] | undefined {
    const store = this.covers(namespace) ? this.storeOf(type, selector) : undefined;
    if (!store) return undefined;
    const names = store.names(namespace).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
    return names.flatMap((name) => store.get(name) ?? []).filter(selecting(readLabelSelector(selector)));
  }

  /** Takes in a state that a reply showed. */
  learn(object: ClusterObject): void {
    if (!this.covers(object.metadata.namespace)) return;
    for (const { store, selects } of this.#sourcesOf(object)) store.learn(object, selects(object));
  }

  learnGone(object: Named, uid: string): void {
    for (const { store } of this.#sourcesOf(object)) store.learnGone(object.metadata, uid);
  }

  /** Reads an object from the server, and takes in the answer. */
  async refresh(kind: AnyKind, name: ObjectName, signal: AbortSignal): Promise<ClusterObject | undefined> {
    const cached = this.get(kind, name);
    const object = await this.#options.applier.get(kind, name.name, name.namespace, { signal });
    if (object) this.learn(object);
    else if (cached) this.learnGone(cached, cached.metadata.uid);
    return object;
  }

  /** A kind that is wanted whole is watched once, whatever else is wanted of it. */
  #chooseSources(): void {
    for (const { kind, selector: wanted } of this.#interests) {
      const ofKind = this.#interests.filter((other) => isSameType(other.kind, kind));
      const selector = ofKind.some((other) => other.selector === "") ? "" : wanted;
      if (this.storeOf(kind, selector)) continue;
      const served = ofKind.filter((other) => selector === "" || other.selector === selector);
      const store = new Store(this.#options.clock, this.#announcer(served));
      this.#sources.push({ kind, selector, selects: selecting(readLabelSelector(selector)), store });
    }
  }

  #sourcesOf(type: TypeMeta): Source[] {
    return this.#sources.filter(({ kind }) => isSameType(kind, type));
  }

  #announcer(interests: readonly Interest[]): OnChange {
    const listeners = interests.map(({ selector, onChange }) => ({
      onChange,
      selects: selecting(readLabelSelector(selector)),
    }));
    return (before, after) => {
      if (!this.#synced) return;
      const stamp = after ? stampOf(after) : stampOfGone(before?.metadata.uid ?? "");
      for (const { selects, onChange } of listeners) {
        const [from, to] = [before, after].map((object) => (object && selects(object) ? object : undefined));
        if (from ?? to) onChange(from, to, stamp);
      }
    };
  }

  /** Resolves once the watch has reported all that exists, and leaves it running. */
  #watch({ kind, selector, store }: Source, namespace: string | undefined): Promise<void> {
    const { applier, warn } = this.#options;
    const { signal } = this.#stopping;
    return new Promise((resolve, reject) => {
      const follow = async (): Promise<void> => {
        for await (const event of applier.watch(kind, namespace, { labelSelector: selector || undefined, signal })) {
          if (event.type === "synced") resolve();
          else if (event.type === "deleted") store.reportedGone(event.object);
          else store.reported(event.object);
        }
      };
      follow().catch((error: Error) => {
        if (!this.#synced) return reject(explained(error, kind));
        this.#synced = false;
        warn(`The watch of ${groupKindOf(kind)} has ended, so the operator must be restarted. ${messageOf(error)}`);
      });
    });
  }

  #doubtLater(): void {
    const { applier, clock } = this.#options;
    const { signal } = this.#stopping;
    const settle = ({ kind, store, selects }: Source): Promise<void> =>
      store.settleDoubts(async ({ name, namespace }) => {
        const object = await applier.get(kind, name, namespace, { signal });
        return object && selects(object) ? object : undefined;
      });
    this.#cancelDoubts = clock.after(DOUBT_AFTER / 3, () => {
      // What fails stays in doubt for the next round, and the watch warns of an outage.
      void Promise.allSettled(this.#sources.map(settle)).then(() => signal.aborted || this.#doubtLater());
    });
  }
}

function selecting(matches: LabelMatcher): (object: ClusterObject) => boolean {
  return ({ metadata }) => matches(metadata.labels ?? {});
}

function explained(error: Error, { kind, apiVersion }: AnyKind): Error {
  if (!(error instanceof ApiError) || (error.status !== 403 && error.status !== 404)) return error;
  const advice =
    error.status === 404
      ? `The cluster does not serve ${kind} in ${apiVersion}. Install its CRD first.`
      : 'An operator needs get, list and watch on each of its kinds: in all namespaces, or in those of "namespaces".';
  const { status, reason, causes, details } = error;
  return new ApiError(`${error.message}\n${advice}`, { status, reason, causes, details, cause: error });
}
