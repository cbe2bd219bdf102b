const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `listener` when the signal aborts, and returns the way to stop listening. One signal often covers thousands of
 * requests, and Node warns of a leak past ten listeners, so they all share one.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => undefined;
  const shared = listeners.get(signal) ?? listenTo(signal);
  shared.add(listener);
  return () => shared.delete(listener);
}

function listenTo(signal: AbortSignal): Set<() => void> {
  const shared = new Set<() => void>();
  listeners.set(signal, shared);
  signal.addEventListener("abort", () => shared.forEach((listener) => listener()), { once: true });
  return shared;
}

/** Waits for the time to pass, or for one of the signals. It never rejects. */
export function pause(duration: number, signals: readonly (AbortSignal | undefined)[]): Promise<void> {
  if (signals.some((signal) => signal?.aborted)) return Promise.resolve();
  return new Promise((resolve) => {
    const timer = setTimeout(finish, duration);
    const stops = signals.map((signal) => onAbort(signal, finish));
    function finish(): void {
      clearTimeout(timer);
      for (const stop of stops) stop();
      resolve();
    }
  });
}
