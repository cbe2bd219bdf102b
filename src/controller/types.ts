import type { Applicable, ClusterObject, KindConstructor } from "../builder/resource-types.js";
import type { Applier, ListOptions } from "../runtime/applier.js";
import type { ApplyAllOptions, ApplyAllResult, PruneOptions } from "../runtime/groups/types.js";
import type { UnstructuredBuilder } from "../runtime/helpers/unstructured.js";
import type { ApplierOptions, ApplyOptions, CallOptions } from "../runtime/intent/options.js";
import type { ApplyResult } from "../runtime/operations/apply.js";

/** What `createOperator` takes: every option of `createApplier`, and these. */
export interface OperatorOptions extends ApplierOptions {
  /** The namespaces to watch. Default: all. (`namespace` is only the default for objects that name none.) */
  readonly namespaces?: readonly string[] | undefined;
  /** Of several replicas, only the one that holds a Lease reconciles. Any rolling update has two. Default: on. */
  readonly leaderElection?: LeaderElectionOptions | boolean | undefined;
  /** Kinds that the cluster may lack. While it does, their children are left out, and reads find none. */
  readonly optional?: readonly KindConstructor<unknown, unknown>[] | undefined;
  /** Gets leadership, each write and each failure. Default: JSON lines on standard error, under `run`. */
  readonly logger?: Logger | undefined;
  /** Serves `/healthz`, `/readyz` and `/metrics`. Default: none. */
  readonly server?: ServerOptions | undefined;
  /** Gets what a reconcile, a clean-up or a `watches` function throws. Default: only the log does. */
  readonly onError?: ((error: Error, object: ObjectName & { readonly kind: string }) => void) | undefined;
}

/** A logger of pino's shape. */
export interface Logger {
  readonly debug: LogMethod;
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
  /** A logger that adds these fields to each line. */
  child(fields: Record<string, unknown>): Logger;
}

/** Writes one line. */
export interface LogMethod {
  (fields: object, message?: string): void;
  (message: string): void;
}

/** Where probes and metrics are served, as plain HTTP. */
export interface ServerOptions {
  /** With 0, a free one is chosen, and logged. */
  readonly port: number;
  /** Default: every address, since a kubelet probes the pod's. */
  readonly host?: string | undefined;
}

/** What `rbac` takes. */
export interface RbacOptions {
  /** Of the ServiceAccount, the roles and the bindings. */
  readonly name: string;
  /** Where the operator runs. */
  readonly namespace: string;
  /** Further rules, for wherever the operator watches. */
  readonly rules?: readonly PolicyRule[] | undefined;
  /** Further rules for the whole cluster, whatever `namespaces` says. */
  readonly clusterRules?: readonly PolicyRule[] | undefined;
}

/** A rule of a Role. */
export interface PolicyRule {
  readonly apiGroups?: readonly string[] | undefined;
  readonly resources?: readonly string[] | undefined;
  readonly resourceNames?: readonly string[] | undefined;
  readonly nonResourceURLs?: readonly string[] | undefined;
  readonly verbs: readonly string[];
}

/** The Lease that replicas compete for. Times are in milliseconds, and each must be longer than the next. */
export interface LeaderElectionOptions {
  /** Default: the field manager, and a digest of the controlled kinds, their selectors and `namespaces`. */
  readonly name?: string | undefined;
  /** Default: that of the operator's options, of the kubeconfig's context, or of the pod. */
  readonly namespace?: string | undefined;
  /** A standby takes a Lease that it has not seen change for this long. Default: 15,000. */
  readonly leaseDuration?: number | undefined;
  /** The leader stops after this long without a renewal. Default: 10,000. */
  readonly renewDeadline?: number | undefined;
  /** How often the Lease is renewed, or looked at. Default: 2,000. */
  readonly retryPeriod?: number | undefined;
}

/** Names an object of a known kind. */
export interface ObjectName {
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** Runs controllers on one cache, as one field manager. */
export interface Operator {
  /** Reconciles each object of a kind at the start, and whenever it or one of its children changes. Call it before `start`. */
  control<Owner extends ClusterObject>(
    kind: KindConstructor<Owner, unknown>,
    options: ControllerOptions<Owner>,
  ): Controller<Owner>;
  /** For a program's last line: starts, logs, and stops on SIGINT or SIGTERM. It resolves once the operator has stopped. */
  run(): Promise<void>;
  /** The account, roles and bindings with the least rights for what `control` was told. It needs no cluster. */
  rbac(options: RbacOptions): UnstructuredBuilder[];
  /** Resolves once the caches are filled. It rejects if a kind is not installed, or may not be listed and watched. */
  start(): Promise<void>;
  /** For tests: resolves when nothing is queued or running. It waits for no retry, `requeueAfter` or event under way. */
  idle(): Promise<void>;
  /** Lets running reconciles finish, then gives the Lease up. After `timeout` (default: 20,000 ms), their signals abort. */
  stop(options?: { readonly timeout?: number | undefined }): Promise<void>;
  /** What it is doing, and has done. */
  stats(): OperatorStats;
}

/** An operator's state and counts. */
export interface OperatorStats {
  /** The caches are filled, and the operator has not stopped. */
  readonly synced: boolean;
  /** It reconciles: it runs, and holds the Lease if there is one. */
  readonly leading: boolean;
  /** Objects that wait for their turn. */
  readonly queueDepth: number;
  /** Reconciles that are under way. */
  readonly running: number;
  /** Reconciles that have ended, well or not. */
  readonly reconciles: number;
  /** Errors that went to `onError`. */
  readonly errors: number;
  /** Applies that were sent, less those of the Lease and of Events. */
  readonly sent: number;
  /** Applies that sent no request. */
  readonly skipped: number;
}

/** What `control` takes. */
export interface ControllerOptions<Owner> {
  /** The kinds that `applyChildren` may apply. */
  readonly owns?: readonly KindConstructor<unknown, unknown>[] | undefined;
  /** Kinds that the reconcile reads. When something that it got from `get` or `list` changes, comes or goes, it runs again. */
  readonly reads?: readonly KindConstructor<unknown, unknown>[] | undefined;
  /** Keeps the conditions `Ready`, `Reconciling` and `Stalled`, and `observedGeneration`, by the children and the outcome. */
  readonly conditions?: boolean | undefined;
  /** Only objects that this selects are reconciled, as in `shard=a`. */
  readonly labelSelector?: string | undefined;
  /** Milliseconds, give or take a tenth, after which an object is reconciled although nothing has changed. */
  readonly resync?: number | undefined;
  /** How many objects are reconciled at once. An object is never reconciled twice at the same time. Default: 1. */
  readonly concurrency?: number | undefined;
  /** Milliseconds after which a reconcile counts as failed, and its signal aborts. Default: ten minutes. */
  readonly timeout?: number | undefined;
  /** For what must be undone outside the cluster. Children need none. */
  readonly finalizer?: Finalizer<Owner> | undefined;
  /** Brings the world in line with a frozen object. If it throws, it is retried. It is not called during a deletion. */
  reconcile(object: Owner, context: ReconcileContext<Owner>): Awaitable<ReconcileResult | Nothing>;
}

// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- A reconcile may return a `Promise<void>` on one path only.
type Nothing = undefined | void;

type Awaitable<Value> = Value | Promise<Value>;

/** A finalizer that is added before an object's first reconcile, and removed once `cleanUp` has gone well. */
export interface Finalizer<Owner> {
  /** With a domain, as in `web.example.com/host`. */
  readonly name: string;
  /** It may run more than once, and for an object that was never reconciled. To wait, return `{ requeueAfter }`. */
  cleanUp(object: Owner, context: Omit<ReconcileContext<Owner>, "applyChildren">): unknown;
}

/** What a reconcile may return. */
export interface ReconcileResult {
  /** Milliseconds after which to reconcile again, even if nothing changes. */
  readonly requeueAfter?: number | undefined;
}

/** The controller of one kind. */
export interface Controller<Owner> {
  /**
   * Caches another kind. When one of its objects changes, `affected` says which of the controlled objects to reconcile,
   * by name or by picking from `controlled()`. It is called once with the old state, and once with the new.
   */
  watches<Watched>(
    kind: KindConstructor<Watched, unknown>,
    affected: (object: Watched, controlled: (namespace?: string) => Owner[]) => Iterable<ObjectName | Owner>,
    options?: { readonly labelSelector?: string | undefined },
  ): Controller<Owner>;
  /** Reconciles an object because of something outside the cluster. A replica that does not lead ignores it. */
  enqueue(object: ObjectName | Owner): void;
}

/** One reason why a reconcile runs. */
export interface ReconcileCause {
  readonly type: "start" | "changed" | "retry" | "requeue" | "resync" | "enqueue";
  /** Of what has changed. */
  readonly kind?: string | undefined;
  readonly name?: string | undefined;
  readonly namespace?: string | undefined;
}

/** What `applyChildren` takes. */
export type ApplyChildrenOptions = Omit<ApplyAllOptions, "live" | "prune"> & Pick<PruneOptions, "keep" | "deleteData">;

/** What `record` takes. */
export interface EventInput {
  /** Default: `Normal`. */
  readonly type?: "Normal" | "Warning" | undefined;
  /** One word in CamelCase, for programs. */
  readonly reason: string;
  /** For people. It is cut at 1,024 bytes. */
  readonly message?: string | undefined;
}

/** What a reconcile works with. Reads see the operator's own writes, and those do not wake the reconcile that made them. */
export interface ReconcileContext<Owner = ClusterObject> {
  /**
   * Applies **all** of the object's children, then deletes its earlier children that are not among them. Call it at
   * most once in a reconcile. If a child fails, the others are still applied, nothing is deleted, and it throws.
   */
  applyChildren(configs: Parameters<Applier["applyAll"]>[0], options?: ApplyChildrenOptions): Promise<ApplyAllResult>;
  /** Applies the whole of this manager's status to this very object, and never to a later one of its name. */
  applyStatus(config: Applicable<Owner>): Promise<ApplyResult<Owner>>;
  /** Applies an object that is shared, not owned. Unless its kind is in `reads`, that takes a request. */
  apply<Config extends Applicable<unknown>>(
    config: Config,
    options?: ApplyOptions,
  ): Promise<ApplyResult<Config["~result"]>>;
  /** A frozen object, from the cache if that can tell, else from the server. The default namespace is the object's own. */
  get<Result>(
    kind: KindConstructor<Result, unknown>,
    name: string,
    namespace?: string,
    options?: CallOptions,
  ): Promise<Result | undefined>;
  /** Frozen objects by namespace and name, from the cache if that can tell. With no namespace, those of all watched ones. */
  list<Result>(kind: KindConstructor<Result, unknown>, namespace?: string, options?: ListOptions): Promise<Result[]>;
  /** Records a Kubernetes Event on the object, in the background. A failure is only a warning. */
  record(event: EventInput): void;
  /** Why this reconcile runs: the first 16 reasons since the last began. */
  readonly causes: readonly ReconcileCause[];
  /** The operator's logger, with the controller, the object and an id of this reconcile. */
  readonly log: Logger;
  /** For all else. It reads from the server, the cache sees its writes, and its calls abort with `signal`. */
  readonly applier: Applier;
  /** Aborts when the reconcile ends or times out, the Lease is lost, or `stop` runs out of time. Pass it to whatever acts outside the cluster. */
  readonly signal: AbortSignal;
}
