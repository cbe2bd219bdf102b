import type { Applicable, KindConstructor } from "../builder/resource-types.js";
import type { ApplyResult } from "./apply/apply.js";
import type { UntypedKind } from "./helpers/untyped-kind.js";
import type { LiveObject } from "./live-object.js";
import type { ApplyOptions, CallOptions, ManagerOptions } from "./options.js";
import type { MigrateOptions, MigrateResult } from "./ownership/migrate.js";
import type { DiffOptions } from "./plan/diff.js";
import type { Plan } from "./plan/plan-result.js";
import type { ApplyAllOptions, ApplyAllResult } from "./sets/types.js";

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
   * Applies many configs, each as the manager's whole intent for its object: namespaces and CRDs first, subresources
   * last. With `prune`, objects that have left the set are then deleted. A failed object does not throw: see `errors`.
   */
  applyAll(configs: Iterable<Applicable<unknown>>, options?: ApplyAllOptions): Promise<ApplyAllResult>;

  /** What an apply would do, by a dry run on the server, so with its defaults, validation and webhooks. */
  diff(config: Applicable<unknown>, options?: DiffOptions): Promise<Plan>;

  /** Reads an object; undefined if it is absent. With no namespace, a namespaced kind is read in the context's. */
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
   * value, and is safe to repeat. It also repairs entries that name a version which the CRD no longer has.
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

  /** How many applies have been sent and skipped so far. */
  stats(): ApplierStats;

  /** Releases the connections. A process that has finished its work exits without this. */
  close(): Promise<void>;
}

/** What `list` takes. */
export interface ListOptions extends CallOptions {
  /** As in `app=web,tier!=cache`. */
  readonly labelSelector?: string | undefined;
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
