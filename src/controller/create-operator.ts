import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { callback } from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { groupKindOf } from "../cluster/identity.js";
import { createApplier, type Applier, type ApplierOptions, type ClusterObject, type UntypedKind } from "../index.js";
import { Cache } from "./cache.js";
import * as checks from "./checks.js";
import { endsWithin, systemClock, type Clock } from "./clock.js";
import { ControlLoop, type LoopParts, type Watched } from "./control-loop.js";
import { Events } from "./events.js";
import { Fights } from "./fights.js";
import { Hooks } from "./hooks.js";
import { Lease, type LeaseSettings } from "./lease.js";
import { operatorId } from "./marks.js";
import { messageOf, type AnyKind } from "./objects.js";
import type { Controller, Operator, OperatorOptions, OperatorStats } from "./types.js";

/** An operator applies the same objects round after round, so a memory that is too small for them all holds none. */
const REMEMBERED_APPLIES = 100_000;
/** Shorter than the 30 s after which a pod is killed by default. */
const STOP_TIMEOUT = 20_000;
/** How long `stop` waits for aborted reconciles, and for Events. */
const LAST_WAIT = 2000;

/** Makes an operator. Give it controllers with `control`, then `start` it. */
export function createOperator(options: OperatorOptions): Operator {
  const operator = new Manager(options, systemClock);
  return {
    control: (kind, controllerOptions) => operator.control(kind, controllerOptions) as Controller<never>,
    start: () => operator.start(),
    idle: () => operator.idle(),
    stop: (stopOptions) => operator.stop(stopOptions),
    stats: () => operator.stats(),
  };
}

/** Makes an operator's parts, and starts and stops them in order. */
class Manager {
  readonly #parts: LoopParts;
  /** For the Lease and Events, whose requests must neither count as the operator's applies nor wait behind them. */
  readonly #housekeeper: Applier;
  readonly #election: LeaseSettings | undefined;
  readonly #identity = `${hostname().slice(0, 63)}_${randomUUID()}`;
  readonly #controlled: AnyKind[] = [];
  readonly #loops: ControlLoop[] = [];
  #leaseKind: UntypedKind | undefined;
  #lease: Lease | undefined;
  #leading = false;
  #starting: Promise<void> | undefined;
  #stopping: Promise<void> | undefined;

  constructor(options: OperatorOptions, clock: Clock) {
    const { own, rest } = checks.splitOptions(options);
    const applier = createApplier(withLargeMemory(rest));
    const { fieldManager, namespace, strategy, kubeConfig, transport, timeout, retry, onWarning, onEvent } = rest;
    const connection = { kubeConfig, transport, timeout, retry, onWarning, onEvent };
    const hooks = new Hooks({ onWarning, onError: own.onError });
    const { warn } = hooks;
    const id = operatorId(fieldManager);
    this.#housekeeper = createApplier({
      fieldManager,
      namespace,
      strategy,
      ...connection,
      memory: { maxEntries: 100 },
    });
    this.#election = own.leaderElection;
    this.#parts = {
      applier,
      clock,
      hooks,
      id,
      fieldManager,
      migrateFrom: rest.migrateFrom ?? [],
      controlled: this.#controlled,
      hasElection: own.leaderElection !== undefined,
      cache: new Cache({ applier, clock, namespaces: own.namespaces, warn }),
      fights: new Fights(clock, warn),
      events: new Events({ applier: this.#housekeeper, clock, controller: id, instance: this.#identity, warn }),
      isLeading: () => this.#leading && (this.#lease?.isHeld() ?? true),
      leaseKind: async () => (this.#leaseKind ??= await this.#housekeeper.kind("coordination.k8s.io/v1", "Lease")),
    };
  }

  control(given: unknown, givenOptions: unknown): Controller<ClusterObject> {
    const context = { warn: this.#parts.hooks.warn };
    const kind = checks.kindArgument(given, "kind");
    const options = checks.controllerOptions(givenOptions, "", context);
    this.#refuseIfStarted("control");
    if (this.#controlled.some((other) => groupKindOf(other) === groupKindOf(kind))) {
      throw new InvalidConfigError(
        "kind",
        `${kind.kind} has a controller already. Two would delete each other's children.`,
      );
    }
    const loop = new ControlLoop(this.#parts, kind, options);
    loop.watchFamily();
    this.#controlled.push(kind);
    this.#loops.push(loop);

    const controller: Controller<ClusterObject> = {
      watches: (watched, affected, watchOptions) => {
        const wish = {
          kind: checks.kindArgument(watched, "kind"),
          affected: callback(affected, "affected") as Watched["affected"],
          selector: checks.watchesOptions(watchOptions, "", context).labelSelector ?? "",
        };
        this.#refuseIfStarted("watches");
        loop.watch(wish);
        return controller;
      },
    };
    return controller;
  }

  async start(): Promise<void> {
    if (this.#stopping) throw new InvalidConfigError("", "This operator has stopped. Create another.");
    if (this.#loops.length === 0) throw new InvalidConfigError("", "Call control before start.");
    await (this.#starting ??= this.#start().catch(async (error: unknown) => {
      // A stop that comes during the start is no fault.
      if (this.#stopping) return;
      await this.stop();
      throw error;
    }));
  }

  async idle(): Promise<void> {
    await this.#starting;
    // A fake cluster's events arrive within one turn of the event loop.
    await new Promise((resolve) => setImmediate(resolve));
    const { clock, events } = this.#parts;
    while (events.writing || this.#loops.some(({ queue }) => queue.depth + queue.running > 0)) {
      await new Promise<void>((resolve) => clock.after(2, resolve));
    }
  }

  async stop(options?: unknown): Promise<void> {
    const { timeout = STOP_TIMEOUT } = checks.stopOptions(options, "");
    await (this.#stopping ??= this.#stop(timeout));
  }

  stats(): OperatorStats {
    const { applier, cache, hooks, isLeading } = this.#parts;
    const total = (count: (loop: ControlLoop) => number): number =>
      this.#loops.reduce((sum, loop) => sum + count(loop), 0);
    const { sent, skipped } = applier.stats();
    return {
      synced: cache.synced,
      leading: isLeading(),
      queueDepth: total(({ queue }) => queue.depth),
      running: total(({ queue }) => queue.running),
      reconciles: total(({ reconciles }) => reconciles),
      errors: hooks.errors,
      sent,
      skipped,
    };
  }

  #refuseIfStarted(method: string): void {
    if (this.#starting ?? this.#stopping) throw new InvalidConfigError("", `Call ${method} before start.`);
  }

  async #start(): Promise<void> {
    const { applier, cache, clock, hooks, leaseKind } = this.#parts;
    await cache.start();
    // It warns of each table that is stale, which then proves no skip.
    await applier.verify(cache.kinds).catch((error: unknown) => {
      if (!this.#stopping) hooks.warn(`The generated code was not compared with the cluster. ${messageOf(error)}`);
    });
    if (!this.#election) return this.#lead();
    const kind = await leaseKind();
    if (this.#stopping) return;
    this.#lease = new Lease({
      ...this.#election,
      applier: this.#housekeeper,
      kind,
      clock,
      identity: this.#identity,
      warn: hooks.warn,
      onGained: () => this.#lead(),
      onLost: () => this.#abort("The Lease was lost."),
    });
    await this.#lease.start();
  }

  #lead(): void {
    if (this.#stopping) return;
    this.#leading = true;
    for (const loop of this.#loops) loop.lead();
  }

  #abort(reason: string): void {
    this.#leading = false;
    for (const loop of this.#loops) loop.abort(new Error(reason));
  }

  async #stop(timeout: number): Promise<void> {
    const { applier, cache, clock, events, hooks } = this.#parts;
    for (const { queue } of this.#loops) queue.close();
    const finished = Promise.all(this.#loops.map(({ queue }) => queue.finished()));
    const inTime = await endsWithin(clock, timeout, finished);
    this.#abort("The operator has stopped.");
    const ended = inTime || (await endsWithin(clock, LAST_WAIT, finished));
    if (!ended) hooks.warn("The operator has stopped, but a reconcile that ignores its signal is still running.");
    cache.stop();
    // While a reconcile may still act, the next leader had better wait.
    await Promise.all([this.#lease?.stop({ release: ended }), endsWithin(clock, LAST_WAIT, events.stop())]);
    await Promise.all([applier.close(), this.#housekeeper.close()]);
  }
}

/** What is not an object of options is left for the applier to refuse. */
function withLargeMemory(options: ApplierOptions): ApplierOptions {
  const memory = options.memory ?? {};
  if (typeof memory !== "object") return options;
  return { ...options, memory: { ...memory, maxEntries: memory.maxEntries ?? REMEMBERED_APPLIES } };
}
