import type { Clock } from "../../base/clock.js";
import type { Inspector } from "../../base/environment.js";
import type { Random } from "../../base/random.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { describeObject } from "../../cluster/identity.js";
import type { Change } from "../cache/cache.js";
import { Reader } from "../cache/query.js";
import type { Reads } from "../cache/reads.js";
import type { Controlled } from "../children/children.js";
import { describe, isSameType, keyOf, nameIn, type AnyKind } from "../objects.js";
import { ReconcileLog, type Log } from "../production/log.js";
import { ControllerMetrics, type Metrics } from "../production/metrics.js";
import type { Declaration } from "../production/rbac.js";
import type { ControllerOptions, ReconcileCause } from "../types.js";
import { causeOf, Causes, type Wake } from "./causes.js";
import { FROM_OUTSIDE } from "./loops.js";
import { Queue, type Next } from "./queue.js";
import { Reconcile, type ReconcileParts } from "./reconcile.js";
import { Reconciler, type Ending, type ReconcilerParts } from "./reconciler.js";

/** A reconcile that goes on for this long after its timeout will not end, and holds its object and its slot. */
const STUCK_AFTER = 60_000;
/** Resyncs spread over this share of their period. */
const RESYNC_JITTER = 0.2;

export interface LoopParts extends ReconcileParts, ReconcilerParts, Pick<Controlled, "cache" | "ownerKinds"> {
  readonly clock: Clock;
  readonly random: Random;
  readonly inspector: Inspector | undefined;
  readonly reads: Reads;
  readonly log: Log;
  readonly metrics: Metrics | undefined;
}

/** Takes the objects of one kind from a queue, has each reconciled, and says when it comes next. */
export class ControlLoop implements Declaration {
  /** In logs and metrics. */
  readonly name: string;
  readonly kind: AnyKind;
  readonly selector: string;
  readonly owns: readonly AnyKind[];
  readonly reads: readonly AnyKind[];
  readonly watches: AnyKind[] = [];
  readonly hasFinalizer: boolean;
  readonly queue: Queue;
  readonly bereft: Controlled["bereft"] = new Set();
  reconciles = 0;
  errors = 0;
  readonly #parts: LoopParts;
  readonly #resync: number | undefined;
  readonly #reconciler: Reconciler;
  readonly #causes: Causes;
  readonly #metrics: ControllerMetrics | undefined;
  readonly #running = new Map<string, Reconcile>();
  /** Of the owners whose last reconcile read something of `reads`. */
  readonly #readers = new Map<string, Reader>();

  constructor(parts: LoopParts, name: string, kind: AnyKind, options: ControllerOptions<ClusterObject>) {
    const { cache, clock, inspector, ownerKinds, metrics } = parts;
    const { concurrency = 1, owns = [], reads = [], labelSelector = "" } = options;
    this.#parts = parts;
    this.name = name;
    this.kind = kind;
    this.selector = labelSelector;
    this.owns = owns as readonly AnyKind[];
    this.reads = reads as readonly AnyKind[];
    this.hasFinalizer = options.finalizer !== undefined;
    this.#resync = options.resync;
    const judgesChildren = options.conditions ?? false;
    const controlled = { cache, kind, owns: this.owns, ownerKinds, judgesChildren, bereft: this.bereft };
    this.#reconciler = new Reconciler(parts, controlled, options, (...failure) => this.report(...failure));
    this.#causes = new Causes(clock);
    this.queue = new Queue({
      clock,
      concurrency,
      work: (key, failures) =>
        inspector?.work(describeObject({ ...nameIn(key), kind: kind.kind }), () => this.#work(key, failures)) ??
        this.#work(key, failures),
      onDue: (key, type) => this.#note(key, { cause: { type } }),
    });
    const running = (): number[] => [...this.#running.values()].map(({ startedAt }) => clock.now() - startedAt);
    this.#metrics =
      metrics && new ControllerMetrics(name, () => ({ concurrency, depth: this.queue.depth, running: running() }));
    if (this.#metrics) metrics?.controllers.push(this.#metrics);
  }

  get isStuck(): boolean {
    const limit = this.#parts.clock.now() - this.#reconciler.timeout - STUCK_AFTER;
    return [...this.#running.values()].some(({ startedAt, hasEnded }) => startedAt < limit && !hasEnded);
  }

  /** Reconciles every object, and from then on those that change. */
  lead(): void {
    const keys = this.#keys();
    this.#causes.start(keys);
    if (this.#metrics) this.#metrics.adds += keys.length;
    this.queue.open(keys);
  }

  abort(reason: Error): void {
    this.queue.close();
    this.#causes.clear();
    for (const run of this.#running.values()) run.abort(reason);
    for (const key of this.#readers.keys()) if (!this.#running.has(key)) this.#forgetUnread(key);
  }

  changed(key: string, change: Change): void {
    const wake = { cause: causeOf(change), origin: this.#parts.loops.originOf(change) };
    const run = this.#running.get(key);
    if (run) run.noteChange(change.step, wake);
    else this.#add(key, wake);
  }

  /** For a reason that is no change of an object. */
  wake(key: string, cause: ReconcileCause): void {
    this.#add(key, { cause, origin: cause.type === "requeue" ? undefined : FROM_OUTSIDE });
  }

  /** An optional kind has come or gone. */
  kindChanged(kind: AnyKind, cause: ReconcileCause): void {
    if (this.uses(kind)) for (const key of this.#keys()) this.wake(key, cause);
  }

  uses(kind: AnyKind): boolean {
    return [this.kind, ...this.owns, ...this.reads, ...this.watches].some((other) => isSameType(other, kind));
  }

  report(error: unknown, object: ClusterObject, during?: ReconcileLog): void {
    this.errors++;
    this.#parts.inspector?.failed(describe(object), error);
    this.#parts.log.failure(error, object, during);
  }

  #keys(): string[] {
    const { cache } = this.#parts;
    const objects = cache.storeOf(this.kind, this.selector)?.objects;
    const owners = this.selector ? objects?.select(undefined, this.selector) : objects?.all();
    return owners?.map(({ metadata }) => keyOf(metadata)) ?? [];
  }

  #add(key: string, wake: Wake): void {
    if (!this.#parts.isLeading()) return;
    this.#note(key, wake);
    this.queue.add(key);
  }

  #note(key: string, wake: Wake): void {
    if (this.#causes.add(key, wake) && this.#metrics) this.#metrics.adds++;
  }

  async #work(key: string, failures: number): Promise<Next> {
    const { cache, clock, log, isLeading } = this.#parts;
    const { causes, origins, since } = this.#causes.take(key);
    const owner = isLeading() ? cache.get(this.kind, nameIn(key)) : undefined;
    if (!owner || !this.#reconciler.selects(owner)) return this.#forgetUnread(key);
    const reader = (): Reader => this.#readerOf(key);
    const run = new Reconcile(this.#parts, owner, {
      origins,
      reader,
      log: new ReconcileLog(log, this.name, owner, causes),
    });
    this.#running.set(key, run);
    const ending = await this.#reconciler.run(owner, run, failures);
    this.#running.delete(key);
    this.#forgetUnread(key);
    if (!isLeading()) this.#forgetUnread(key);
    this.#count(ending, run, run.startedAt - since, clock.now() - run.startedAt);
    if (run.delay > 0) this.queue.hold(key, run.delay);
    for (const wake of run.news) this.#add(key, wake);
    if (ending.next === "now") this.#add(key, { cause: { type: "retry" } });
    return this.#after(ending);
  }

  #after({ next }: Ending): Next {
    if (next === "retry" || next === "now") return "retry";
    if (this.#resync === undefined) return next;
    const resync = this.#resync * (1 + RESYNC_JITTER * (this.#parts.random.fraction() - 0.5));
    return next !== undefined && next <= resync ? next : { resync };
  }

  #count({ outcome, next }: Ending, run: Reconcile, waited: number, duration: number): void {
    this.reconciles++;
    run.log.ended(outcome, duration);
    const metrics = this.#metrics;
    if (!metrics) return;
    metrics.reconciled(outcome, waited, duration);
    if (next !== undefined) metrics.retries++;
    if (run.timedOut) metrics.timeouts++;
    if (outcome === "error" && next === undefined) metrics.terminalErrors++;
  }

  #readerOf(key: string): Reader {
    const reader = this.#readers.get(key) ?? new Reader((change) => this.changed(key, change));
    this.#readers.set(key, reader);
    return reader;
  }

  #forgetUnread(key: string): undefined {
    if (this.#readers.get(key)?.forgetUnread() === false) this.#readers.delete(key);
    return undefined;
  }
}
