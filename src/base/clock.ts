import { onAbort } from "./abort.js";

export type Cancel = () => void;

/** The only source of time for the runtime, the controller and the fake cluster, so that a test can replace it. */
export interface Clock {
  /** In milliseconds. It never goes back. */
  now(): number;
  /** The time of day, for timestamps and expiry dates. */
  date(): Date;
  /** A `background` timer does not keep the process running. */
  after(delay: number, act: () => void, options?: { readonly background?: boolean }): Cancel;
  /** Runs once pending I/O has had its turn. No time needs to pass. */
  soon(act: () => void): void;
}

/** Taken now, since a test runner may fake it later, and work that needs no time must still go on. */
const immediate = globalThis.setImmediate;

export const systemClock: Clock = {
  now: () => performance.now(),
  date: () => new Date(),
  after(delay, act, options) {
    const timer = setTimeout(act, delay);
    if (options?.background) timer.unref();
    return () => clearTimeout(timer);
  },
  soon: (act) => void immediate(act),
};

/** Waits for the time to pass, or for one of the signals. It never rejects. */
export function pause(clock: Clock, duration: number, ...signals: (AbortSignal | undefined)[]): Promise<void> {
  if (signals.some((signal) => signal?.aborted)) return Promise.resolve();
  return new Promise((resolve) => {
    const stops = [clock.after(duration, finish), ...signals.map((signal) => onAbort(signal, finish))];
    function finish(): void {
      for (const stop of stops) stop();
      resolve();
    }
  });
}

/** Runs a task with a signal that aborts after `limit` milliseconds, when `outer` does, or once the task has ended. */
export async function withDeadline<Result>(
  clock: Clock,
  limit: number,
  outer: AbortSignal | undefined,
  task: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const deadline = new AbortController();
  const cancel = clock.after(limit, () => deadline.abort(new Error(`There was no answer within ${limit} ms.`)));
  const stopListening = onAbort(outer, () => deadline.abort(outer?.reason));
  if (outer?.aborted) deadline.abort(outer.reason);
  try {
    return await task(deadline.signal);
  } finally {
    cancel();
    stopListening();
    deadline.abort();
  }
}

/** Delays that double, in milliseconds. */
export interface Backoff {
  readonly first: number;
  readonly longest: number;
}

/** The delay that follows this many earlier ones. */
export function backoffDelay({ first, longest }: Backoff, earlier: number): number {
  return Math.min(first * 2 ** earlier, longest);
}
