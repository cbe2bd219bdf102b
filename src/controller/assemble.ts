import { hostname } from "node:os";
import { ENVIRONMENT, environmentOf, type Environment } from "../base/environment.js";
import { messageOf } from "../base/messages.js";
import { groupKindOf } from "../cluster/identity.js";
import { Api } from "../http/api.js";
import type { ApplierEvent } from "../http/events.js";
import type { Applier } from "../runtime/applier.js";
import { Core } from "../runtime/core.js";
import { applierOn } from "../runtime/create-applier.js";
import type { ApplierOptions } from "../runtime/intent/options.js";
import { Cache } from "./cache/cache.js";
import { Reads } from "./cache/reads.js";
import { Watches } from "./cache/watches.js";
import type { CheckedOptions } from "./checks.js";
import { operatorId } from "./children/marks.js";
import { Controllers } from "./controllers.js";
import type { LoopParts } from "./loop/control-loop.js";
import { Fights } from "./loop/fights.js";
import { Loops } from "./loop/loops.js";
import type { AnyKind } from "./objects.js";
import { Events } from "./production/events.js";
import { jsonLogger, silentLogger } from "./production/json-logger.js";
import { Leadership } from "./production/leadership.js";
import { Log } from "./production/log.js";
import { Metrics } from "./production/metrics.js";

/** An operator applies the same objects round after round, so a memory that is too small for them all holds none. */
const REMEMBERED_APPLIES = 100_000;

export interface OperatorParts extends Omit<LoopParts, "ownerKinds" | "shared"> {
  readonly controllers: Controllers;
  readonly leadership: Leadership;
  /** For the Lease and Events, whose requests must neither count as the operator's applies nor wait behind them. */
  readonly housekeeper: Applier;
  readonly apis: readonly Api[];
  /** Unique to this process. */
  readonly identity: string;
  readonly warn: (message: string) => void;
  /** Warns of each generated table that is stale, which then proves no skip. */
  verify(kinds: readonly AnyKind[]): Promise<void>;
}

/** Makes an operator's parts, and gives each the others that it needs. `given` are the options before they were checked. */
export function assemble(options: CheckedOptions, given: object): OperatorParts {
  const { namespaces, leaderElection, onError, logger, server, optional = [], ...rest } = options;
  const environment = environmentOf(given);
  const { clock, random, inspector } = environment;
  inspector?.created();
  // A simulation runs thousands of operators, which must neither print nor listen.
  const log = inspector
    ? new Log({ ...options, logger: undefined }, environment, silentLogger)
    : new Log(options, environment, jsonLogger(clock));
  const metrics = server && !inspector ? new Metrics() : undefined;
  const coreWith = (own: ApplierOptions): Core => Core.on(apiFor(own, environment, log, metrics), own, given);
  const core = coreWith({ ...rest, memory: { maxEntries: REMEMBERED_APPLIES, ...rest.memory } });
  const housekeeping = coreWith({ ...rest, force: true, migrateFrom: [], memory: { maxEntries: 100 } });
  const [applier, housekeeper] = [applierOn(core), applierOn(housekeeping)];
  const { api, discovery } = core.parts;
  const { warn } = api;
  const identity = `${hostname().slice(0, 63)}_${random.uuid()}`;

  const watches = new Watches({ api, discovery, namespaces, optional: optional as AnyKind[], onOptionalKind });
  const cache = new Cache({ watches, applier, clock });
  const reads = new Reads(api, cache);
  const leadership = new Leadership({
    cache,
    clock,
    log,
    warn,
    onLead: () => controllers.loops.forEach((loop) => loop.lead()),
    onLost: () => controllers.loops.forEach((loop) => loop.abort(new Error("This replica no longer leads."))),
  });
  const reporter = { controller: operatorId(rest.fieldManager), instance: identity };
  const parts = {
    core: core.observedBy(cache).observedBy(reads),
    cache,
    reads,
    clock,
    random,
    inspector,
    log,
    metrics,
    fights: new Fights(clock, warn),
    loops: new Loops(warn),
    events: new Events({ applier: housekeeper, clock, random, ...reporter, warn }),
    isLeading: leadership.isLeading,
  };
  const controllers: Controllers = new Controllers(parts);
  return {
    ...parts,
    controllers,
    leadership,
    housekeeper,
    apis: [api, housekeeping.parts.api],
    identity,
    warn,
    verify,
  };

  function onOptionalKind(kind: AnyKind): void {
    const isMissing = watches.isMissing(kind);
    log.write("info", {}, `${groupKindOf(kind)} is ${isMissing ? "no longer" : "now"} served`);
    if (!isMissing) void verify([kind]);
    controllers.kindChanged(kind);
  }

  async function verify(kinds: readonly AnyKind[]): Promise<void> {
    // The comparison would take most of the time of each simulated start.
    if (inspector) return;
    await applier.verify(kinds).catch((error: unknown) => {
      if (!watches.signal.aborted) warn(`The generated code was not compared with the cluster. ${messageOf(error)}`);
    });
  }
}

/** Its warnings go to the log, and its requests are counted. */
function apiFor(options: ApplierOptions, environment: Environment, log: Log, metrics: Metrics | undefined): Api {
  const count = (event: ApplierEvent): unknown => {
    if (event.type === "request") metrics?.requested(event, api.host);
    return options.onEvent?.(event);
  };
  const onEvent = metrics ? count : options.onEvent;
  const api: Api = new Api({ ...options, onWarning: log.warning, onEvent, [ENVIRONMENT]: environment });
  return api;
}
