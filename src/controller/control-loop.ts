import { deepFreeze } from "../base/json.js";
import { groupKindOf } from "../cluster/identity.js";
import { isStale } from "../cluster/refusals.js";
import { ApiError, type ClusterObject } from "../index.js";
import type { Interest } from "./cache.js";
import { affectedObjects, requeueAfterOf } from "./checks.js";
import type { Clock } from "./clock.js";
import { createContext } from "./context.js";
import type { Events } from "./events.js";
import type { Family, FamilyParts } from "./family.js";
import { markedOwner, OPERATOR_LABEL } from "./marks.js";
import { describe, hasFinalizer, keyOf, nameIn, type AnyKind } from "./objects.js";
import { Queue, type Next } from "./queue.js";
import { releaseOwner } from "./remote-children.js";
import { Run, type RunParts } from "./run.js";
import { TerminalError } from "./terminal-error.js";
import type { ControllerOptions, ObjectName } from "./types.js";

/** A reconcile that lost a race is run again at once and without a word, but only so often in a row. */
const QUIET_RACES = 3;

export interface LoopParts extends RunParts, Omit<FamilyParts, "kind" | "owns" | "vouchedFor"> {
  readonly clock: Clock;
  readonly events: Events;
  readonly hasElection: boolean;
}

/** A call of `watches`. */
export interface Watched {
  readonly kind: AnyKind;
  readonly selector: string;
  readonly affected: (object: ClusterObject, controlled: (namespace?: string) => ClusterObject[]) => unknown;
}

/** Reconciles the objects of one kind. */
export class ControlLoop {
  readonly queue: Queue;
  reconciles = 0;
  readonly #parts: LoopParts;
  readonly #kind: AnyKind;
  readonly #options: ControllerOptions<ClusterObject>;
  readonly #owns: readonly AnyKind[];
  readonly #vouchedFor: Set<string> | undefined;
  readonly #runs = new Map<string, Run>();

  constructor(parts: LoopParts, kind: AnyKind, options: ControllerOptions<ClusterObject>) {
    const { concurrency = 1, yieldAfter = 10_000, owns = [] } = options;
    this.#parts = parts;
    this.#kind = kind;
    this.#options = options;
    this.#owns = owns as readonly AnyKind[];
    this.#vouchedFor = parts.hasElection ? new Set() : undefined;
    this.queue = new Queue({
      clock: parts.clock,
      concurrency,
      yieldAfter,
      work: (key, failures) => this.#work(key, failures),
      onSlow(key) {
        const object = describe(kind.kind, nameIn(key));
        parts.hooks.warn(`The reconcile of ${object} has run for ${yieldAfter} ms. Others no longer wait for it.`);
      },
    });
  }

  /** Has the cache hold the controlled objects and their children. */
  watchFamily(): void {
    const { cache, id } = this.#parts;
    const groupKind = groupKindOf(this.#kind);
    const onOwner: Interest["onChange"] = (before, after, stamp) => {
      const owner = after ?? before;
      if (!owner) return;
      // A fight slows down repairs, not what the user asks for.
      if (before?.metadata.generation !== after?.metadata.generation) this.queue.release(keyOf(owner.metadata));
      this.#wake(owner.metadata, stamp);
    };
    // By name, not uid: an owner that was made again waits for its forerunner's children to go.
    const onChild: Interest["onChange"] = (before, after, stamp) => {
      if (before && before.metadata.uid !== after?.metadata.uid) this.#vouchedFor?.delete(before.metadata.uid);
      for (const child of [before, after]) {
        const owner = child && markedOwner(child);
        if (owner?.groupKind === groupKind) this.#wake(owner, stamp);
      }
    };
    cache.add({ kind: this.#kind, selector: "", onChange: onOwner });
    for (const kind of this.#owns) cache.add({ kind, selector: `${OPERATOR_LABEL}=${id}`, onChange: onChild });
  }

  watch({ kind, selector, affected }: Watched): void {
    const { cache, hooks, isLeading } = this.#parts;
    const controlled = (namespace?: string): ClusterObject[] =>
      (cache.list(this.#kind, this.#kind.namespaced ? namespace : undefined) ?? []).map(deepFreeze);
    const wakeFor = (object: ClusterObject, stamp: string): void => {
      try {
        for (const { name, namespace } of affectedObjects(affected(object, controlled), "affected()")) {
          const place = this.#kind.namespaced ? (namespace ?? object.metadata.namespace) : undefined;
          this.#wake({ name, namespace: place }, stamp);
        }
      } catch (error) {
        hooks.fail(error, kind.kind, object.metadata);
      }
    };
    const onChange: Interest["onChange"] = (before, after, stamp) => {
      if (isLeading()) for (const object of [before, after]) if (object) wakeFor(object, stamp);
    };
    cache.add({ kind, selector, onChange });
  }

  /** Reconciles every object, and from then on those that change. */
  lead(): void {
    this.#vouchedFor?.clear();
    this.queue.open(this.#parts.cache.storeOf(this.#kind)?.names().map(keyOf) ?? []);
  }

  abort(reason: Error): void {
    this.queue.close();
    for (const run of this.#runs.values()) run.abort(reason);
  }

  #wake(name: ObjectName, stamp: string): void {
    const key = keyOf(name);
    const run = this.#runs.get(key);
    if (run) run.noteChange(stamp);
    else this.queue.add(key);
  }

  async #work(key: string, failures: number): Promise<Next> {
    const { cache, hooks, isLeading } = this.#parts;
    const owner = isLeading() ? cache.get(this.#kind, nameIn(key)) : undefined;
    if (!owner) return undefined;
    const run = new Run(this.#parts);
    this.#runs.set(key, run);
    try {
      return await (owner.metadata.deletionTimestamp ? this.#finalize(owner, run) : this.#reconcile(owner, run));
    } catch (error) {
      if (run.signal.aborted || (await this.#hasGone(owner, run, error))) return undefined;
      if (isStale(error) && failures < QUIET_RACES) this.queue.add(key);
      else hooks.fail(error, this.#kind.kind, owner.metadata);
      return error instanceof TerminalError ? undefined : "retry";
    } finally {
      this.reconciles++;
      this.#runs.delete(key);
      if (run.delay > 0) this.queue.hold(key, run.delay);
      if (run.isOutdated) this.queue.add(key);
    }
  }

  async #reconcile(seen: ClusterObject, run: Run): Promise<Next> {
    const { finalizer } = this.#options;
    const lacksFinalizer = finalizer && !hasFinalizer(seen, finalizer.name);
    const owner = lacksFinalizer ? await run.applier.addFinalizer(seen, finalizer.name) : seen;
    const context = createContext(this.#family(owner, run), this.#parts.events);
    return requeueAfterOf(await this.#options.reconcile(owner, context));
  }

  async #finalize(seen: ClusterObject, run: Run): Promise<undefined> {
    const { finalizer } = this.#options;
    let owner: ClusterObject | undefined = seen;
    if (finalizer && hasFinalizer(seen, finalizer.name)) {
      await finalizer.cleanUp(seen, createContext(this.#family(seen, run), this.#parts.events));
      owner = await run.applier.removeFinalizer(seen, finalizer.name);
    }
    if (owner?.metadata.uid === seen.metadata.uid) await releaseOwner(this.#family(owner, run));
    return undefined;
  }

  #family(owner: ClusterObject, run: Run): Family {
    const own = { kind: this.#kind, owns: this.#owns, vouchedFor: this.#vouchedFor };
    return { ...this.#parts, ...own, owner: deepFreeze(owner), run };
  }

  /** Whether a failure only shows that the object was deleted meanwhile, which is nobody's fault. */
  async #hasGone(owner: ClusterObject, run: Run, error: unknown): Promise<boolean> {
    if (!(error instanceof ApiError) || ![404, 409, 422].includes(error.status)) return false;
    try {
      const stored = await this.#parts.cache.refresh(this.#kind, owner.metadata, run.signal);
      if (stored?.metadata.uid !== owner.metadata.uid) return true;
      return stored.metadata.deletionTimestamp !== undefined && !owner.metadata.deletionTimestamp;
    } catch {
      return false;
    }
  }
}
