import type { Clock } from "../../base/clock.js";
import type { Json } from "../../base/json.js";
import { messageOf } from "../../base/messages.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { metaText } from "../../cluster/identity.js";
import type { ObjectRef } from "../../cluster/objects.js";
import type { Core } from "../../runtime/core.js";
import type { Observer, Write } from "../../runtime/writer/observer.js";
import { stepOf } from "../cache/cache.js";
import type { Reader } from "../cache/query.js";
import type { ChildState } from "../children/apply-children.js";
import { placeOf } from "../children/marks.js";
import { typed } from "../objects.js";
import type { ReconcileLog } from "../production/log.js";
import type { Wake } from "./causes.js";
import type { Fights } from "./fights.js";
import type { Loops, Origin } from "./loops.js";
import type { Activity } from "./shared-objects.js";

const ENDED = new Error("The reconcile has ended, so its context can no longer be used.");

/** A promise that knows whether anybody has waited for it. `await` calls `then` only on a subclass. */
class CallResult<Value> extends Promise<Value> {
  isAwaited = false;

  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  override then<Fulfilled = Value, Rejected = never>(
    onFulfilled?: ((value: Value) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((error: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    this.isAwaited = true;
    return super.then(onFulfilled, onRejected);
  }

  /** Handles a rejection, and does not count as waiting. */
  onRejected(act: (error: unknown) => void): void {
    void super.then(undefined, act);
  }
}

export interface ReconcileParts {
  readonly core: Core;
  readonly clock: Clock;
  readonly fights: Fights;
  readonly loops: Loops;
  /** Asking may be what finds the Lease lost, which aborts every reconcile. */
  readonly isLeading: () => boolean;
}

/** What the loop gives to one reconcile. */
export interface Given {
  readonly origins: readonly Origin[];
  readonly log: ReconcileLog;
  /** Is called once something of `reads` is read. */
  readonly reader: () => Reader;
}

/**
 * One reconcile of one object. The cache learns of its writes at once, and announces them like any change. A change
 * is reason to run again unless it leads from the very version that one of these writes followed to that write's reply.
 */
export class Reconcile implements Observer {
  readonly #parts: ReconcileParts;
  readonly #aborting = new AbortController();
  readonly #changes = new Map<string, Wake>();
  readonly #ownWrites = new Set<string>();
  readonly #origins: readonly Origin[];
  readonly #atEnd: (() => void)[] = [];
  /** For what is written after the end. */
  #abortingRest: AbortController | undefined;
  readonly signal: AbortSignal = this.#aborting.signal;
  /** Its calls abort with the signal, and its writes are told here. */
  readonly core: Core;
  readonly activity: Activity;
  readonly log: ReconcileLog;
  readonly reader: Given["reader"];
  readonly startedAt: number;
  /** Milliseconds that the next reconcile should wait, because of a fight or a loop. */
  delay = 0;
  /** The operator no longer leads, or has run out of time to stop. */
  isAborted = false;
  timedOut = false;
  /** The user's function has returned. */
  hasEnded = false;
  /** For the conditions, once the children have been applied. */
  children: readonly ChildState[] | undefined;
  /** The owner's status as the user's function last applied it. */
  status: Json | undefined;

  constructor(parts: ReconcileParts, owner: ClusterObject, { origins, log, reader }: Given) {
    this.#parts = parts;
    this.#origins = origins;
    this.core = parts.core.observedBy(this, this.signal);
    this.activity = { owner: placeOf(owner, owner.metadata), seen: new Set(), applied: new Set() };
    this.log = log;
    this.reader = reader;
    this.startedAt = parts.clock.now();
  }

  abort(reason: Error): void {
    this.isAborted = true;
    this.#aborting.abort(reason);
    this.#abortingRest?.abort(reason);
  }

  timeOut(problem: string): Error {
    const error = new Error(problem);
    this.timedOut = true;
    this.#aborting.abort(error);
    return error;
  }

  /** The user's function writes nothing after its end: it could undo what a later one does. */
  end(): void {
    this.hasEnded = true;
    this.#aborting.abort(ENDED);
    for (const act of this.#atEnd.splice(0)) act();
  }

  /** For the operator's own last write, which follows the end of the user's function. */
  coreAfterEnd(): Core {
    const { signal } = (this.#abortingRest = new AbortController());
    const observer: Observer = { willWrite: (ref) => this.willWrite(ref, signal), wrote: (write) => this.wrote(write) };
    return this.#parts.core.observedBy(observer, signal);
  }

  /** Runs a call of the context. */
  run<Result>(method: string, call: () => Promise<Result>): Promise<Result> {
    const result = (async () => {
      this.signal.throwIfAborted();
      return call();
    })();
    return this.watch(method, result);
  }

  /** The failure of a call that is not awaited must neither end the process nor go unnoticed. */
  watch<Result>(method: string, result: Result): Result {
    if (!(result instanceof Promise)) return result;
    const call = new CallResult((resolve, reject) => void result.then(resolve, reject));
    const warn = (problem: string): void =>
      this.core.parts.warn(`context.${method} ${problem} Await each call before the reconcile returns.`);
    call.onRejected((error) => {
      if (error === ENDED) return warn("was stopped, because its reconcile had ended.");
      const unlessAwaited = (): void => {
        if (!call.isAwaited) warn(`failed, and nothing waited for it: ${this.log.mask(messageOf(error))}`);
      };
      if (this.hasEnded) unlessAwaited();
      else this.#atEnd.push(unlessAwaited);
    });
    return call as Result;
  }

  /** Something that concerns the object has changed. The watch may tell of our own write before its reply does. */
  noteChange(step: string, wake: Wake): void {
    this.#changes.set(step, wake);
  }

  /** The reasons to run again. */
  get news(): Wake[] {
    return [...this.#changes].flatMap(([step, wake]) => (this.#ownWrites.has(step) ? [] : [wake]));
  }

  willWrite(ref: ObjectRef, signal = this.signal): void {
    if (!this.#parts.isLeading()) this.abort(new Error("This replica no longer leads."));
    signal.throwIfAborted();
    this.#atEnd.push(this.#parts.loops.willWrite(ref));
  }

  wrote(write: Write): void {
    const { verb, manager, uid, followed, before, after } = write;
    this.delay = Math.max(this.delay, this.#parts.loops.wrote(write, this.#origins));
    this.log.wrote(write);
    if (followed !== undefined) this.#ownWrites.add(stepOf(uid, followed, metaText(after, "resourceVersion")));
    if (verb !== "apply" || !before || !after || metaText(before, "uid") !== uid) return;
    this.delay = Math.max(this.delay, this.#parts.fights.judge(manager, typed(before), typed(after)));
  }
}
