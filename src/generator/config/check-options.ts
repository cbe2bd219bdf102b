import { abortSignal, callback, flag, optionsOf, text, type Check } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { InputError } from "../../reader/input-error.js";
import { settingNames } from "./config-schema.js";
import type { GenerateOptions } from "./options.js";

/**
 * Checks what a program passes to `generate`, and throws an `InputError` as for any other fault of the generator's. The
 * values of keys that a config can hold too are left to its schema.
 */
export function checkOptions(options: unknown): GenerateOptions {
  const unchecked: Check<unknown> = (value) => value;
  const check = optionsOf<Record<string, unknown>>({
    ...Object.fromEntries(settingNames().map((name) => [name, unchecked])),
    check: flag,
    config: text,
    signal: abortSignal,
    onWarning: callback,
    onProgress: callback,
  });
  try {
    return check(options, "", { warn: refuse });
  } catch (error) {
    throw error instanceof InvalidConfigError ? new InputError(error.message) : error;
  }
}

/** An unknown key is refused, as in a config: were `output` ignored, the run would write to another folder. */
function refuse(warning: string): never {
  throw new InputError(warning.replace(", and is ignored", ""));
}
