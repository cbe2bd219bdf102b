import { withDeadline } from "../../base/clock.js";
import { inParallel } from "../../base/in-parallel.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { describeObject, groupKindOf, metaText } from "../../cluster/identity.js";
import { nameSelector, type ObjectRef } from "../../cluster/objects.js";
import { hasStatus } from "../../cluster/refusals.js";
import { watchObjects, type WatchApi } from "../../cluster/watch.js";
import { ApiError } from "../../http/api-error.js";
import { collectionPath } from "../../http/resource-path.js";
import type { Readiness, ReadinessRule } from "../intent/readiness-rule.js";
import { NotReadyError } from "../readiness/not-ready-error.js";
import { readinessOf } from "../readiness/readiness.js";
import { finishedJob, hasTtl } from "../readiness/workloads.js";
import { lastState } from "./wait-job.js";
import { podProblem } from "./wait-pods.js";

/** One object, and what it is to become. */
export interface WaitTarget {
  readonly ref: ObjectRef;
  readonly until: "ready" | "deleted" | ((object: JsonObject) => unknown);
  /** For "deleted": an object with another uid is a successor, so the one that is meant is gone. */
  readonly uid?: string | undefined;
  /** For "ready": an object with no conditions is waiting for its controller. See `declaresConditions`. */
  readonly expectsStatus?: boolean | undefined;
  /** For "ready": the user's own rule. */
  readonly readiness?: ReadinessRule | undefined;
  /** For "ready": the version that we last wrote, and the object then if it is known. A Job may have ended since. */
  readonly written?: { readonly resourceVersion: string | undefined; readonly object?: JsonObject | undefined };
}

export interface WaitForAllOptions<Target> {
  /** In milliseconds, for all of them together. */
  readonly timeout?: number | undefined;
  /** When that time began. Default: now. */
  readonly since?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  /** What all of them match. Without it, each watch brings the other objects of its kind and namespace too. */
  readonly labelSelector?: string | undefined;
  /** Called as each gets there. A deleted one has no object. */
  readonly onDone?: ((target: Target, object: JsonObject | undefined) => void) | undefined;
}

export type WaitFailure = NotReadyError | ApiError | InvalidConfigError;

export const DEFAULT_TIMEOUT = 300_000;
/** For all the look-ups together: they only add to a message, and the caller's time is up. */
const POD_LOOKUP_TIMEOUT = 2000;
const POD_LOOKUPS_AT_ONCE = 8;

/** Resolves with the object, or with undefined once it is deleted. */
export async function waitForOne(
  api: WatchApi,
  target: WaitTarget,
  { timeout, signal }: Omit<WaitForAllOptions<WaitTarget>, "onDone">,
): Promise<JsonObject | undefined> {
  let result: JsonObject | undefined;
  const failures = await waitForAll(api, [target], { timeout, signal, onDone: (_, object) => void (result = object) });
  const failure = failures.get(target);
  if (failure) throw failure;
  return result;
}

/**
 * Waits with one watch for each kind and namespace, until every object has got there or failed, or the time is up.
 * Resolves with those that did not get there. Rejects only for the signal, or with what a callback throws.
 */
export async function waitForAll<Target extends WaitTarget>(
  api: WatchApi,
  targets: readonly Target[],
  { timeout = DEFAULT_TIMEOUT, since, signal, labelSelector, onDone }: WaitForAllOptions<Target>,
): Promise<Map<Target, WaitFailure>> {
  signal?.throwIfAborted();
  const failures = new Map<Target, WaitFailure>();
  const groups = new Map<string, CollectionWait<Target>>();
  for (const target of targets) {
    const path = collectionPath(target.ref);
    const group = groups.get(path) ?? new CollectionWait<Target>(target.ref, failures, onDone);
    groups.set(path, group);
    group.add(target);
  }

  const left = since === undefined ? timeout : Math.max(since + timeout - api.clock.now(), 1);
  await withDeadline(api.clock, left, signal, (ending) =>
    Promise.all([...groups.values()].map((group) => group.watch(api, labelSelector, ending))),
  );
  signal?.throwIfAborted();
  for (const group of groups.values()) group.timeOut(timeout);
  if (failures.size > 0) {
    await withDeadline(api.clock, POD_LOOKUP_TIMEOUT, signal, (ending) => addPodProblems(api, failures, ending));
  }
  return failures;
}

async function addPodProblems<Target extends WaitTarget>(
  api: WatchApi,
  failures: Map<Target, WaitFailure>,
  signal: AbortSignal,
): Promise<void> {
  await inParallel([...failures], POD_LOOKUPS_AT_ONCE, async ([target, error]) => {
    if (!(error instanceof NotReadyError) || !error.object) return;
    const problem = await podProblem(api, target.ref, error.object, signal);
    if (problem) failures.set(target, new NotReadyError(`${error.message} ${problem}`, error.reason, error.object));
  });
}

/** The targets that one watch serves. */
class CollectionWait<Target extends WaitTarget> {
  readonly #collection: ObjectRef;
  readonly #failures: Map<Target, WaitFailure>;
  readonly #onDone: WaitForAllOptions<Target>["onDone"];
  /** Both are by name. */
  readonly #waiting = new Map<string, Target[]>();
  readonly #lastSeen = new Map<string, JsonObject>();
  /** Jobs that we wrote, and that the last event showed to be gone. */
  readonly #absentJobs: Target[] = [];
  #synced = false;

  constructor(collection: ObjectRef, failures: Map<Target, WaitFailure>, onDone: WaitForAllOptions<Target>["onDone"]) {
    this.#collection = collection;
    this.#failures = failures;
    this.#onDone = onDone;
  }

  add(target: Target): void {
    const { name } = target.ref;
    this.#waiting.set(name, [...(this.#waiting.get(name) ?? []), target]);
  }

  /** Ends when none is left waiting, or when the signal aborts. */
  async watch(api: WatchApi, labelSelector: string | undefined, signal: AbortSignal): Promise<void> {
    const onlyName = this.#waiting.size === 1 ? this.#collection.name : undefined;
    const fieldSelector = onlyName && nameSelector(onlyName);
    const events = watchObjects(api, this.#collection, {
      ...(fieldSelector ? { fieldSelector } : { labelSelector }),
      signal,
    });
    try {
      while (this.#waiting.size > 0) {
        const { value: event } = await events.next().catch((error: unknown) => ({ value: this.#end(error, signal) }));
        if (!event) return;
        if (event.type === "synced") this.#markSynced();
        else this.#observe(metaText(event.object, "name") ?? "", event.type === "deleted" ? undefined : event.object);
        for (const target of this.#absentJobs.splice(0)) await this.#searchHistory(api, target, signal);
      }
    } finally {
      await events.return();
    }
  }

  /** Settles a Job that its TTL has removed. One that went otherwise is waited for, as any absent object is. */
  async #searchHistory(api: WatchApi, target: Target, signal: AbortSignal): Promise<void> {
    const { ref, written } = target;
    if (!written?.resourceVersion) return;
    try {
      const last = await lastState(api, ref, written.resourceVersion, signal);
      if (last) {
        if (!hasTtl(last) || !finishedJob(last.status) || !this.#settle(target, last)) return;
      } else {
        if (!hasTtl(written.object)) return;
        api.warn(
          `${describeObject(ref)} is gone, and counts as done. The server no longer tells whether it succeeded: raise its ttlSecondsAfterFinished.`,
        );
        this.#onDone?.(target, written.object);
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      if (!hasTtl(written.object)) return;
      this.#failures.set(target, error);
    }
    this.#keep(ref.name, (each) => each !== target);
  }

  timeOut(timeout: number): void {
    for (const target of [...this.#waiting.values()].flat()) {
      const object = this.#lastSeen.get(target.ref.name);
      const absence = this.#synced ? "It does not exist." : "The server has not listed it in that time.";
      const why = object ? whatIsMissing(target, object) : absence;
      const message = `${describeObject(target.ref)} ${notYet(target)} after ${describeTime(timeout)}. ${why}`;
      this.#failures.set(target, new NotReadyError(message, "TimedOut", object));
    }
  }

  /** What the first list did not bring does not exist. */
  #markSynced(): void {
    this.#synced = true;
    for (const name of [...this.#waiting.keys()]) {
      if (!this.#lastSeen.has(name)) this.#observe(name, undefined);
    }
  }

  #observe(name: string, object: JsonObject | undefined): void {
    const left = this.#keep(name, (target) => !this.#settle(target, object));
    if (object && left.length > 0) this.#lastSeen.set(name, object);
    else this.#lastSeen.delete(name);
    if (!object && groupKindOf(this.#collection) === "Job.batch") {
      this.#absentJobs.push(...left.filter(({ until }) => until === "ready"));
    }
  }

  /** Gives the targets of that name that are still waiting. */
  #keep(name: string, stays: (target: Target) => boolean): Target[] {
    const left = this.#waiting.get(name)?.filter(stays) ?? [];
    if (left.length > 0) this.#waiting.set(name, left);
    else this.#waiting.delete(name);
    return left;
  }

  /** Whether the wait for a target is over, for better or worse. */
  #settle(target: Target, object: JsonObject | undefined): boolean {
    const { until, uid, ref } = target;
    if (until === "deleted") {
      const gone = !object || (uid !== undefined && metaText(object, "uid") !== uid);
      if (gone) this.#onDone?.(target, undefined);
      return gone;
    }
    if (!object) return false;
    const state = until === "ready" ? verdictOn(target, object) : undefined;
    if (state instanceof InvalidConfigError) {
      this.#failures.set(target, state);
      return true;
    }
    if (state?.status === "failed") {
      const message = `${describeObject(ref)} has failed. ${state.message}`;
      this.#failures.set(target, new NotReadyError(message, "Failed", object));
      return true;
    }
    const arrived = until === "ready" ? state?.status === "ready" : Boolean(until(object));
    if (arrived) this.#onDone?.(target, object);
    return arrived;
  }

  /** The watch has rejected. */
  #end(error: unknown, signal: AbortSignal): undefined {
    if (signal.aborted) return;
    if (!(error instanceof ApiError)) throw error;
    for (const target of [...this.#waiting.values()].flat()) {
      // An object that is known to have existed has gone with its CRD.
      const goneWithKind = hasStatus(error, 404) && target.until === "deleted" && target.uid !== undefined;
      if (goneWithKind) this.#onDone?.(target, undefined);
      else this.#failures.set(target, error);
    }
    this.#waiting.clear();
  }
}

function notYet({ until }: WaitTarget): string {
  if (until === "ready") return "is not ready";
  return until === "deleted" ? "is not gone" : "has not met the condition";
}

/** How ready a target's object is, or the fault of the user's rule, which fails that target alone. */
export function verdictOn(target: WaitTarget, object: JsonObject): Readiness | InvalidConfigError {
  try {
    return readinessOf(object, target.expectsStatus ?? false, target.until === "ready" ? target.readiness : undefined);
  } catch (error) {
    if (error instanceof InvalidConfigError) return error;
    throw error;
  }
}

function whatIsMissing(target: WaitTarget, object: JsonObject): string {
  const { until } = target;
  const verdict = verdictOn(target, object);
  if (verdict instanceof InvalidConfigError) return verdict.message;
  const { status, message } = verdict;
  if (until === "ready" || status === "terminating") return message;
  return until === "deleted" ? "Nothing has asked for its deletion." : `It is ${status}: ${message}`;
}

function describeTime(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${Math.round(milliseconds / 100) / 10} s`;
}
