import type { Applicable } from "../../builder/resource-types.js";
import type { Transport } from "../../http/transport.js";
import type { FakeCluster, FakeClusterOptions } from "../fake/fake-cluster-types.js";

/** What {@link checkConvergence} takes. */
export interface ConvergenceOptions<Outside = undefined> extends Pick<FakeClusterOptions, "kinds" | "crds"> {
  /** Makes a model of other systems. Each run gets a new one, which outlives the operator's crashes. */
  readonly outside?: (() => Outside | Promise<Outside>) | undefined;
  /** Makes the operator, with `options` spread into `createOperator`, and does not start it. It is called after each crash. */
  readonly operator: (options: SimulationOptions, outside: Outside) => CheckedOperator | Promise<CheckedOperator>;
  /** What users do, in order. */
  readonly steps: readonly ConvergenceStep<Outside>[];
  /** Plays the kubelet and other controllers. It is called until it changes nothing more. */
  readonly react?: ((cluster: FakeCluster, outside: Outside) => unknown) | undefined;
  /** Throws if an invariant is broken. It is called after every change, and must not be async. */
  readonly always?: ((cluster: FakeCluster, outside: Outside) => unknown) | undefined;
  /** What is not compared, as in `status.checkedAt`, `Website spec.ports[*].name`, `Pod` or `outside.calls`. */
  readonly ignore?: readonly string[] | undefined;
  /** With `false`, the end may depend on which specs the operator saw on the way. Default: true. */
  readonly history?: boolean | undefined;
  /** How many combinations of faults follow the single ones. Default: 100. */
  readonly runs?: number | undefined;
  /** Chooses the combinations. Default: 1. */
  readonly seed?: number | undefined;
  /** From a failure's message. Only that run is tried. */
  readonly replay?: string | undefined;
  /** Real milliseconds after which your own asynchronous work counts as hanging. Default: 10,000. */
  readonly timeout?: number | undefined;
}

/** A config, or several, applied as a user's whole intent; or a function that does anything else. */
export type ConvergenceStep<Outside = undefined> =
  Applicable<unknown> | readonly Applicable<unknown>[] | ((cluster: FakeCluster, outside: Outside) => unknown);

/** Options of `createOperator` that lead to the simulated cluster and clock. Spread them: one key is a symbol. */
export interface SimulationOptions {
  readonly transport: Transport;
  readonly onError: () => void;
  readonly onWarning: () => void;
}

/** What the check needs of an `Operator`. */
export interface CheckedOperator {
  start(): Promise<void>;
  stop(): Promise<void>;
  stats(): { readonly leading: boolean };
}
