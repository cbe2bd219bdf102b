import { isOfWatch, isSkip, type FaultType, type Plan } from "../faults.js";
import type { Calendar } from "../globals.js";
import { Halt, type Problem } from "../problem.js";
import type { Step } from "../scenario.js";
import { firstChange } from "../state/tree.js";
import { describePlace } from "../state/wording.js";
import { Network } from "./network.js";
import { OperatorProcess } from "./operator-process.js";
import { Scheduler, type Patience } from "./scheduler.js";
import { UserFailure, Users } from "./users.js";
import { World, type Change, type WorldOptions } from "./world.js";

/** Long enough for quick retries, and for a time in whole seconds to change. */
const MOMENT = 1000;
/** Longer than the longest wait between retries. What is put off for longer is not seen. */
export const HORIZON = 1_200_000;
/** A lag ends sooner if the operator has nothing left to do. One that keeps it busy must end too. */
const LONGEST_LAG = { time: 45_000, writes: 30 };

/** What a run is held to. */
export interface Judge {
  /** Is shown the model of other systems before anything has touched it. */
  begin(run: Run): void;
  /** Whether a step means the same if it comes before the operator has settled. */
  mayComeEarly(step: number): boolean;
  /** Is called after each step that is not overtaken. It throws a `Halt` if something is wrong. */
  settled(run: Run): Promise<void>;
  /** The run may end once it has been judged after this step. */
  readonly lastStep: number;
}

/** The steps of a scenario, played once with the faults of a plan. */
export class Run {
  readonly world: World;
  readonly network: Network;
  readonly plan: Plan;
  /** By step, what that has changed by itself. */
  readonly effects = new Map<number, readonly Change[]>();
  /** The operator may not have seen every step through. */
  hasHurried = false;
  problem: Problem | undefined;
  /** The owner that was last reconciled. */
  subject: string | undefined;
  readonly #judge: Judge;
  readonly #scheduler: Scheduler;
  readonly #users: Users;
  readonly #remaining: { readonly number: number; readonly step: Step }[];
  readonly #processes: OperatorProcess[] = [];
  #lagBegan = { time: 0, writes: 0 };

  constructor(options: WorldOptions, plan: Plan, judge: Judge) {
    this.world = new World(options);
    this.network = new Network(this.world, plan);
    this.plan = plan;
    this.#judge = judge;
    this.#scheduler = new Scheduler(this.world, () => this.#users.react());
    this.#users = new Users(this.world, this.#scheduler);
    const steps = options.scenario.steps.map((step, index) => ({ number: index + 1, step }));
    this.#remaining = steps.filter(({ number }) => !plan.some((fault) => isSkip(fault) && fault.step === number));
  }

  /** Undefined while the operator is down. */
  get process(): OperatorProcess | undefined {
    const last = this.#processes.at(-1);
    return last?.isAlive() ? last : undefined;
  }

  get isAtEnd(): boolean {
    return this.#remaining.length === 0;
  }

  /** Says whether the run is one that can happen. What is wrong with it is then in `problem`. */
  async play(calendar: Calendar): Promise<boolean> {
    calendar.now = this.world.dateNow;
    try {
      await this.#playSteps();
      return true;
    } catch (error) {
      if (!(error instanceof Halt)) throw error;
      this.problem = error.problem;
      return error.problem !== undefined;
    } finally {
      this.subject = this.#processes.findLast(({ reconciles }) => reconciles.latest)?.reconciles.latest;
      for (const process of this.#processes) process.crash();
      this.#scheduler.close();
    }
  }

  /** Lets the operator get over each fault, and settle. It says whether that was so without `until`. */
  async settle(patience: Patience): Promise<boolean> {
    const { lag, overtaken } = this.network;
    const until = (): boolean => overtaken.length > 0 || (lag.isOn ? this.#isLagOverdue() : !!patience.until?.());
    for (;;) {
      const hasSettled = await this.#scheduler.settle(this.process, {
        ...(lag.isOn ? { quiet: MOMENT } : patience),
        until,
      });
      if (overtaken.length > 0) await this.#overtake();
      else if (!this.process) await this.#whileDown();
      else if (!lag.isOn) return hasSettled;
      else if (!(await this.#hurry())) await this.#endLag();
    }
  }

  settleBriefly(): Promise<boolean> {
    return this.settle({ quiet: MOMENT, horizon: HORIZON });
  }

  /** Puts a new process in the place of a settled one, and throws if that changes anything. */
  async restart(type: "restart" | "new-leader"): Promise<void> {
    const { journal, changes, options } = this.world;
    const [old, count] = [this.process, changes.length];
    journal.add("fault", type === "restart" ? "RESTART" : "NEW LEADER");
    // The new process may repeat a write to no effect. A fault at that write would give it good cause to change things.
    this.network.isCalm = true;
    if (type === "new-leader") {
      const standby = await this.#launch();
      await this.#scheduler.settle(standby, { quiet: 0, until: () => !standby.isBusy });
    }
    old?.stop();
    await this.#scheduler.settle(old, { quiet: 0 });
    if (type === "restart") await this.#launch();
    await this.settle({ quiet: MOMENT });
    this.network.isCalm = false;
    this.world.noticeOutside();
    const change = changes[count];
    if (!change) return;
    const place = describePlace([change.key, ...(firstChange(change.before, change.after) ?? [])], options);
    const verb = !change.before ? "creates" : change.after ? "changes" : "deletes";
    const lines = [`It had settled, yet the new process ${verb} ${place}.`, ...this.#missedReads()];
    throw new Halt({ rule: "restart", lines });
  }

  /** The usual reason why only a new process sees what a step has done. */
  #missedReads(): string[] {
    const changes = this.effects.get(this.world.journal.step) ?? [];
    return [...this.world.untrackedReads]
      .filter((kind) => changes.some(({ key }) => key.startsWith(`${kind} `)))
      .map((kind) => `The operator reads ${kind}, which the step changes. Is that kind missing from "reads"?`);
  }

  async #playSteps(): Promise<void> {
    const { world } = this;
    world.outside = await this.#scheduler.wait("outside", world.options.scenario.outside?.());
    this.#judge.begin(this);
    if (!this.plan.some(({ type }) => type === "last-only")) {
      await this.#launch();
      await this.settle({ quiet: MOMENT });
    }
    while (!this.isAtEnd && world.journal.step < this.#judge.lastStep) {
      await this.#takeStep();
      await this.settleBriefly();
      await this.#judge.settled(this);
      for (const type of ["restart", "new-leader"] as const) if (this.#has(type)) await this.restart(type);
    }
  }

  #has(type: FaultType): boolean {
    return this.plan.some((fault) => fault.type === type && fault.step === this.world.journal.step);
  }

  async #takeStep(): Promise<void> {
    const { journal, time } = this.world;
    const next = this.#remaining.shift();
    if (!next) return;
    journal.step = next.number;
    this.#scheduler.beginStep();
    this.#lagBegan = { time: time.now, writes: this.network.writes.length };
    if (this.#has("down") && this.process) {
      journal.add("fault", "CRASH");
      this.process.crash();
    }
    for (const { step, type, target = "" } of this.plan) {
      if (step !== next.number || !isOfWatch({ type })) continue;
      journal.add("fault", `LAG: the watch of ${target} ${type === "gap" ? "is cut off" : "falls behind"}`);
      this.network.lag.begin(target, type === "gap");
    }
    this.effects.set(next.number, await this.#users.take(next.step));
  }

  /** Takes the next step before the operator is done with this one, if it can come now. */
  async #takeStepEarly(): Promise<boolean> {
    const [next] = this.#remaining;
    if (!next || !this.#judge.mayComeEarly(next.number) || this.#users.mustWait(next.step)) return false;
    this.hasHurried = true;
    await this.#takeStep().catch((error: unknown) => {
      // It needs something that the operator has yet to make.
      throw error instanceof UserFailure ? new Halt() : error;
    });
    return true;
  }

  async #hurry(): Promise<boolean> {
    const { step } = this.world.journal;
    const isAsked = this.#has("hurry") || this.plan.some((fault) => fault.type === "last-only" && fault.step > step);
    return isAsked && this.#takeStepEarly();
  }

  async #overtake(): Promise<void> {
    await this.#takeStepEarly();
    for (const goOn of this.network.overtaken.splice(0)) goOn();
  }

  async #whileDown(): Promise<void> {
    await this.#scheduler.settle(undefined, { quiet: MOMENT });
    if (await this.#hurry()) return;
    const { journal } = this.world;
    const { writes } = this.network;
    const [verb, count] = [this.#processes.length > 0 ? "restarted" : "started", writes.length];
    journal.add("fault", () => (writes.length > count ? verb : `${verb}, and wrote nothing`));
    await this.#launch();
  }

  async #launch(): Promise<OperatorProcess> {
    const process = new OperatorProcess(this.world, this.network);
    await this.#scheduler.wait("operator", process.launch(this.#processes.push(process)));
    return process;
  }

  #isLagOverdue(): boolean {
    const { time, writes } = this.#lagBegan;
    return this.world.time.now - time > LONGEST_LAG.time || this.network.writes.length - writes > LONGEST_LAG.writes;
  }

  /** The operator gets to act on each stale event before it sees the next. */
  async #endLag(): Promise<void> {
    const { lag, overtaken, writes } = this.network;
    this.world.journal.add("fault", "the watch catches up");
    this.#lagBegan = { time: this.world.time.now, writes: writes.length };
    const until = (): boolean => overtaken.length > 0 || this.#isLagOverdue();
    while (lag.releaseOne() && (await this.#scheduler.settle(this.process, { quiet: 0, until })));
    lag.end();
  }
}
