import type { Transport, TransportRequest, TransportResponse } from "gen-applyconfig";
import { systemClock, type Clock } from "../../../src/base/clock.js";
import { ENVIRONMENT } from "../../../src/base/environment.js";
import { systemRandom } from "../../../src/base/random.js";
import type { Random } from "../random.js";
import type { Wish } from "./ledger.js";
import type { Scene } from "./scene.js";
import { pathOf, type Slot } from "./slots.js";

/** A process dies at a request, after it has made so many others. */
export interface Crash {
  after: number;
  /** Most requests are reads, after any of which the cluster is the same. */
  readonly counting: "writes" | "requests";
  readonly when: "before it is sent" | "once the server has taken it";
}

export function randomCrash(random: Random): Crash {
  const when = random.pick(["before it is sent", "once the server has taken it"] as const);
  const counting = random.chance(0.8) ? "writes" : "requests";
  return { after: random.below(counting === "writes" ? 7 : 40), counting, when };
}

/** The real time, from which a wait can be cut out. */
class SkippingClock implements Clock {
  readonly soon = systemClock.soon;
  readonly #timers = new Set<{ readonly at: number; readonly fire: () => void }>();
  #skipped = 0;

  now(): number {
    return systemClock.now() + this.#skipped;
  }

  date(): Date {
    return new Date();
  }

  after(delay: number, act: () => void) {
    const cancel = () => (this.#timers.delete(timer), stop());
    const timer = { at: this.now() + delay, fire: () => (cancel(), act()) };
    const stop = systemClock.after(delay, timer.fire, { background: true });
    this.#timers.add(timer);
    return cancel;
  }

  skip(duration: number): void {
    this.#skipped += duration;
    for (const timer of [...this.#timers]) if (this.#timers.has(timer) && timer.at <= this.now()) timer.fire();
  }
}

const withoutVersion = (path: string) => path.replace(/\/v\d\//, "/");
const dead = () => Object.assign(new Error("The process has died."), { code: "ECONNRESET" });

/** One process of the product, as the cluster sees it. Each of its writes is judged by the wish that it is working on. */
export class Process implements Transport {
  readonly name: string;
  wish: Wish | undefined;
  crash: Crash | undefined;
  isAlive = true;
  hasCrashed = false;
  /** What it has deleted. */
  deleted: Slot[] = [];
  readonly #scene: Scene;
  readonly #clock = new SkippingClock();
  #inFlight = 0;
  #lastPath = "";

  constructor(scene: Scene, name: string) {
    this.#scene = scene;
    this.name = name;
  }

  /** For `createApplier` and `createOperator`. */
  get options() {
    const environment = { [ENVIRONMENT]: { clock: this.#clock, random: systemRandom } };
    return { transport: this, namespace: this.#scene.home, retry: false as const, onWarning() {}, ...environment };
  }

  /**
   * Lets time pass if it has just found the lock of a process that is no more. Any other wait, such as for the schema of
   * a new CRD, is for the server, whose time does not skip.
   */
  hurry(): void {
    if (this.#inFlight === 0 && this.#scene.lockers.get(this.#lastPath)?.isAlive === false) this.#clock.skip(9000);
  }

  request(request: TransportRequest): Promise<TransportResponse> {
    const { wish } = this;
    return this.#counted(this.#scene.inTurn(this, () => this.#send(request, wish)));
  }

  async stream(request: TransportRequest) {
    if (!this.isAlive) throw dead();
    return this.#counted(this.#scene.setting.cluster.transport.stream(request));
  }

  #counted<Result>(reply: Promise<Result>): Promise<Result> {
    this.#inFlight++;
    return reply.finally(() => this.#inFlight--);
  }

  async #send({ signal, ...request }: TransportRequest, wish: Wish | undefined): Promise<TransportResponse> {
    const { setting, ledger, history, allSlots, lockers } = this.#scene;
    signal?.throwIfAborted();
    const isWrite = request.method !== "GET" && !/dryRun/.test(request.path + (request.body ?? ""));
    const name = request.method === "POST" ? `/${JSON.parse(request.body!).metadata?.name}` : "";
    const path = request.path.split("?")[0] + name;
    const { crash } = this;
    const isFatal = this.isAlive && crash && (isWrite || crash.counting === "requests") && crash.after-- === 0;
    if (isFatal) {
      history.push(`  ${this.name} dies at ${request.method} ${path}, ${crash.when}`);
      [this.isAlive, this.hasCrashed] = [false, true];
    }
    if (isFatal ? crash.when === "before it is sent" : !this.isAlive) throw dead();

    const response = await setting.cluster.transport.request(request);
    this.#lastPath = path;
    const isLock = /\/secrets\/set-|\/leases\/operator-/.test(path);
    if (isLock && isWrite && response.status < 300) lockers.set(path, this);
    const slot = isWrite && allSlots.find((each) => withoutVersion(pathOf(each)) === withoutVersion(path));
    if (slot && response.status < 300) {
      history.push(`  ${this.name}: ${request.method} ${slot.title} ${response.status}`);
      if (request.method === "DELETE") this.deleted.push(slot);
      try {
        ledger.judge(slot, await this.#scene.read(slot), wish);
      } catch (error) {
        this.#scene.failure ??= error;
        this.isAlive = false;
      }
    }
    if (!this.isAlive) throw dead();
    return response;
  }
}
