const RETRY_AFTER = 2000;

/** Works on one key at a time. A key that is added while it waits is worked on once; one that fails is tried again. */
export class WorkQueue {
  readonly #work: (key: string) => Promise<void>;
  readonly #waiting = new Set<string>();
  #tail: Promise<void> = Promise.resolve();
  #stopped = false;

  constructor(work: (key: string) => Promise<void>) {
    this.#work = work;
  }

  add(key: string): void {
    if (this.#stopped || this.#waiting.has(key)) return;
    this.#waiting.add(key);
    this.#tail = this.#tail.then(async () => {
      this.#waiting.delete(key);
      await this.#work(key).catch((error: unknown) => {
        console.error(`${key}: ${String(error)}`);
        setTimeout(() => this.add(key), RETRY_AFTER).unref();
      });
    });
  }

  stop(): Promise<void> {
    this.#stopped = true;
    return this.#tail;
  }
}
