import timers from "node:timers";
import { isPromise } from "../../../base/arguments.js";
import { Halt } from "../problem.js";
import type { OperatorProcess } from "./operator-process.js";
import type { RealWork, World } from "./world.js";

/** Taken now, since a test runner may fake them later. */
const { setImmediate, setInterval, clearInterval } = timers;

/** How often, in real milliseconds, real work is looked at. Counting these makes a busy machine no cause for alarm. */
const TICK = 50;
/** Work that takes longer may be waiting for the cluster, so from then on virtual time keeps pace with real time. */
const FROZEN_FOR = 250;
/** While nothing changes, `react` is called ever less often: after this share of the time that nothing has changed. */
const REACTION_SLACK = 1 / 4;
const LEASE_TERM = 15_000;
/** Within one step, more than this does not settle. */
const MOST = { changes: 2000, time: 3 * 3_600_000 };
/** So many reconciles with no effect are as good as any time. */
const ENOUGH_IDLE_RECONCILES = 1000;

/** When to take a world as settled. */
export interface Patience {
  /** Virtual milliseconds with no change. */
  readonly quiet: number;
  /** Each retry, and each requeue within this many milliseconds, must come once with no effect. */
  readonly horizon?: number;
  /** Ends the wait at once. */
  readonly until?: () => boolean;
}

/** Gives out turns, and lets virtual time pass whenever nothing else can happen. */
export class Scheduler {
  readonly #world: World;
  readonly #react: () => Promise<void>;
  #current: OperatorProcess | undefined;
  /** What the check itself waits for: a step, `react`, or the making of an operator. */
  #awaited: RealWork | undefined;
  #ticker: NodeJS.Timeout | undefined;
  /** Virtual time must get this far, since real time has. */
  #dueAt = 0;
  #leaseDueAt: number | undefined;
  #reactedTo = { contents: "", time: 0 };
  #stepAt = 0;

  constructor(world: World, react: () => Promise<void>) {
    this.#world = world;
    this.#react = react;
  }

  beginStep(): void {
    const world = this.#world;
    this.#stepAt = world.time.now;
    world.changesBeforeStep = world.changes.length;
    world.effort = 0;
  }

  /** Runs the world until it has settled, which it says, or the process is over. */
  async settle(process: OperatorProcess | undefined, { quiet, horizon, until }: Patience): Promise<boolean> {
    const world = this.#world;
    const { react } = world.options.scenario;
    const [began, idleBefore] = [world.time.now, process?.reconciles.idleCount ?? 0];
    this.#current = process;
    for (;;) {
      await new Promise((resolve) => setImmediate(resolve));
      this.#throwIfOver();
      if (process?.isAlive() === false || until?.()) return false;
      if (world.time.runSoon()) continue;
      if (react && (await this.#letOthersReact((world.time.now - world.changedAt) * REACTION_SLACK))) continue;
      if (world.time.now < this.#dueAt) world.time.advance(this.#dueAt);
      else if (this.#realWork().length > 0) await this.#nextSignOfLife();
      else if (process?.isStandingBy && world.leaseTime.nextAt < Infinity) this.#waitForLease();
      else if (process?.isBusy || (horizon && process?.reconciles.isAnyDue(horizon))) this.#passTime(Infinity);
      else if ((process?.reconciles.idleCount ?? 0) - idleBefore > ENOUGH_IDLE_RECONCILES) return true;
      else if (this.#passTime(Math.max(began, world.changedAt) + quiet)) continue;
      // What `react` does may depend on the time, which has just moved on.
      else if (!react || !(await this.#letOthersReact(0))) return true;
    }
  }

  /** Waits for a function of the user's while nothing else is given a turn. */
  async wait<Result>(name: string, result: Result | Promise<Result>): Promise<Result> {
    if (!isPromise(result)) return result;
    const promise = Promise.resolve(result);
    const ended = promise.then(
      () => true,
      () => true,
    );
    this.#awaited = { name, waited: 0 };
    try {
      while (!(await Promise.race([ended, this.#nextSignOfLife()]))) this.#throwIfOver();
    } finally {
      this.#awaited = undefined;
    }
    return promise;
  }

  close(): void {
    clearInterval(this.#ticker);
  }

  #throwIfOver(): void {
    const world = this.#world;
    const changes = world.changes.length - world.changesBeforeStep;
    if (changes > MOST.changes || world.time.now - this.#stepAt > MOST.time) world.ending ??= world.unsettled();
    if (world.ending) throw world.ending;
  }

  #passTime(limit: number): boolean {
    return this.#world.time.advance(Math.min(limit, this.#stepAt + MOST.time + 1)) || this.#world.time.now < limit;
  }

  /** Says whether they have changed anything. If only the time is new, they are asked once it is more than `slack` on. */
  async #letOthersReact(slack: number): Promise<boolean> {
    const { fake, changes, time } = this.#world;
    const contents = (): string => `${fake.state.store.revision} ${changes.length}`;
    const before = contents();
    if (this.#reactedTo.contents === before && time.now - this.#reactedTo.time <= slack) return false;
    this.#reactedTo = { contents: before, time: time.now };
    await this.#react();
    return contents() !== before;
  }

  /** The Lease's clock moves only while a replica waits for it, and then by a whole default term, to spare the looks between. */
  #waitForLease(): void {
    const { time, leaseTime } = this.#world;
    this.#leaseDueAt ??= time.now + LEASE_TERM;
    if (time.advance(this.#leaseDueAt)) return;
    this.#leaseDueAt = undefined;
    leaseTime.now += LEASE_TERM;
    leaseTime.advance(leaseTime.nextAt);
  }

  #realWork(): RealWork[] {
    const own = this.#current?.isAlive() ? this.#current.reconciles.realWork : [];
    return [...own, ...this.#world.outsideCalls];
  }

  #nextSignOfLife(): Promise<void> {
    this.#ticker ??= setInterval(() => this.#tick(), TICK);
    return new Promise((resolve) => (this.#world.wake = resolve));
  }

  #tick(): void {
    const world = this.#world;
    const { timeout } = world.options.scenario;
    for (const work of this.#awaited ? [this.#awaited] : this.#realWork()) {
      work.waited += TICK;
      if (work.waited > FROZEN_FOR && !this.#awaited) this.#dueAt = world.time.now + TICK;
      if (work.waited <= timeout) continue;
      const lines = [
        `${work.name} hangs: for ${timeout} ms of real time, it has waited for something other than the cluster.`,
        'A timer never fires under a runner\'s fake timers. If the work is only slow, raise "timeout".',
      ];
      world.ending ??= new Halt({ rule: "hang", lines });
    }
    world.wake();
  }
}
