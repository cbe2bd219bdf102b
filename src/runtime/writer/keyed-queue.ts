/** Runs tasks that share a key one after another, in the order given. Nothing is kept for an idle key. */
export class KeyedQueue {
  readonly #tails = new Map<string, Promise<void>>();

  get isIdle(): boolean {
    return this.#tails.size === 0;
  }

  run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = this.#tails.get(key)?.then(task) ?? task();
    const release = (): void => {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    };
    const tail = result.then(release, release);
    this.#tails.set(key, tail);
    return result;
  }
}
