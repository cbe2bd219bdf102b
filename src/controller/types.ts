import type {
  Applicable,
  Applier,
  ApplierOptions,
  ApplyAllOptions,
  ApplyAllResult,
  ApplyOptions,
  ApplyResult,
  CallOptions,
  ClusterObject,
  KindConstructor,
  ListOptions,
} from "../index.js";

/** What `createOperator` takes: every option of `createApplier`, and these. */
export interface OperatorOptions extends ApplierOptions {
  /** The namespaces to watch. Default: all. (`namespace` is only the default for objects that name none.) */
  readonly namespaces?: readonly string[] | undefined;
  /** Lets several replicas run, of which one reconciles. */
  readonly leaderElection?: LeaderElectionOptions | undefined;
  /** Gets what a reconcile, a clean-up or a `watches` function throws. Default: one line on standard error. */
  readonly onError?: ((error: Error, object: ObjectName & { readonly kind: string }) => void) | undefined;
}

/** The Lease that replicas compete for. Times are in milliseconds, and each must be longer than the next. */
export interface LeaderElectionOptions {
  readonly name: string;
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
  /** Resolves once the caches are filled. It rejects if a kind is not installed, or may not be listed and watched. */
  start(): Promise<void>;
  /** For tests: resolves when nothing is queued or running. It waits for no retry, `requeueAfter` or event under way. */
  idle(): Promise<void>;
  /** Lets running reconciles finish, then gives the Lease up. After `timeout` (default: 20,000 ms), their signals abort. */
  stop(options?: { readonly timeout?: number | undefined }): Promise<void>;
  /** For probes and metrics. */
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
  /** How many objects are reconciled at once. One object never is twice at once. Default: 1. */
  readonly concurrency?: number | undefined;
  /** Milliseconds after which a reconcile stops counting towards `concurrency`, so that it starves no other. Default: 10,000. */
  readonly yieldAfter?: number | undefined;
  /** For what must be undone outside the cluster. Children need none. */
  readonly finalizer?: Finalizer<Owner> | undefined;
  /** Brings the world in line with a frozen object. If it throws, it is retried. It is not called during a deletion. */
  reconcile(object: Owner, context: ReconcileContext<Owner>): Awaitable<ReconcileResult | undefined> | Awaitable<void>;
}

type Awaitable<Value> = Value | Promise<Value>;

/** A finalizer that is added before an object's first reconcile, and removed once `cleanUp` has gone well. */
export interface Finalizer<Owner> {
  /** With a domain, as in `web.example.com/host`. */
  readonly name: string;
  /** It may run more than once, and for an object that was never reconciled. */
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
   * by name or by picking from `controlled()`. It gets both the old state and the new.
   */
  watches<Watched>(
    kind: KindConstructor<Watched, unknown>,
    affected: (object: Watched, controlled: (namespace?: string) => Owner[]) => Iterable<ObjectName | Owner>,
    options?: { readonly labelSelector?: string | undefined },
  ): Controller<Owner>;
}

/** What `applyChildren` takes. */
export type ApplyChildrenOptions = Omit<ApplyAllOptions, "live" | "prune">;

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
  /** Applies an object that is shared, not owned. It can be skipped only if the object is cached: see `watches`. */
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
  /** For all else. It reads from the server, the cache sees its writes, and its calls abort with `signal`. */
  readonly applier: Applier;
  /** Aborts when the Lease is lost, or `stop` runs out of time. Pass it to whatever acts outside the cluster. */
  readonly signal: AbortSignal;
}
