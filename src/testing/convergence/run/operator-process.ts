import { isRecord, refuseArgument } from "../../../base/arguments.js";
import { ENVIRONMENT, optionsNotPassedOn } from "../../../base/environment.js";
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { messageOf } from "../../../base/messages.js";
import { Halt } from "../problem.js";
import { seededRandom } from "../seeded-random.js";
import type { CheckedOperator } from "../types.js";
import type { Client, Network } from "./network.js";
import { guardOutside } from "./outside-guard.js";
import { Reconciles } from "./reconciles.js";
import type { World } from "./world.js";

/** An operator would keep what its last life knew, and its dead connections. */
const used = new WeakSet<object>();

/** One life of the user's operator. Once it is over, its timers, requests and calls lead nowhere. */
export class OperatorProcess implements Client {
  readonly reconciles: Reconciles;
  readonly #world: World;
  readonly #network: Network;
  #operator: CheckedOperator | undefined;
  #state: "starting" | "running" | "stopping" | "over" = "starting";

  constructor(world: World, network: Network) {
    this.#world = world;
    this.#network = network;
    this.reconciles = new Reconciles(world, this.isAlive);
  }

  readonly isAlive = (): boolean => this.#state !== "over";

  get isBusy(): boolean {
    return this.#state !== "running" || this.reconciles.isBusy;
  }

  get isStandingBy(): boolean {
    return this.#state === "running" && this.#operator?.stats().leading === false;
  }

  /** Resolves once the operator is made and its start has begun. `life` counts the run's processes. */
  async launch(life: number): Promise<void> {
    const { time, options: world } = this.#world;
    const random = seededRandom((world.variant + 1) * 1000 + life);
    const transport = this.#network.transportFor(this);
    const environment = { clock: time.clock(this.isAlive), random, inspector: this.reconciles };
    const options = { transport, onError: () => undefined, onWarning: () => undefined, [ENVIRONMENT]: environment };
    const operator: unknown = await world.scenario.operator(options, this.#guardedOutside());
    if (!isOperator(operator)) refuseArgument("operator()", "an operator from createOperator", operator);
    if (used.has(operator)) throw new InvalidConfigError("operator", "it must make a new operator on each call.");
    used.add(operator);
    if (!this.reconciles.isInUse) {
      await operator.stop();
      throw optionsNotPassedOn();
    }
    this.#operator = operator;
    operator.start().then(
      () => this.#state === "starting" && (this.#state = "running"),
      (error: unknown) => {
        const lines = [`It does not start: ${world.secrets.mask(messageOf(error))}`];
        if (this.isAlive()) this.#world.ending ??= new Halt({ rule: "start", lines });
      },
    );
  }

  /** Begins an orderly end, as on SIGTERM. */
  stop(): void {
    this.#state = "stopping";
    const end = (): void => this.crash();
    void this.#operator?.stop().then(end, end);
  }

  crash(): void {
    this.#state = "over";
  }

  #guardedOutside(): unknown {
    const world = this.#world;
    const touched = (name: string, pending?: Promise<unknown>): void => {
      this.#network.touchedOutside(this, name);
      if (!pending) return;
      const call = { name: `The call of ${name} in outside`, waited: 0 };
      const ended = (): void => {
        world.outsideCalls.delete(call);
        touched(name);
        world.wake();
      };
      world.outsideCalls.add(call);
      pending.then(ended, ended);
    };
    return guardOutside(world.outside, { isAlive: () => this.isAlive() && world.mayGoOn(), touched });
  }
}

function isOperator(value: unknown): value is CheckedOperator {
  return isRecord(value) && [value.start, value.stop, value.stats].every((method) => typeof method === "function");
}
