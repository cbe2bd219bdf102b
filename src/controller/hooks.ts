import { types } from "node:util";
import { printable } from "../base/printable.js";
import { warnOnce } from "../base/warn.js";
import { describe, messageOf } from "./objects.js";
import type { ObjectName, OperatorOptions } from "./types.js";

/** Tells the user of warnings and errors. A fault in a hook of theirs must not stop the operator. */
export class Hooks {
  readonly #options: Pick<OperatorOptions, "onWarning" | "onError">;
  errors = 0;

  constructor(options: Pick<OperatorOptions, "onWarning" | "onError">) {
    this.#options = options;
  }

  readonly warn = (message: string): void => {
    const { onWarning } = this.#options;
    if (onWarning) this.call("onWarning", onWarning, printable(message));
    else process.emitWarning(printable(message), "KubernetesWarning");
  };

  fail(thrown: unknown, kind: string, { name, namespace }: ObjectName): void {
    this.errors++;
    const isError = thrown instanceof Error || types.isNativeError(thrown);
    const error = isError ? thrown : new Error(messageOf(thrown), { cause: thrown });
    this.call("onError", this.#options.onError ?? printError, error, { kind, name, namespace });
  }

  call<Args extends unknown[]>(name: string, hook: ((...args: Args) => unknown) | undefined, ...args: Args): void {
    const complain = (error: unknown): void => warnOnce(`The ${name} hook threw: ${printable(messageOf(error))}`);
    try {
      Promise.resolve(hook?.(...args)).catch(complain);
    } catch (error) {
      complain(error);
    }
  }
}

function printError({ name, message }: Error, object: ObjectName & { kind: string }): void {
  console.error(`${describe(object.kind, object)}: ${printable(`${name}: ${message.split("\n").join(" ")}`)}`);
}
