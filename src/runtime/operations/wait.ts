import { inParallel } from "../../base/in-parallel.js";
import type { JsonObject } from "../../base/json.js";
import { describeObject, metaText } from "../../cluster/identity.js";
import { nameSelector, type ObjectRef } from "../../cluster/objects.js";
import { hasStatus } from "../../cluster/refusals.js";
import { watchObjects, type WatchApi } from "../../cluster/watch.js";
import { onAbort } from "../../http/abort.js";
import { ApiError } from "../../http/api-error.js";
import { collectionPath } from "../../http/resource-path.js";
import { NotReadyError } from "../readiness/not-ready-error.js";
import { readinessOf } from "../readiness/readiness.js";
import { podProblem } from "./wait-pods.js";

/** One object, and what it is to become. */
export interface WaitTarget {
  readonly ref: ObjectRef;
  readonly until: "ready" | "deleted" | ((object: JsonObject) => unknown);
  /** For "deleted": an object with another uid is a successor, so the one that is meant is gone. */
  readonly uid?: string | undefined;
  /** For "ready": an object with no status is waiting for its controller. See `declaresConditions`. */
  readonly expectsStatus?: boolean | undefined;
}

export interface WaitForAllOptions<Target> {
  /** In milliseconds, for all of them together. */
  readonly timeout?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  /** What all of them match. Without it, each watch brings the other objects of its kind and namespace too. */
  readonly labelSelector?: string | undefined;
  /** Called as each gets there. A deleted one has no object. */
  readonly onDone?: ((target: Target, object: JsonObject | undefined) => void) | undefined;
}

export type WaitFailure = NotReadyError | ApiError;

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
  { timeout = DEFAULT_TIMEOUT, signal, labelSelector, onDone }: WaitForAllOptions<Target>,
): Promise<Map<Target, WaitFailure>> {
  signal?.throwIfAborted();
  const failures = new Map<Target, WaitFailure>();
  const groups = new Map<string, Group<Target>>();
  for (const target of targets) {
    const path = collectionPath(target.ref);
    const group = groups.get(path) ?? new Group<Target>(target.ref, failures, onDone);
    groups.set(path, group);
    group.add(target);
  }

  const ending = new AbortController();
  const timer = setTimeout(() => ending.abort(), timeout);
  const stopListening = onAbort(signal, () => ending.abort());
  try {
    await Promise.all([...groups.values()].map((group) => group.watch(api, labelSelector, ending.signal)));
  } finally {
    ending.abort();
    clearTimeout(timer);
    stopListening();
  }
  signal?.throwIfAborted();
  for (const group of groups.values()) group.timeOut(timeout);
  await addPodProblems(api, failures);
  return failures;
}

async function addPodProblems<Target extends WaitTarget>(
  api: WatchApi,
  failures: Map<Target, WaitFailure>,
): Promise<void> {
  if (failures.size === 0) return;
  const signal = AbortSignal.timeout(POD_LOOKUP_TIMEOUT);
  await inParallel([...failures], POD_LOOKUPS_AT_ONCE, async ([target, error]) => {
    if (!(error instanceof NotReadyError) || !error.object) return;
    const problem = await podProblem(api, target.ref, error.object, signal);
    if (problem) failures.set(target, new NotReadyError(`${error.message} ${problem}`, error.reason, error.object));
  });
}

/** The targets that one watch serves. */
class Group<Target extends WaitTarget> {
  readonly #collection: ObjectRef;
  readonly #failures: Map<Target, WaitFailure>;
  readonly #onDone: WaitForAllOptions<Target>["onDone"];
  /** Both are by name. */
  readonly #waiting = new Map<string, Target[]>();
  readonly #lastSeen = new Map<string, JsonObject>();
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
      }
    } finally {
      await events.return();
    }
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
    const left = this.#waiting.get(name)?.filter((target) => !this.#settle(target, object)) ?? [];
    if (left.length > 0) this.#waiting.set(name, left);
    else this.#waiting.delete(name);
    if (object && left.length > 0) this.#lastSeen.set(name, object);
    else this.#lastSeen.delete(name);
  }

  /** Whether the wait for a target is over, for better or worse. */
  #settle(target: Target, object: JsonObject | undefined): boolean {
    const { until, uid, ref, expectsStatus = false } = target;
    if (until === "deleted") {
      const gone = !object || (uid !== undefined && metaText(object, "uid") !== uid);
      if (gone) this.#onDone?.(target, undefined);
      return gone;
    }
    if (!object) return false;
    const state = until === "ready" ? readinessOf(object, expectsStatus) : undefined;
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

function whatIsMissing({ until, expectsStatus = false }: WaitTarget, object: JsonObject): string {
  const { status, message } = readinessOf(object, expectsStatus);
  if (until === "ready" || status === "terminating") return message;
  return until === "deleted" ? "Nothing has asked for its deletion." : `It is ${status}: ${message}`;
}

function describeTime(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${Math.round(milliseconds / 100) / 10} s`;
}
