import type { Applicable, KindConstructor } from "../builder/resource-types.js";
import type { WatchEvent, WatchOptions } from "../cluster/watch.js";
import type {
  ApplyAllOptions,
  ApplyAllResult,
  Configs,
  DeleteSetOptions,
  DeleteSetResult,
  DiffAllOptions,
  PruneOptions,
  SetPlan,
} from "./groups/types.js";
import type { UntypedKind } from "./helpers/untyped-kind.js";
import type { LiveObject } from "./intent/live-object.js";
import type { ApplyOptions, CallOptions, ManagerOptions } from "./intent/options.js";
import type { ReadinessRule } from "./intent/readiness-rule.js";
import type { ApplyResult } from "./operations/apply.js";
import type { DiffOptions } from "./operations/diff.js";
import type { MigrateOptions, MigrateResult } from "./operations/migrate.js";
import type { SchemaDifference } from "./operations/verify.js";
import type { Plan } from "./plan/plan-result.js";

/** Sends builders to a cluster as one field manager. Calls that write one object take effect in the order of the calls. */
export interface Applier {
  /**
   * **An apply is the manager's whole intent: what it alone owned and now leaves out is deleted.** To change one field
   * and keep the rest, send the rest too, or start from `extract`.
   *
   * With `live`, nothing is sent if the apply is proven to change nothing.
   */
  apply<Config extends Applicable<unknown>>(
    config: Config,
    options?: ApplyOptions,
  ): Promise<ApplyResult<Config["~result"]>>;

  /**
   * Applies many configs, each as the manager's whole intent for its object: what others need goes first, subresources
   * last. With `prune`, objects that have left the set are then deleted. It tries them all, and then throws an
   * `ApplyAllError` if any failed.
   */
  applyAll(configs: Configs, options?: ApplyAllOptions): Promise<ApplyAllResult>;

  /** What an apply would do, by a dry run on the server, so with its defaults, validation and webhooks. */
  diff(config: Applicable<unknown>, options?: DiffOptions): Promise<Plan>;

  /** What the same `applyAll` would do. It writes nothing, and works before namespaces and CRDs exist. */
  diffAll(configs: Configs, options?: DiffAllOptions): Promise<SetPlan>;

  /** Deletes a set's members, in the reverse of the order of applying, and then its record. It is safe to repeat. */
  deleteSet(set: PruneOptions, options?: DeleteSetOptions): Promise<DeleteSetResult>;

  /** Reads an object; undefined if it is absent. With no namespace, a namespaced kind is read in the default one. */
  get<Result>(
    kind: KindConstructor<Result, unknown>,
    name: string,
    namespace?: string,
    options?: CallOptions,
  ): Promise<Result | undefined>;

  /** Reads the objects of a kind, page by page. With no namespace, those of all namespaces. */
  list<Result>(
    kind: KindConstructor<Result, unknown>,
    namespace?: string,
    options?: ListOptions,
  ): AsyncIterable<Result>;

  /**
   * Reports each object of a kind, then `synced`, then every change, through any outage. With no namespace, those of
   * all namespaces. Leaving the loop closes the connection.
   */
  watch<Result>(
    kind: KindConstructor<Result, unknown>,
    namespace?: string,
    options?: WatchOptions,
  ): AsyncIterable<WatchEvent<Result>>;

  /** Watches until an object is gone. At the timeout, it rejects with a `NotReadyError` that says what holds it. */
  waitFor(
    kind: KindConstructor<unknown, unknown>,
    name: string,
    namespace: string | undefined,
    options: Omit<WaitOptions<never>, "until"> & { readonly until: "deleted" },
  ): Promise<undefined>;
  /** Watches until an object is ready, and gives it. If it fails or time runs out, it rejects with a `NotReadyError`. */
  waitFor<Result>(
    kind: KindConstructor<Result, unknown>,
    name: string,
    namespace?: string,
    options?: Omit<WaitOptions<Result>, "until"> & {
      readonly until?: "ready" | ((object: Result) => unknown) | undefined;
    },
  ): Promise<Result>;
  /** For an `until` that is chosen at run time. */
  waitFor<Result>(
    kind: KindConstructor<Result, unknown>,
    name: string,
    namespace?: string,
    options?: WaitOptions<Result>,
  ): Promise<Result | undefined>;

  /** Deletes an object. Resolves with false if it was already absent. Finalizers may keep it for a while. */
  delete(
    kind: KindConstructor<unknown, unknown>,
    name: string,
    namespace?: string,
    options?: DeleteOptions,
  ): Promise<boolean>;

  /**
   * Adopts the fields that former managers wrote by create, update or client-side apply, so that dropping one from
   * your config removes it. **That goes for all of them**: set or `release` what you want to keep. It changes no
   * value, and is safe to repeat. It also repairs entries whose API version makes every apply fail.
   */
  migrate<Result>(
    kind: KindConstructor<Result, unknown>,
    live: LiveObject,
    options: MigrateOptions,
  ): Promise<MigrateResult<Result>>;

  /** Stops owning fields but keeps their values, as in `["spec.replicas"]`. Leave them out of your applies afterwards. */
  release<Result>(
    kind: KindConstructor<Result, unknown>,
    live: LiveObject,
    paths: readonly string[],
    options?: ManagerOptions,
  ): Promise<Result>;

  /** Adds a finalizer that your applies leave alone. It never creates the object, and sends nothing if `live` has it. */
  addFinalizer<Live extends LiveObject>(live: Live, finalizer: string, options?: ManagerOptions): Promise<Live>;

  /** Removes a finalizer, whoever added it. Resolves with undefined if the object is gone. */
  removeFinalizer<Live extends LiveObject>(
    live: Live,
    finalizer: string,
    options?: ManagerOptions,
  ): Promise<Live | undefined>;

  /** The constructor of a kind that is known only at run time, from the cluster's schema as it is now. */
  kind(apiVersion: string, kind: string, options?: CallOptions): Promise<UntypedKind>;

  /** Whether the cluster serves a kind now, so that a set can leave out what is not installed. */
  serves(kind: { readonly apiVersion: string; readonly kind: string }, options?: CallOptions): Promise<boolean>;

  /** How generated code differs from the cluster's schemas; empty if all is well. A stale table proves no more skips. */
  verify(kinds: Iterable<KindConstructor<unknown, unknown>>, options?: CallOptions): Promise<SchemaDifference[]>;

  /** How many applies have been sent and skipped so far. */
  stats(): ApplierStats;

  /** Releases the connections. A process that has finished its work exits without this. */
  close(): Promise<void>;
}

/** What `list` takes. */
export interface ListOptions extends CallOptions {
  /** As in `app=web,tier!=cache`. */
  readonly labelSelector?: string | undefined;
  /** As in `status.phase=Running`. */
  readonly fieldSelector?: string | undefined;
}

/** What `waitFor` takes. */
export interface WaitOptions<Result> extends CallOptions {
  /** Default: `ready`, as `readiness` judges it. */
  readonly until?: "ready" | "deleted" | ((object: Result) => unknown) | undefined;
  /** Judges the object before the applier's `readiness` and the built-in rules do. */
  readonly readiness?: ReadinessRule<Result> | undefined;
  /** In milliseconds. Default: five minutes. */
  readonly timeout?: number | undefined;
}

/** What `delete` takes. */
export interface DeleteOptions extends CallOptions {
  /** Fail unless the object has this uid. */
  readonly uid?: string | undefined;
  /** Fail if the object has changed since this version. */
  readonly resourceVersion?: string | undefined;
  /** What becomes of the objects that it owns. Default: `Background`, as with kubectl. */
  readonly propagationPolicy?: "Background" | "Foreground" | "Orphan" | undefined;
  /** Have the server check the deletion, but delete nothing. */
  readonly dryRun?: boolean | undefined;
}

/** An applier's counts. */
export interface ApplierStats {
  /** Applies that were not skipped, whether they went well or not. */
  readonly sent: number;
  /** Applies that sent no request. */
  readonly skipped: number;
  /** Applies that are remembered now; at most `memory.maxEntries`. */
  readonly remembered: number;
}
