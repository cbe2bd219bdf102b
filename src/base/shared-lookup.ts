import { abortable } from "./abort.js";

/** A look-up that callers share. A failure is not kept, and the request is cancelled once nobody waits for it. */
export class SharedLookup<T> {
  readonly #load: (signal: AbortSignal) => Promise<T>;
  #running: { result: Promise<T>; controller: AbortController; waiting: number } | undefined;
  #known: { value: T } | undefined;

  constructor(load: (signal: AbortSignal) => Promise<T>) {
    this.#load = load;
  }

  get known(): T | undefined {
    return this.#known?.value;
  }

  async get(signal: AbortSignal | undefined, fresh = false): Promise<T> {
    if (this.#known && !fresh) return this.#known.value;
    signal?.throwIfAborted();
    if (!this.#running) {
      const controller = new AbortController();
      this.#running = { result: this.#load(controller.signal), controller, waiting: 0 };
    }
    const running = this.#running;
    running.waiting++;
    try {
      return (this.#known = { value: await abortable(running.result, signal) }).value;
    } finally {
      if (--running.waiting === 0) {
        this.#running = undefined;
        running.controller.abort();
      }
    }
  }
}
