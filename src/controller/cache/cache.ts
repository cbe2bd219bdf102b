import type { Cancel, Clock } from "../../base/clock.js";
import { parseJson, stringifyJson } from "../../base/json-text.js";
import type { JsonObject } from "../../base/json.js";
import { readLabelSelector, type LabelMatcher } from "../../base/label-selector.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { ONLY_IF_ABSENT, type TypeMeta } from "../../cluster/identity.js";
import type { Applier } from "../../runtime/applier.js";
import type { Observer, Write } from "../../runtime/writer/observer.js";
import { restoreNumbers } from "../../schema/numbers.js";
import { isSameType, typed, untyped, type AnyKind } from "../objects.js";
import type { ObjectName } from "../types.js";
import { DOUBT_AFTER, Store, type OnChange } from "./store.js";
import type { Watches } from "./watches.js";

export interface CacheOptions {
  readonly watches: Watches;
  readonly applier: Pick<Applier, "get" | "list">;
  readonly clock: Clock;
}

/** A wish to have some objects of a kind cached. An empty selector selects all. */
export interface Interest {
  readonly kind: AnyKind;
  readonly selector: string;
  /** It is told of a state only if the selector selects that. */
  readonly onChange: (before: ClusterObject | undefined, after: ClusterObject | undefined, change: Change) => void;
}

/** One change of an object, whatever a selector shows of it. */
export interface Change {
  readonly step: string;
  readonly before: ClusterObject | undefined;
  readonly after: ClusterObject | undefined;
}

/** What one watch, or one in each namespace, keeps filled. */
interface Source {
  readonly kind: AnyKind;
  readonly selector: string;
  readonly selects: (object: ClusterObject) => boolean;
  readonly store: Store;
}

/** Stands for one change of an object, from a version to another or to none. */
export function stepOf(uid: string, from: string, to: string | undefined): string {
  return `${uid} ${from} ${to ?? "gone"}`;
}

export function changeOf(before: ClusterObject | undefined, after: ClusterObject | undefined): Change {
  const { uid = "" } = (after ?? before)?.metadata ?? {};
  const step = stepOf(uid, before?.metadata.resourceVersion ?? ONLY_IF_ABSENT, after?.metadata.resourceVersion);
  return { step, before, after };
}

/** All that an operator watches. */
export class Cache implements Observer {
  readonly watches: Watches;
  readonly #options: CacheOptions;
  readonly #interests: Interest[] = [];
  readonly #sources: Source[] = [];
  #cancelDoubts: Cancel | undefined;
  #isFilled = false;

  constructor(options: CacheOptions) {
    this.watches = options.watches;
    this.#options = options;
  }

  /** Only before `start`. */
  add(interest: Interest): void {
    this.#interests.push(interest);
  }

  get kinds(): AnyKind[] {
    return this.#interests.map(({ kind }) => kind);
  }

  /** It has been filled, and every watch works. */
  get synced(): boolean {
    return this.#isFilled && this.watches.allWork;
  }

  /** Resolves once every store is filled. Changes are announced from then on. */
  async start(): Promise<void> {
    this.#chooseSources();
    await Promise.all(this.#sources.map((source) => this.#watch(source)));
    this.watches.signal.throwIfAborted();
    this.#isFilled = true;
    this.#doubtLater();
  }

  stop(): void {
    this.#isFilled = false;
    this.watches.stop();
    this.#cancelDoubts?.();
  }

  /** Whether some interest takes in every object of the kind. */
  holdsAllOf(type: TypeMeta): boolean {
    return this.#interests.some(({ kind, selector }) => selector === "" && isSameType(kind, type));
  }

  /** The store that holds all that a selector selects of a kind, and maybe more. */
  storeOf(type: TypeMeta, selector = ""): Store | undefined {
    return this.#sourcesOf(type).find((source) => source.selector === "" || source.selector === selector)?.store;
  }

  get(type: TypeMeta, name: ObjectName): ClusterObject | undefined {
    for (const { store } of this.#sourcesOf(type)) {
      const object = store.objects.get(name);
      if (object) return object;
    }
    return undefined;
  }

  /** As `get`, but `null` if the object is known to be absent, as opposed to not watched. */
  lookUp(type: TypeMeta, name: ObjectName): ClusterObject | null | undefined {
    const source = this.#sourcesOf(type).find(({ selector }) => selector === "");
    const holdsAll = source?.kind.namespaced === (name.namespace !== undefined) && this.watches.covers(name.namespace);
    return this.get(type, name) ?? (holdsAll ? null : undefined);
  }

  /** Undefined if it cannot tell. */
  list(type: TypeMeta, namespace: string | undefined, selector = ""): ClusterObject[] | undefined {
    return this.watches.covers(namespace)
      ? this.storeOf(type, selector)?.objects.select(namespace, selector)
      : undefined;
  }

  wrote({ ref, uid, after }: Write): void {
    // The reply to a write of the scale is not the object.
    if (ref.subresource === "scale") return;
    if (after) this.#learn(typed(after));
    else this.#learnGone(ref, ref, uid);
  }

  read(before: JsonObject | undefined, after: JsonObject | undefined): void {
    const known = before && typed(before);
    if (after) this.#learn(typed(after));
    else if (known) this.#learnGone(known, known.metadata, known.metadata.uid);
  }

  /** Reads an object from the server, and takes in the answer. */
  async refresh(kind: AnyKind, name: ObjectName, signal: AbortSignal | undefined): Promise<ClusterObject | undefined> {
    const cached = this.get(kind, name);
    const object = await this.#options.applier.get(kind, name.name, name.namespace, { signal });
    this.read(cached && untyped(cached), object && untyped(object));
    return object;
  }

  /** Takes in what the server has now, however far the watches lag. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const catchUpOn = async ({ kind, selector, store }: Source): Promise<void> => {
      const unseen = new Map(store.objects.all().map(({ metadata }) => [metadata.uid, metadata]));
      for (const namespace of this.watches.namespacesOf(kind)) {
        for await (const object of this.#options.applier.list(kind, namespace, {
          labelSelector: selector || undefined,
          signal,
        })) {
          unseen.delete(object.metadata.uid);
          store.learn(object, true);
        }
      }
      for (const [uid, name] of unseen) store.learnGone(name, uid);
    };
    await Promise.all(this.#sources.filter(({ kind }) => !this.watches.isMissing(kind)).map(catchUpOn));
  }

  #learn(object: ClusterObject): void {
    if (!this.watches.covers(object.metadata.namespace)) return;
    for (const { kind, store, selects } of this.#sourcesOf(object)) {
      // The reply is its caller's. Parsed objects are more compact than clones.
      const copy = (): JsonObject => parseJson(stringifyJson(untyped(object))) as JsonObject;
      store.learn(object, selects(object), () => typed(restoreNumbers(kind["~kind"].schema, copy())));
    }
  }

  #learnGone(type: TypeMeta, name: ObjectName, uid: string): void {
    for (const { store } of this.#sourcesOf(type)) store.learnGone(name, uid);
  }

  /** A kind that is wanted whole is watched once, whatever else is wanted of it. */
  #chooseSources(): void {
    for (const { kind, selector: wanted } of this.#interests) {
      const ofKind = this.#interests.filter((other) => isSameType(other.kind, kind));
      const selector = this.holdsAllOf(kind) ? "" : wanted;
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
      if (!this.#isFilled) return;
      const change = changeOf(before, after);
      for (const { selects, onChange } of listeners) {
        const [from, to] = [before, after].map((object) => (object && selects(object) ? object : undefined));
        if (from ?? to) onChange(from, to, change);
      }
    };
  }

  #watch({ kind, selector, store }: Source): Promise<void> {
    return this.watches.follow({
      kind,
      options: { labelSelector: selector || undefined },
      onChange: (object) => store.reported(object),
      onDelete: (object) => store.reportedGone(object),
      onMissing: () => store.objects.all().forEach((object) => store.reportedGone(object)),
    });
  }

  #doubtLater(): void {
    const { applier, clock } = this.#options;
    const { signal } = this.watches;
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
