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

/** Stops waiting for work when the signal aborts. The work itself goes on. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    const stopListening = onAbort(signal, abort);
    if (signal.aborted) abort();
    work.then(resolve, reject).finally(stopListening);
  });
}
