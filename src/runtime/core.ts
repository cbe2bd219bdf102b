import type { OptionsCheck } from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { oncePerText } from "../base/warn.js";
import type { Applicable } from "../builder/resource-types.js";
import { Discovery } from "../cluster/discovery.js";
import { ExpiringCache } from "../cluster/expiring-cache.js";
import { Objects } from "../cluster/objects.js";
import { Schemas } from "../cluster/schemas.js";
import { ServerSupport } from "../cluster/server-support.js";
import type { Api } from "../http/api.js";
import { configList } from "./call-checks.js";
import type { Given, GroupSettings } from "./groups/group.js";
import type { ApplyAllOptions } from "./groups/types.js";
import { unwrap } from "./intent/after.js";
import { readIntent, type Intent } from "./intent/intent.js";
import type { ApplierOptions, CallOptions, ManagerOptions, WriteSettings } from "./intent/options.js";
import { Tables } from "./intent/tables.js";
import type { Parts } from "./operations/parts.js";
import { DEFAULT_TIMEOUT } from "./operations/wait.js";
import { combineRules } from "./readiness/own-rules.js";
import { Skipper, type Memory } from "./skip/skipper.js";
import { ServerSide } from "./strategy/server-side/server-side.js";
import { needsOwnership, ThreeWay } from "./strategy/three-way/three-way.js";
import type { Observer } from "./writer/observer.js";
import { WriteLog } from "./writer/write-log.js";
import { Writer } from "./writer/writer.js";

/** What an applier's methods, and an operator's, have behind them: the parts, and the defaults for each call. */
export class Core {
  readonly parts: ReturnType<typeof assemble>;
  readonly options: ApplierOptions;
  /** The options as the user gave them, which a call may repeat. */
  readonly inForce: object;
  /** Of the reconcile that this core serves, if it serves one. Every call aborts with it. */
  readonly #signal: AbortSignal | undefined;

  private constructor(parts: Core["parts"], options: ApplierOptions, inForce: object, signal?: AbortSignal) {
    this.parts = parts;
    this.options = options;
    this.inForce = inForce;
    this.#signal = signal;
  }

  /** `options` are already checked. */
  static on(api: Api, options: ApplierOptions, given: object = options): Core {
    return new Core(assemble(api, options), options, { ...given });
  }

  /** The same core, whose writes one more observer is told of. */
  observedBy(observer: Observer, signal = this.#signal): Core {
    const parts = { ...this.parts, writer: this.parts.writer.observedBy(observer) };
    return new Core(parts, this.options, this.inForce, signal);
  }

  /** A call's checked options, with the applier's where it has none. */
  settings<Options extends ManagerOptions>(options: Options): Options & WriteSettings {
    const { fieldManager, force = true, migrateFrom: former = [] } = this.options;
    const [own, outer] = [options.signal, this.#signal];
    const signal = own && outer ? AbortSignal.any([own, outer]) : (own ?? outer);
    // An operator applies only a little to what is not its child, so adopting others' fields there would erase them.
    const migrateFrom = outer ? former.filter((name) => name === (options.fieldManager ?? fieldManager)) : former;
    return { fieldManager, force, migrateFrom, ...options, signal };
  }

  read<Options extends CallOptions>(check: OptionsCheck<Options>, options: unknown): Options & WriteSettings {
    return this.settings(check(options, "", this.inForce));
  }

  /** `isGroup`: the call is on a set or on children, and not only on several objects. */
  groupSettings<Options extends ApplyAllOptions & Pick<GroupSettings, "keep" | "deleteData">>(
    { concurrency = 16, wait, ...options }: Options,
    isGroup: boolean,
  ): Omit<Options, "concurrency" | "wait"> & GroupSettings {
    const timeout = (typeof wait === "object" ? wait.timeout : undefined) ?? DEFAULT_TIMEOUT;
    const forceIsExplicit = (options.force ?? this.options.force) === true;
    const migration = isGroup && { migrateFrom: this.options.migrateFrom ?? [] };
    return {
      ...this.settings(options),
      ...migration,
      forceIsExplicit,
      readiness: combineRules(options.readiness, this.options.readiness),
      concurrency,
      wait: wait ? { timeout } : undefined,
    };
  }

  readIntent(config: unknown, path = ""): Intent {
    return readIntent(config, this.options.fillAtomicDefaults ?? true, path);
  }

  /** What a condition leaves in place of a config is ignored. */
  readConfigs(configs: unknown, adapt: (intent: Intent, path: string) => Intent = (intent) => intent): Given[] {
    return configList(configs, "configs").flatMap((entry, index) => {
      const path = `configs[${index}]`;
      const { config, prerequisites } = unwrap(entry);
      if (!config) return [];
      const intent = adapt(this.readIntent(config, path), path);
      return { config: config as Applicable<unknown>, intent, path, prerequisites };
    });
  }
}

/** Makes an applier's parts, and gives each the others that it needs. The strategy is chosen here, and only here. */
function assemble(api: Api, options: ApplierOptions): Parts & { readonly memory: Memory } {
  const { namespace, lastAppliedAnnotation, force = true, migrateFrom = [] } = options;
  const threeWay = options.strategy === "three-way";
  if (threeWay && !force) throw needsOwnership("force");
  if (threeWay && migrateFrom.length > 0) throw needsOwnership("migrateFrom");
  if (!threeWay && lastAppliedAnnotation !== undefined) {
    throw new InvalidConfigError("lastAppliedAnnotation", 'only strategy: "three-way" keeps an annotation.');
  }

  const warn = oncePerText(api.warn);
  const { maxEntries = 10_000, maxAge = 3_600_000 } = options.memory ?? {};
  const objects = new Objects(api);
  const discovery = new Discovery(api, namespace);
  const schemas = new Schemas(api, discovery);
  const tables = new Tables(schemas, api.clock, warn);
  const support = new ServerSupport(api);
  const memory: Memory = new ExpiringCache(maxEntries, maxAge, api.clock);
  const done = new ExpiringCache<true>(maxEntries, maxAge, api.clock);
  const log = new WriteLog(maxEntries);
  const writer = new Writer({ objects, discovery, log, warn: api.warn, environment: api, observers: [] });
  const strategy = threeWay
    ? new ThreeWay(tables, support, lastAppliedAnnotation ?? "gen-applyconfig/last-applied")
    : new ServerSide({ support, tables, reader: objects, done, warn }, new Skipper(memory, tables, maxEntries));
  const counts = { sent: 0, skipped: 0 };
  return { api, reader: objects, writer, strategy, discovery, schemas, tables, support, counts, done, warn, memory };
}
