import { systemClock, type Clock } from "./clock.js";
import { InvalidConfigError } from "./invalid-config-error.js";
import { systemRandom, type Random } from "./random.js";

/** Where time and chance come from. */
export interface Environment {
  readonly clock: Clock;
  readonly random: Random;
  /** Set only by `checkConvergence`. */
  readonly inspector?: Inspector | undefined;
}

/** What an operator tells `checkConvergence`. An `owner` is as in `Website prod/blog`. */
export interface Inspector {
  /** It stands still while a replica leads, so that virtual hours cost no renewals. */
  readonly leaseClock: Clock;
  created(): void;
  /** Gives the same options, with functions that tell the user's own work from the context's. */
  wrap<Options extends object>(controllerOptions: Options): Options;
  /** An object's turn in the queue. It ends with a retry, a delay or nothing. */
  work<Next extends "retry" | number | { readonly resync: number } | undefined>(
    owner: string,
    work: () => Promise<Next>,
  ): Promise<Next>;
  failed(owner: string, error: unknown): void;
}

/** The key under which a test hands its environment to an applier, an operator or a fake cluster. Users never do. */
export const ENVIRONMENT: unique symbol = Symbol.for("gen-applyconfig.environment");

export interface WithEnvironment {
  readonly [ENVIRONMENT]?: Environment | undefined;
}

export function environmentOf(options: object | undefined): Environment {
  return (options as WithEnvironment | undefined)?.[ENVIRONMENT] ?? { clock: systemClock, random: systemRandom };
}

/** Set while `checkConvergence` runs the user's code, which must not reach a real cluster by an oversight. */
export const simulation = { isRunning: false };

export function refuseRealCluster(): void {
  if (simulation.isRunning) throw optionsNotPassedOn();
}

export function optionsNotPassedOn(): InvalidConfigError {
  const problem = "under checkConvergence, every operator and applier must be made with the options that it is given.";
  const cure = 'Spread them last: (options) => createOperator({ fieldManager: "mine", ...options }).';
  return new InvalidConfigError("operator", `${problem} ${cure}`);
}
