import { onAbort } from "../../base/abort.js";
import { messageOf } from "../../base/messages.js";
import { withJitter } from "../../base/random.js";
import { collectionOf, type Discovery } from "../../cluster/discovery.js";
import { groupKindOf, type TypeMeta } from "../../cluster/identity.js";
import { hasStatus, withAdvice } from "../../cluster/refusals.js";
import { watchObjects, type InnerOptions, type WatchApi } from "../../cluster/watch.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { ApiError } from "../../http/api-error.js";
import { isSameType, typed, type AnyKind } from "../objects.js";

/** Discovery is asked about a missing kind, since watching CRDs would take rights to the whole cluster. */
const LOOK_FOR_KIND_EVERY = 10_000;

export interface WatchesOptions {
  readonly api: WatchApi;
  readonly discovery: Pick<Discovery, "findNow">;
  /** Undefined for all. */
  readonly namespaces: readonly string[] | undefined;
  readonly optional: readonly AnyKind[];
  /** An optional kind has come or gone since the start. */
  readonly onOptionalKind: (kind: AnyKind) => void;
}

/** Takes in the events of one kind, from every watched namespace. */
export interface Follower {
  readonly kind: AnyKind;
  readonly options: Pick<InnerOptions, "labelSelector" | "onGap">;
  onChange(object: ClusterObject): void;
  onDelete(object: ClusterObject): void;
  /** The kind is optional, and the server does not serve it. */
  onMissing?(): void;
}

/** Keeps an operator's watches running, and knows whether they work. */
export class Watches {
  readonly #options: WatchesOptions;
  readonly #stopping = new AbortController();
  readonly signal: AbortSignal = this.#stopping.signal;
  /** What is getting nothing from the server. */
  readonly #blind = new Set<object>();
  readonly #missing = new Set<Follower>();
  /** Says which watch has ended for good, if one has. */
  failure: string | undefined;

  constructor(options: WatchesOptions) {
    this.#options = options;
  }

  get allWork(): boolean {
    return this.#blind.size === 0 && this.failure === undefined;
  }

  /** Where a kind is watched. Undefined stands for everywhere. */
  namespacesOf({ namespaced }: Pick<AnyKind, "namespaced">): readonly (string | undefined)[] {
    return (namespaced ? this.#options.namespaces : undefined) ?? [undefined];
  }

  covers(namespace: string | undefined): boolean {
    return namespace === undefined || (this.#options.namespaces?.includes(namespace) ?? true);
  }

  isOptional(type: TypeMeta): boolean {
    return this.#options.optional.some((kind) => isSameType(kind, type));
  }

  isMissing(type: TypeMeta): boolean {
    return this.#missing.size > 0 && [...this.#missing].some(({ kind }) => isSameType(kind, type));
  }

  /** Resolves once all that exists has been reported, and leaves the watches running. */
  follow(follower: Follower): Promise<void> {
    const { kind } = follower;
    let hasStarted = false;
    this.#blind.add(follower);
    return new Promise((resolve, reject) => {
      const onStarted = (): void => {
        hasStarted = true;
        this.#blind.delete(follower);
        resolve();
      };
      const running = this.isOptional(kind) ? this.#runOptional(follower, onStarted) : this.#run(follower, onStarted);
      running.catch((error: Error) => {
        if (!hasStarted) return reject(explained(error, kind));
        if (this.signal.aborted) return;
        this.failure = `The watch of ${groupKindOf(kind)} has ended, so the operator must be restarted.`;
        this.#options.api.warn(`${this.failure} ${messageOf(error)}`);
      });
    });
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** It ends only by rejecting. */
  async #run(follower: Follower, onSynced: () => void): Promise<void> {
    const { kind } = follower;
    const ending = new AbortController();
    const stopListening = onAbort(this.signal, () => ending.abort());
    const unsynced = new Set(this.namespacesOf(kind));
    const watchIn = async (namespace: string | undefined): Promise<void> => {
      const collection = collectionOf(kind["~kind"], namespace);
      const onHealth = (works: boolean): unknown =>
        works ? this.#blind.delete(collection) : this.#blind.add(collection);
      const options = { ...follower.options, signal: ending.signal, endsWithKind: this.isOptional(kind), onHealth };
      try {
        for await (const event of watchObjects(this.#options.api, collection, options)) {
          if (event.type === "deleted") follower.onDelete(typed(event.object));
          else if (event.type !== "synced") follower.onChange(typed(event.object));
          else if (unsynced.delete(namespace) && unsynced.size === 0) onSynced();
        }
      } finally {
        this.#blind.delete(collection);
      }
    };
    try {
      this.signal.throwIfAborted();
      await Promise.all([...unsynced].map(watchIn));
    } finally {
      stopListening();
      ending.abort();
    }
  }

  /** Watches while the kind is served, and looks out for it while it is not. */
  async #runOptional(follower: Follower, onStarted: () => void): Promise<void> {
    const { api, discovery, onOptionalKind } = this.#options;
    const { kind } = follower;
    let hasStarted = false;
    const setServed = (isServed: boolean): void => {
      const wasMissing = this.isMissing(kind);
      if (isServed) this.#missing.delete(follower);
      else this.#missing.add(follower);
      if (!isServed) follower.onMissing?.();
      if (hasStarted && wasMissing !== this.isMissing(kind)) onOptionalKind(kind);
      hasStarted = true;
      onStarted();
    };
    for (;;) {
      try {
        if (await discovery.findNow(kind, this.signal)) await this.#run(follower, () => setServed(true));
        setServed(false);
      } catch (error) {
        if (this.signal.aborted || !(hasStarted || hasStatus(error, 404))) throw error;
        if (hasStatus(error, 404)) setServed(false);
        else if (!this.#blind.has(follower)) {
          this.#blind.add(follower);
          api.warn(`${groupKindOf(kind)} cannot be watched. The operator goes on trying. ${messageOf(error)}`);
        }
      }
      await api.pause(withJitter(api.random, LOOK_FOR_KIND_EVERY), this.signal);
    }
  }
}

function explained(error: Error, kind: AnyKind): Error {
  if (hasStatus(error, 404)) {
    const problem = `The cluster does not serve ${kind.kind} in ${kind.apiVersion}.`;
    const cure = kind["~kind"].custom ? "Install its CRD first" : `Check its release, or a fake cluster's "kinds"`;
    return new ApiError(`${problem} ${cure}, or name the kind in "optional".`, { ...error });
  }
  if (!hasStatus(error, 403)) return error;
  const advice =
    'An operator needs get, list and watch on each of its kinds: in all namespaces, or in those of "namespaces".';
  return withAdvice(error, `${advice} operator.rbac() gives all of its rights.`);
}
