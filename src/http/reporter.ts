import { printable } from "../base/printable.js";
import type { ApplierEvent } from "./events.js";
import type { ConnectionOptions } from "./options.js";

const REMEMBERED_WARNINGS = 1000;

/** Hands events and warnings to the user's hooks, whose faults must never fail a request. */
export class Reporter {
  readonly #onEvent: ConnectionOptions["onEvent"];
  readonly #onWarning: ConnectionOptions["onWarning"];
  readonly #emitted = new Set<string>();

  constructor({ onEvent, onWarning }: ConnectionOptions) {
    this.#onEvent = onEvent;
    this.#onWarning = onWarning;
  }

  get wantsEvents(): boolean {
    return this.#onEvent !== undefined;
  }

  event(event: ApplierEvent): void {
    if (this.#onEvent) this.#call("onEvent", this.#onEvent, event);
  }

  warning(text: string): void {
    if (this.#onWarning) this.#call("onWarning", this.#onWarning, printable(text));
    else this.#emitOnce(printable(text), "KubernetesWarning");
  }

  #call<T>(name: string, hook: (value: T) => unknown, value: T): void {
    const complain = (error: unknown): void => {
      const problem = error instanceof Error ? printable(error.message) : "not an Error";
      this.#emitOnce(`The applier's ${name} hook threw: ${problem}`, "Warning");
    };
    try {
      const result = hook(value);
      if (result instanceof Promise) result.catch(complain);
    } catch (error) {
      complain(error);
    }
  }

  #emitOnce(text: string, type: string): void {
    if (this.#emitted.has(text)) return;
    if (this.#emitted.size >= REMEMBERED_WARNINGS) this.#emitted.clear();
    this.#emitted.add(text);
    process.emitWarning(text, type);
  }
}
