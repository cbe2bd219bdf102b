import { isRecord } from "../base/arguments.js";
import { jsonEqual, type JsonObject } from "../base/json.js";
import type { Applicable, Applier, ApplyAllOptions, ApplyResult, ClusterObject, PrunedObject } from "../index.js";
import type { CallOptions, DeleteOptions, LiveObject, ManagerOptions, PlainConfig } from "../index.js";
import { stampOf, stampOfGone, type Cache } from "./cache.js";
import type { Fights } from "./fights.js";
import type { AnyKind } from "./objects.js";

export interface RunParts {
  readonly applier: Applier;
  readonly cache: Cache;
  readonly fights: Fights;
  readonly fieldManager: string;
  /** Asking may be what finds the Lease lost, which aborts every run. */
  readonly isLeading: () => boolean;
}

/**
 * One reconcile of one object. The cache learns of its writes at once, and announces them like any change. A change
 * is reason to run again unless it is known to hold nothing but this run's own write.
 */
export class Run {
  readonly #parts: RunParts;
  readonly #aborting = new AbortController();
  readonly #changes = new Set<string>();
  readonly #own = new Set<string>();
  /** Milliseconds that the next run should wait, because of a fight. */
  delay = 0;
  readonly signal: AbortSignal = this.#aborting.signal;
  /** The operator's applier, tied to this run. */
  readonly applier: Applier;

  constructor(parts: RunParts) {
    this.#parts = parts;
    this.applier = this.#tie(parts.applier);
  }

  abort(reason: Error): void {
    this.#aborting.abort(reason);
  }

  /** Something that concerns the object has changed. The watch may tell of our own write before its reply does. */
  noteChange(stamp: string): void {
    this.#changes.add(stamp);
  }

  get isOutdated(): boolean {
    return [...this.#changes].some((stamp) => !this.#own.has(stamp));
  }

  #tie(applier: Applier): Applier {
    const { cache } = this.#parts;
    const learn = <Result extends { object: unknown }>(result: Result, options?: ManagerOptions): Result => {
      if (!options?.dryRun) cache.learn(result.object as ClusterObject);
      return result;
    };
    return {
      ...applier,
      apply: async (config, options) => {
        const result = await applier.apply(config, this.#tied(options));
        this.#applied(config, result, options, () => options?.live);
        return result;
      },
      applyAll: async (configs, options) => {
        const result = await applier.applyAll(configs, this.#tied(options));
        let copies: Map<string | undefined, LiveObject> | undefined;
        const copyOf = (uid: string): LiveObject | undefined =>
          (copies ??= new Map(Array.from(options?.live ?? [], (live) => [uidOf(live), live]))).get(uid);
        for (const each of result.results) if (!each.error) this.#applied(each.config, each, options, copyOf);
        if (!options?.dryRun) await this.#pruned(result.pruned);
        return result;
      },
      delete: async (kind, name, namespace, options) => {
        const before = cache.get(kind, { name, namespace });
        const existed = await applier.delete(kind, name, namespace, this.#tied(options));
        if (before && !options?.dryRun) await this.#deleted(kind as AnyKind, before, options);
        return existed;
      },
      deleteSet: async (set, options) => {
        const result = await applier.deleteSet(set, this.#tied(options));
        if (!options?.dryRun) await this.#pruned(result.pruned);
        return result;
      },
      addFinalizer: async (live, finalizer, options) => {
        const object = await applier.addFinalizer(live, finalizer, this.#tied(options));
        if (object !== live && !options?.dryRun) this.#finalizersChanged(live, object);
        return object;
      },
      removeFinalizer: async (live, finalizer, options) => {
        const object = await applier.removeFinalizer(live, finalizer, this.#tied(options));
        if (!options?.dryRun) this.#finalizersChanged(live, object);
        return object;
      },
      migrate: async (kind, live, options) => learn(await applier.migrate(kind, live, this.#tied(options)), options),
      release: async (kind, live, paths, options) =>
        learn({ object: await applier.release(kind, live, paths, this.#tied(options)) }, options).object,
      get: (kind, name, namespace, options) => applier.get(kind, name, namespace, this.#tied(options)),
      list: (kind, namespace, options) => applier.list(kind, namespace, this.#tied(options)),
      watch: (kind, namespace, options) => applier.watch(kind, namespace, this.#tied(options)),
      diff: (config, options) => applier.diff(config, this.#tied(options)),
      diffAll: (configs, options) => applier.diffAll(configs, this.#tied(options)),
      waitFor: ((kind: AnyKind, name: string, namespace?: string, options?: CallOptions) =>
        applier.waitFor(kind, name, namespace, this.#tied(options))) as Applier["waitFor"],
      // The connections are the operator's.
      close: () => Promise.resolve(),
    };
  }

  /** What is not an object of options is left for the applier to refuse. */
  #tied<Options extends CallOptions | undefined>(options: Options): Options {
    if (!this.#parts.isLeading()) this.abort(new Error("This replica no longer leads."));
    const given: unknown = options ?? {};
    if (!isRecord(given) || "throwIfAborted" in given) return options;
    const signal = options?.signal ? AbortSignal.any([options.signal, this.signal]) : this.signal;
    return { ...options, signal };
  }

  #applied(
    config: Applicable<unknown>,
    { object: reply, outcome }: ApplyResult<unknown>,
    options: ApplyAllOptions | ManagerOptions | undefined,
    copyOf: (uid: string) => LiveObject | undefined,
  ): void {
    if (options?.dryRun) return;
    const { cache, fights, fieldManager } = this.#parts;
    const object = reply as ClusterObject;
    if (outcome === "skipped") return cache.learn(object);
    // Without a version to follow, the reply may also hold another's change, or nothing else.
    const followed = (config.toJSON() as PlainConfig).metadata.resourceVersion;
    const isOwn = outcome === "created" || (followed !== undefined && followed !== object.metadata.resourceVersion);
    if (isOwn) this.#own.add(stampOf(object));
    cache.learn(object);
    const before = outcome === "applied" ? copyOf(object.metadata.uid) : undefined;
    if (uidOf(before) !== object.metadata.uid) return;
    const delay = fights.judge(options?.fieldManager ?? fieldManager, before as ClusterObject, object);
    this.delay = Math.max(this.delay, delay);
  }

  /** The reply to a deletion does not say whether something holds the object, so that is asked unless it is known. */
  async #deleted(kind: AnyKind, before: ClusterObject, options: DeleteOptions = {}): Promise<void> {
    const { cache } = this.#parts;
    const { uid, resourceVersion, finalizers = [] } = before.metadata;
    const { propagationPolicy = "Background" } = options ?? {};
    this.#own.add(stampOfGone(uid));
    const isHeld = finalizers.length > 0 || propagationPolicy !== "Background" || LINGERING.includes(kind.kind);
    if (!isHeld && options?.resourceVersion === resourceVersion) cache.learnGone(before, uid);
    else await cache.refresh(kind, before.metadata, this.signal);
  }

  async #pruned(objects: readonly PrunedObject[]): Promise<void> {
    const { cache } = this.#parts;
    for (const object of objects) {
      const [kind, before] = [cache.kindOf(object), cache.get(object, object)];
      if (kind && before) await this.#deleted(kind, before);
    }
  }

  #finalizersChanged(live: LiveObject, reply: LiveObject | undefined): void {
    const [before, after] = [live as ClusterObject, reply as ClusterObject | undefined];
    if (!after) {
      this.#own.add(stampOfGone(before.metadata.uid));
      return this.#parts.cache.learnGone(before, before.metadata.uid);
    }
    const isOwn = stampOf(before) !== stampOf(after) && jsonEqual(lessFinalizers(before), lessFinalizers(after));
    if (isOwn) this.#own.add(stampOf(after));
    this.#parts.cache.learn(after);
  }
}

/** Kinds that outlast their deletion although they had no finalizer. */
const LINGERING = ["Pod", "Namespace", "CustomResourceDefinition"];

function uidOf(live: LiveObject | undefined): string | undefined {
  return (live as Partial<ClusterObject> | undefined)?.metadata?.uid;
}

function lessFinalizers(object: ClusterObject): JsonObject {
  const { finalizers, resourceVersion, managedFields, ...metadata } = object.metadata;
  return { ...object, metadata } as unknown as JsonObject;
}
