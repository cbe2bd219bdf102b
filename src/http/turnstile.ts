/** Lets a limited number of tasks run at once, in the order of their arrival. */
export class Turnstile {
  readonly #limit: number;
  readonly #running = new Set<() => void>();
  readonly #waiting = new Set<() => void>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  enter(task: () => void): void {
    if (this.#running.size >= this.#limit) return void this.#waiting.add(task);
    this.#running.add(task);
    task();
  }

  /** Gives up the task's place, whether it has started or not. Leaving twice is harmless. */
  leave(task: () => void): void {
    if (this.#waiting.delete(task) || !this.#running.delete(task)) return;
    const [next] = this.#waiting;
    if (next && this.#waiting.delete(next)) this.enter(next);
  }
}
