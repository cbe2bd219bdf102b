import { printable } from "../base/printable.js";
import { oncePerText } from "../base/warn.js";
import type { ApplierEvent } from "./events.js";
import type { ConnectionOptions } from "./options.js";

/** Hands events and warnings to the user's hooks, whose faults must never fail a request. */
export class Reporter {
  readonly #onEvent: ConnectionOptions["onEvent"];
  readonly #onWarning: ConnectionOptions["onWarning"];
  readonly #emitWarning = oncePerText((text) => process.emitWarning(text, "KubernetesWarning"));
  readonly #emitHookFault = oncePerText((text) => process.emitWarning(text, "Warning"));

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
    else this.#emitWarning(printable(text));
  }

  #call<T>(name: string, hook: (value: T) => unknown, value: T): void {
    const complain = (error: unknown): void => {
      const problem = error instanceof Error ? printable(error.message) : "not an Error";
      this.#emitHookFault(`The applier's ${name} hook threw: ${problem}`);
    };
    try {
      const result = hook(value);
      if (result instanceof Promise) result.catch(complain);
    } catch (error) {
      complain(error);
    }
  }
}
