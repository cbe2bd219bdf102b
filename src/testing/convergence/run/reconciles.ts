import { types } from "node:util";
import type { Clock } from "../../../base/clock.js";
import type { Inspector } from "../../../base/environment.js";
import { messageOf } from "../../../base/messages.js";
import { brief } from "../../../base/printable.js";
import type { ClusterObject } from "../../../builder/resource-types.js";
import { describeObject, type TypeMeta } from "../../../cluster/identity.js";
import type { ApplyAllResult, PrunedObject } from "../../../runtime/groups/types.js";
import { never } from "./outside-guard.js";
import type { RealWork, World } from "./world.js";

type UserFunction = (object: ClusterObject, context: object) => unknown;

interface Controlling {
  readonly reconcile: UserFunction;
  readonly finalizer?: { readonly cleanUp: UserFunction };
  readonly reads?: readonly TypeMeta[];
}

/** How an object's last reconcile has ended. */
interface Outcome {
  readonly next: "retry" | number | { readonly resync: number } | undefined;
  readonly error: { readonly thrown: unknown } | undefined;
  /** How many changes and setbacks there had been when it began. */
  readonly eventsBefore: number;
}

/** A call of `reconcile` or `cleanUp`. While it waits for no call of its context, it waits for something real. */
interface UserCall extends RealWork {
  /** The names of those that are under way. */
  readonly contextCalls: string[];
  /** Whether changes of a kind that it reads are sure to wake it. */
  tracks(kind: TypeMeta): boolean;
}

/** Follows the reconciles of one process. */
export class Reconciles implements Inspector {
  readonly leaseClock: Clock;
  /** Whether an operator has been made with this inspector. */
  isInUse = false;
  /** By owner, the children that `applyChildren` has last been told to drop, and has kept. */
  readonly kept = new Map<string, readonly string[]>();
  /** The owner whose reconcile has begun last. */
  latest: string | undefined;
  readonly #world: World;
  readonly #isAlive: () => boolean;
  readonly #outcomes = new Map<string, Outcome>();
  readonly #errors = new Map<string, unknown>();
  readonly #userCalls = new Set<UserCall>();
  /** Reconciles, and calls of contexts, which might outlive theirs. */
  #underWay = 0;
  #idle = { count: 0, changes: 0 };

  constructor(world: World, isAlive: () => boolean) {
    this.#world = world;
    this.#isAlive = isAlive;
    this.leaseClock = world.leaseTime.clock(isAlive);
  }

  get isBusy(): boolean {
    return this.#underWay > 0;
  }

  get realWork(): RealWork[] {
    return [...this.#userCalls].filter(({ contextCalls }) => contextCalls.length === 0);
  }

  /** How many have ended since the world last changed. */
  get idleCount(): number {
    return this.#idle.changes === this.#world.changes.length ? this.#idle.count : 0;
  }

  /** Whether a retry, or a requeue within `horizon`, has yet to show that it changes nothing. */
  isAnyDue(horizon: number): boolean {
    for (const { next, eventsBefore } of this.#outcomes.values()) {
      const comes = next === "retry" || (typeof next === "number" && next <= horizon);
      if (comes && eventsBefore < this.#events) return true;
    }
    return false;
  }

  /** The owners whose last reconcile has asked for another within `horizon`. */
  requeuedWithin(horizon: number): string[] {
    return [...this.#outcomes].flatMap(([owner, { next }]) =>
      typeof next === "number" && next <= horizon ? owner : [],
    );
  }

  /** The owners whose last reconcile has failed. One that is not retried has met a `TerminalError`. */
  get failures(): { readonly owner: string; readonly message: string; readonly isRetried: boolean }[] {
    return [...this.#outcomes].flatMap(([owner, { next, error }]) => {
      if (!error && next !== "retry") return [];
      const message = error ? messageOf(error.thrown) : "It is put off again and again.";
      return { owner, message, isRetried: next === "retry" };
    });
  }

  created(): void {
    this.isInUse = true;
  }

  wrap<Options extends object>(given: Options): Options {
    const { reconcile, finalizer, reads } = given as Controlling;
    return {
      ...given,
      reconcile: this.#followed("reconcile", this.#notingThrows(reconcile.bind(given)), reads),
      finalizer: finalizer && {
        ...finalizer,
        cleanUp: this.#followed("clean-up", finalizer.cleanUp.bind(finalizer), reads),
      },
    };
  }

  async work<Next extends Outcome["next"]>(owner: string, work: () => Promise<Next>): Promise<Next> {
    if (!this.#world.mayGoOn()) return never();
    const eventsBefore = this.#events;
    this.latest = owner;
    this.#errors.delete(owner);
    this.#underWay++;
    const next = await work();
    this.#underWay--;
    const error = this.#errors.has(owner) ? { thrown: this.#errors.get(owner) } : undefined;
    this.#outcomes.set(owner, { next, error, eventsBefore });
    this.#idle = { count: this.idleCount + 1, changes: this.#world.changes.length };
    return next;
  }

  failed(owner: string, error: unknown): void {
    if (!this.#isAlive()) return;
    const { journal, options } = this.#world;
    this.#errors.set(owner, error);
    journal.add(
      "event",
      () => `${options.labels(owner)} failed: ${brief(options.secrets.mask(messageOf(error)), 160)}`,
    );
  }

  /** A reconcile that a fault has cut short has not shown that it has nothing to do. */
  get #events(): number {
    return this.#world.changes.length + this.#world.setbacks;
  }

  #notingThrows(run: UserFunction): UserFunction {
    const { alwaysThrown } = this.#world;
    return async (object, context) => {
      const kind = this.#world.kindName(object);
      try {
        const result = await run(object, context);
        alwaysThrown.set(kind, undefined);
        return result;
      } catch (error) {
        const hasReturned = alwaysThrown.has(kind) && alwaysThrown.get(kind) === undefined;
        if (!hasReturned) alwaysThrown.set(kind, messageOf(error));
        throw error;
      }
    };
  }

  #followed(name: string, run: UserFunction, reads: Controlling["reads"]): UserFunction {
    return async (object, context) => {
      const owner = describeObject({ ...object.metadata, kind: object.kind });
      const call: UserCall = {
        name: `The ${name} of ${this.#world.options.labels(owner)}`,
        waited: 0,
        contextCalls: [],
        tracks: ({ kind }) => [object, ...(reads ?? [])].some((each) => each.kind === kind),
      };
      this.#userCalls.add(call);
      try {
        const result = await run(object, this.#counting(context, owner, call));
        const [method] = call.contextCalls;
        if (method) this.#world.unawaited ??= `${call.name} returns while ${method} is under way, which stops that.`;
        return result;
      } finally {
        this.#userCalls.delete(call);
        this.#world.wake();
      }
    };
  }

  /** The same context, or its applier, with a count of the calls that are under way. */
  #counting(methods: object, owner: string, call: UserCall): object {
    const get = (target: object, key: PropertyKey): unknown => {
      const value: unknown = Reflect.get(target, key);
      if (key === "applier") return this.#counting(value as object, owner, call);
      if (typeof value !== "function") return value;
      return (...args: unknown[]): unknown => {
        if (!this.#isAlive() || !this.#world.mayGoOn()) return never();
        const result: unknown = Reflect.apply(value, target, args);
        this.#world.wake();
        if (!types.isPromise(result)) return result;
        const ended = (): void => {
          call.contextCalls.splice(call.contextCalls.indexOf(String(key)), 1);
          this.#underWay--;
        };
        call.contextCalls.push(String(key));
        this.#underWay++;
        result.then((outcome) => {
          ended();
          if (key === "applyChildren") this.#noteChildren(owner, outcome as ApplyAllResult);
          if ((key === "get" || key === "list") && !call.tracks(args[0] as TypeMeta)) {
            this.#world.untrackedReads.add(this.#world.kindName(args[0] as TypeMeta));
          }
        }, ended);
        return result;
      };
    };
    return new Proxy(methods, { get });
  }

  #noteChildren(owner: string, { kept, waiting }: ApplyAllResult): void {
    const keyOf = (child: PrunedObject): string => this.#world.keyOf(child, child.namespace, child.name);
    this.kept.set(owner, kept.map(keyOf));
    for (const child of waiting) this.#world.heldBack.set(keyOf(child), child);
  }
}
