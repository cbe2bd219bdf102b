import { callback, flag, listOf, milliseconds, optionsOf, refuseArgument, text } from "../../base/arguments.js";
import { unchecked, wholeNumber, type Check } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { Applicable } from "../../builder/resource-types.js";
import { stateOf } from "../../builder/state.js";
import { readIgnored, type Ignored } from "./state/ignored.js";
import type { ConvergenceOptions, ConvergenceStep } from "./types.js";

export type Step = Exclude<ConvergenceStep<unknown>, Applicable<unknown>>;

/** The options of a check, once they are checked. */
export interface Scenario extends Omit<ConvergenceOptions<unknown>, "ignore"> {
  readonly steps: readonly Step[];
  readonly ignore: readonly Ignored[];
  readonly history: boolean;
  readonly runs: number;
  readonly seed: number;
  readonly timeout: number;
}

const config: Check<unknown> = (value, path) =>
  stateOf(value)?.target ? value : refuseArgument(path, "a builder, such as Kind.from(manifest), or a function", value);

const step: Check<unknown> = (value, path) => {
  if (typeof value === "function") return value;
  return Array.isArray(value) ? listOf(config)(value, path) : [config(value, path)];
};

const checkOptions = optionsOf<Pick<Scenario, "operator" | "steps"> & Partial<Scenario>>(
  {
    // The fake checks these two.
    kinds: unchecked,
    crds: unchecked,
    outside: callback,
    operator: callback,
    steps: listOf(step, "an array of configs and functions"),
    react: callback,
    always: callback,
    ignore: listOf(readIgnored, 'an array, as in ["status.checkedAt"]'),
    history: flag,
    runs: wholeNumber(0),
    seed: wholeNumber(0),
    replay: text,
    timeout: milliseconds(),
  },
  { required: ["operator", "steps"] },
);

export function readScenario(options: unknown): Scenario {
  const given = checkOptions(options, "");
  if (given.steps.length === 0) throw new InvalidConfigError("steps", "empty, so there is nothing to check.");
  return { ignore: [], history: true, runs: 100, seed: 1, timeout: 10_000, ...given };
}
