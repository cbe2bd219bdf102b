import { isRecord } from "../../base/arguments.js";
import type { Clock } from "../../base/clock.js";
import { deepFreeze, type JsonObject } from "../../base/json.js";
import { readLabelSelector, type LabelMatcher } from "../../base/label-selector.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { metaText } from "../../cluster/identity.js";
import { isStale } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import { addFinalizer, removeFinalizer } from "../../runtime/operations/finalizers.js";
import { migrateVersions } from "../../runtime/operations/migrate.js";
import type { KindReads, Reads } from "../cache/reads.js";
import { requeueAfterOf } from "../checks.js";
import type { Controlled } from "../children/children.js";
import { finalizeChildren } from "../children/finalize-children.js";
import { hasFinalizer, typed, untyped, type AnyKind } from "../objects.js";
import type { ReconcileLog } from "../production/log.js";
import type { ReconcileOutcome } from "../production/metrics.js";
import type { ControllerOptions, ReconcileContext } from "../types.js";
import { Conditions, type Failure } from "./conditions.js";
import { createContext, type ContextParts } from "./context.js";
import type { Reconcile } from "./reconcile.js";
import { Postponed } from "./shared-objects.js";
import { TerminalError } from "./terminal-error.js";

/** A reconcile that lost a race is run again at once and without a word, but only so often in a row. */
const QUIET_RACES = 3;
const DEFAULT_TIMEOUT = 600_000;

export interface ReconcilerParts extends ContextParts {
  readonly clock: Clock;
  readonly reads: Reads;
}

/** How a reconcile went, and when the next is due: at once, after a growing delay, or after so many milliseconds. */
export interface Ending {
  readonly outcome: ReconcileOutcome;
  readonly next?: "now" | "retry" | number | undefined;
  readonly failure?: Failure | undefined;
}

type Report = (error: unknown, owner: ClusterObject, during: ReconcileLog) => void;

/** Runs the user's functions for one object, with the finalizer before them and the conditions after. */
export class Reconciler {
  readonly timeout: number;
  readonly #parts: ReconcilerParts;
  readonly #controlled: Controlled;
  readonly #options: ControllerOptions<ClusterObject>;
  readonly #report: Report;
  readonly #matches: LabelMatcher;
  readonly #conditions: Conditions | undefined;
  readonly #reads: readonly KindReads[];

  constructor(
    parts: ReconcilerParts,
    controlled: Controlled,
    options: ControllerOptions<ClusterObject>,
    report: Report,
  ) {
    this.timeout = options.timeout ?? DEFAULT_TIMEOUT;
    this.#parts = parts;
    this.#controlled = controlled;
    this.#options = options;
    this.#report = report;
    this.#matches = readLabelSelector(options.labelSelector ?? "");
    this.#conditions = options.conditions ? new Conditions(controlled.kind, controlled.owns.length > 0) : undefined;
    this.#reads = (options.reads ?? []).map((kind) => parts.reads.add(kind as AnyKind));
  }

  /** The cache may hold more of the kind than `labelSelector` selects. */
  selects({ metadata }: ClusterObject): boolean {
    return this.#matches(metadata.labels ?? {});
  }

  /** It never rejects. */
  async run(owner: ClusterObject, run: Reconcile, failures: number): Promise<Ending> {
    const tellShared = this.#parts.shared.begin(run.activity);
    const ending = await this.#attempt(owner, run, failures);
    tellShared(ending.outcome === "success" || ending.outcome === "requeue_after");
    if (!this.#conditions || ending.outcome === "requeue" || run.isAborted) return ending;
    const live = this.#controlled.cache.get(owner, owner.metadata);
    if (live?.metadata.uid !== owner.metadata.uid || live.metadata.deletionTimestamp) return ending;
    try {
      await this.#conditions.apply(run, owner, live, ending.failure);
      return ending;
    } catch (error) {
      // What failed the reconcile has most likely failed this too.
      return ending.next === "retry" ? ending : await this.#afterFailure(owner, run, error, failures);
    } finally {
      run.end();
    }
  }

  async #attempt(owner: ClusterObject, run: Reconcile, failures: number): Promise<Ending> {
    const cancelTimeout = this.#parts.clock.after(this.timeout, () => {
      const problem = `The reconcile has run for ${this.timeout} ms, which is its timeout, so its signal is aborted.`;
      this.#report(run.timeOut(problem), owner, run.log);
    });
    const work = owner.metadata.deletionTimestamp ? this.#finalize(owner, run) : this.#reconcile(owner, run);
    const [settled] = await Promise.allSettled([work]);
    cancelTimeout();
    run.end();
    if (run.timedOut) return { outcome: "error", next: "retry", failure: { error: run.signal.reason } };
    if (settled.status === "rejected" || run.isAborted) {
      return this.#afterFailure(owner, run, "reason" in settled ? settled.reason : undefined, failures);
    }
    return { outcome: settled.value === undefined ? "success" : "requeue_after", next: settled.value };
  }

  async #afterFailure(owner: ClusterObject, run: Reconcile, error: unknown, failures: number): Promise<Ending> {
    // Several children can lose the same race.
    const errors: unknown[] = error instanceof AggregateError && error.errors.length > 0 ? error.errors : [error];
    if (run.isAborted || (await this.#hasGone(owner, errors))) return { outcome: "requeue" };
    if (errors.every(isStale) && failures < QUIET_RACES) return { outcome: "requeue", next: "now" };
    if (error instanceof Postponed) return { outcome: "requeue", next: "retry" };
    this.#report(error, owner, run.log);
    return { outcome: "error", next: error instanceof TerminalError ? undefined : "retry", failure: { error } };
  }

  async #reconcile(seen: ClusterObject, run: Reconcile): Promise<number | undefined> {
    const { finalizer } = this.#options;
    let owner = typed(await migrateVersions(run.core.parts, untyped(seen), run.core.settings({})));
    if (finalizer && !hasFinalizer(owner, finalizer.name)) {
      owner = typed(await addFinalizer(run.core.parts, untyped(owner), finalizer.name, run.core.settings({})));
    }
    return requeueAfterOf(await this.#options.reconcile(owner, this.#context(owner, run)), "reconcile()");
  }

  async #finalize(seen: ClusterObject, run: Reconcile): Promise<number | undefined> {
    const { finalizer } = this.#options;
    let owner: JsonObject | undefined = untyped(seen);
    if (finalizer && hasFinalizer(seen, finalizer.name)) {
      const result: unknown = await finalizer.cleanUp(seen, this.#context(seen, run));
      // A short function often returns whatever its last call did, such as a count.
      const again = isRecord(result) ? requeueAfterOf(result, "cleanUp()") : undefined;
      if (again !== undefined) return again;
      owner = await removeFinalizer(run.core.parts, owner, finalizer.name, run.core.settings({}));
    }
    if (!owner || metaText(owner, "uid") !== seen.metadata.uid) return undefined;
    return finalizeChildren(run.core, this.#controlled, typed(owner), (error) => this.#report(error, seen, run.log));
  }

  #context(owner: ClusterObject, run: Reconcile): ReconcileContext {
    return createContext(run, this.#controlled, this.#reads, deepFreeze(owner), this.#parts);
  }

  /** Whether a failure only shows that the object was deleted meanwhile, which is no error. */
  async #hasGone(owner: ClusterObject, errors: readonly unknown[]): Promise<boolean> {
    if (!errors.every((error) => error instanceof ApiError && [404, 409, 422].includes(error.status))) return false;
    try {
      const stored = await this.#controlled.cache.refresh(this.#controlled.kind, owner.metadata, undefined);
      if (stored?.metadata.uid !== owner.metadata.uid) return true;
      return stored.metadata.deletionTimestamp !== undefined && !owner.metadata.deletionTimestamp;
    } catch {
      return false;
    }
  }
}
