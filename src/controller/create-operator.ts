import type { AddressInfo } from "node:net";
import { abortable, onAbort } from "../base/abort.js";
import { withDeadline, type Clock } from "../base/clock.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { messageOf } from "../base/messages.js";
import { groupKindOf } from "../cluster/identity.js";
import type { UnstructuredBuilder } from "../runtime/helpers/unstructured.js";
import { assemble, type OperatorParts } from "./assemble.js";
import * as checks from "./checks.js";
import type { AnyKind } from "./objects.js";
import { defaultLeaseName } from "./production/leadership.js";
import type { LeaseSettings } from "./production/lease.js";
import { rbacFor } from "./production/rbac.js";
import { serve, type Pages } from "./production/server.js";
import type { Controller, Operator, OperatorOptions, OperatorStats } from "./types.js";

/** Shorter than the 30 s after which a pod is killed by default. */
const STOP_TIMEOUT = 20_000;
/** How long `stop` waits for aborted reconciles, and for Events. */
const LAST_WAIT = 2000;
const SIGNALS = ["SIGINT", "SIGTERM"];

/** Makes an operator. Give it controllers with `control`, then `run` it. */
export function createOperator(options: OperatorOptions): Operator {
  const checked = checks.operatorOptions(options, "");
  const parts = assemble(checked, options);
  const operator = new Manager(parts, checked);
  return {
    control: (kind, controllerOptions) => parts.controllers.add(kind, controllerOptions) as Controller<never>,
    run: () => operator.run(),
    rbac: (rbacOptions) => operator.rbac(rbacOptions),
    start: () => operator.start(),
    idle: () => operator.idle(),
    stop: (stopOptions) => operator.stop(stopOptions),
    stats: () => operator.stats(),
  };
}

/** Starts and stops an operator's parts in order. */
class Manager {
  readonly #parts: OperatorParts;
  readonly #options: checks.CheckedOptions;
  readonly #stopped = new AbortController();
  #starting: Promise<void> | undefined;
  #stopping: Promise<void> | undefined;

  constructor(parts: OperatorParts, options: checks.CheckedOptions) {
    this.#parts = parts;
    this.#options = options;
  }

  rbac(given: unknown): UnstructuredBuilder[] {
    const options = checks.rbacOptions(given, "");
    if (this.#parts.controllers.loops.length === 0) throw new InvalidConfigError("", "Call control before rbac.");
    const { namespaces, namespace: home = options.namespace, migrateFrom = [] } = this.#options;
    const election = this.#election;
    const lease = election && { name: election.name, namespace: election.namespace ?? home };
    return rbacFor(
      this.#parts.controllers.loops,
      { namespaces, home, lease, migrates: migrateFrom.length > 0 },
      options,
    );
  }

  async run(): Promise<void> {
    const { log } = this.#parts;
    log.isOn = true;
    const stopListening = (): void => SIGNALS.forEach((signal) => process.off(signal, onSignal));
    const onSignal = (signal: string): void => {
      // So that a second signal ends the process at once.
      stopListening();
      log.write("info", { signal }, "Stopping");
      void this.stop();
    };
    for (const signal of SIGNALS) process.on(signal, onSignal);
    try {
      await this.start();
      await new Promise<void>((resolve) => (this.#stopping ? resolve() : onAbort(this.#stopped.signal, resolve)));
      await this.#stopping;
    } finally {
      stopListening();
    }
  }

  async start(): Promise<void> {
    if (this.#stopping) throw new InvalidConfigError("", "This operator has stopped. Create another.");
    if (this.#parts.controllers.loops.length === 0) throw new InvalidConfigError("", "Call control before start.");
    await (this.#starting ??= abortable(this.#start(), this.#stopped.signal).catch(async (error: unknown) => {
      // A stop that comes during the start is no error.
      if (this.#stopping) return;
      this.#parts.log.write("error", { error: messageOf(error) }, "The operator cannot start");
      await this.stop();
      throw error;
    }));
  }

  async idle(): Promise<void> {
    await this.#starting;
    const { controllers, leadership, clock, events } = this.#parts;
    for (;;) {
      // A fake cluster's events arrive within one turn of the event loop. No timer is used, since a test may have faked them.
      await new Promise<void>((resolve) => clock.soon(resolve));
      const queues = controllers.loops.map(({ queue }) => queue).filter(({ depth, running }) => depth + running > 0);
      const busy = events.writing ?? leadership.catchingUp ?? queues[0]?.finished();
      if (!busy) return;
      await busy;
    }
  }

  async stop(options?: unknown): Promise<void> {
    const { timeout = STOP_TIMEOUT } = checks.stopOptions(options, "");
    await (this.#stopping ??= this.#stop(timeout));
  }

  stats(): OperatorStats {
    const { core, cache, controllers, isLeading } = this.#parts;
    const { sent, skipped } = core.parts.counts;
    return {
      synced: cache.synced,
      leading: isLeading(),
      queueDepth: controllers.total(({ queue }) => queue.depth),
      running: controllers.total(({ queue }) => queue.running),
      reconciles: controllers.total(({ reconciles }) => reconciles),
      errors: controllers.total(({ errors }) => errors),
      sent,
      skipped,
    };
  }

  get #election(): LeaseSettings | undefined {
    const { fieldManager, namespaces, leaderElection = checks.leaderElection(true, "leaderElection") } = this.#options;
    if (!leaderElection) return undefined;
    return {
      ...leaderElection,
      name: leaderElection.name ?? defaultLeaseName(fieldManager, this.#parts.controllers.loops, namespaces),
    };
  }

  async #start(): Promise<void> {
    const { controllers, leadership, cache, reads, housekeeper, identity, inspector, log, warn } = this.#parts;
    controllers.close();
    controllers.refuseUnused((this.#options.optional ?? []) as AnyKind[]);
    await this.#serve();
    const clock = inspector?.leaseClock ?? this.#parts.clock;
    const election = this.#election;
    await leadership.start(election && { ...election, applier: housekeeper, clock, identity, warn }, async () => {
      await Promise.all([reads.start(), cache.start()]);
      // A built-in kind that is only read is not worth the memory of its group's schemas.
      const read = controllers.loops.flatMap((loop) => loop.reads).filter((kind) => kind["~kind"].custom);
      await this.#parts.verify([...cache.kinds, ...read].filter((kind) => !cache.watches.isMissing(kind)));
    });
    if (this.#stopping) return;
    const missing = this.#options.optional?.filter((kind) => cache.watches.isMissing(kind)).map(groupKindOf);
    const fields = {
      controllers: controllers.loops.map(({ name }) => name),
      namespaces: this.#options.namespaces,
      missing,
    };
    log.write("info", fields, leadership.isLeading() ? "Started" : "Started, and standing by for the Lease");
  }

  /** Before the caches are filled, so that a slow start is not taken for a dead operator. */
  async #serve(): Promise<void> {
    const { controllers, cache, metrics, fights, loops, log } = this.#parts;
    if (!this.#options.server || !metrics) return;
    const pages: Pages = {
      healthz: () => {
        const stuck = controllers.loops.find(({ isStuck }) => isStuck);
        return stuck ? `A reconcile of ${stuck.name} ignores its timeout.` : cache.watches.failure;
      },
      readyz: () => (cache.synced && !this.#stopping ? undefined : "The caches are not current."),
      metrics: () =>
        metrics.text({ ...this.stats(), lease: this.#election?.name, fights: fights.count, loops: loops.count }),
    };
    const server = await serve(this.#options.server, pages, this.#stopped.signal);
    const { address, port } = server.address() as AddressInfo;
    log.write("info", { address, port }, "Serving /healthz, /readyz and /metrics");
  }

  async #stop(timeout: number): Promise<void> {
    const { controllers, leadership, cache, clock, events, apis, log, warn } = this.#parts;
    controllers.close();
    leadership.takeNoTerm();
    for (const { queue } of controllers.loops) queue.close();
    const finished = Promise.all(controllers.loops.map(({ queue }) => queue.finished()));
    const inTime = await endsWithin(clock, timeout, finished);
    leadership.end();
    const ended = inTime || (await endsWithin(clock, LAST_WAIT, finished));
    if (!ended) warn("The operator has stopped, but a reconcile that ignores its signal is still running.");
    cache.stop();
    this.#stopped.abort();
    // While a reconcile may still act, the next leader had better wait.
    await Promise.all([leadership.stopCompeting({ release: ended }), endsWithin(clock, LAST_WAIT, events.stop())]);
    // Nothing waits for what is still under way, such as discovery.
    await Promise.all(apis.map((api) => api.close({ abandon: true })));
    log.write("info", {}, "Stopped");
  }
}

/** Whether a promise, which must not reject, resolves in time. */
function endsWithin(clock: Clock, limit: number, work: Promise<unknown>): Promise<boolean> {
  return withDeadline(clock, limit, undefined, (signal) => abortable(work, signal)).then(
    () => true,
    () => false,
  );
}
