import type { ConnectionOptions } from "../http/options.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { checkFieldManager } from "./field-manager.js";
import type { LiveObject } from "./live-object.js";
import type { MemoryOptions } from "./skip/memory.js";

/** What `createApplier` takes. */
export interface ApplierOptions extends ConnectionOptions {
  /** Who owns the applied fields. Keep it the same across restarts and releases. */
  readonly fieldManager: string;
  /** Take fields from other managers, as a controller should. With `false`, a conflict throws. Default: true. */
  readonly force?: boolean | undefined;
  /** `three-way` merges on the client, for servers older than 1.21. It is never chosen for you. */
  readonly strategy?: "server-side" | "three-way" | undefined;
  /** Where the three-way strategy keeps the last intent. Default: `gen-applyconfig/last-applied`. */
  readonly lastAppliedAnnotation?: string | undefined;
  /** Send the defaults inside a custom resource's atomic values, or some servers write on every apply. Default: true. */
  readonly fillAtomicDefaults?: boolean | undefined;
  /** Managers whose fields `apply` adopts, as `migrate` does, whenever it meets them on an object. */
  readonly migrateFrom?: readonly string[] | undefined;
  /** Bounds on what is remembered in order to skip applies. */
  readonly memory?: MemoryOptions | undefined;
}

/** What every call takes. */
export interface CallOptions {
  /** Stops waiting at once. A request that has already left may still take effect. */
  readonly signal?: AbortSignal | undefined;
}

/** What every call that writes as a manager takes. */
export interface ManagerOptions extends CallOptions {
  /** In place of the applier's. */
  readonly fieldManager?: string | undefined;
  /** Have the server check the write and answer, but store nothing. */
  readonly dryRun?: boolean | undefined;
}

/** What `apply` takes. */
export interface ApplyOptions extends ManagerOptions {
  /** In place of the applier's. */
  readonly force?: boolean | undefined;
  /** The object as last seen, for example in an informer's cache. If it shows that nothing would change, nothing is sent. */
  readonly live?: LiveObject | undefined;
}

/** An applier's options, checked and with their defaults. */
export interface Settings {
  readonly fieldManager: string;
  readonly force: boolean;
  readonly threeWay: boolean;
  readonly lastAppliedAnnotation: string;
  readonly fillAtomicDefaults: boolean;
  readonly migrateFrom: readonly string[];
}

const ANNOTATION_KEY = /^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

export function readSettings(options: Partial<ApplierOptions> = {}): Settings {
  const { strategy = "server-side", force = true, fillAtomicDefaults = true, migrateFrom = [] } = options;
  const { lastAppliedAnnotation = "gen-applyconfig/last-applied" } = options;
  const fieldManager = checkFieldManager(options.fieldManager);
  if ("dryRun" in options)
    throw new InvalidConfigError("dryRun", "this is an option of each call, not of the applier.");
  const threeWay = strategy === "three-way";
  if (!threeWay && strategy !== "server-side") {
    throw new InvalidConfigError("strategy", 'expected "server-side" or "three-way".');
  }
  if (!threeWay && options.lastAppliedAnnotation !== undefined) {
    throw new InvalidConfigError("lastAppliedAnnotation", 'only strategy: "three-way" keeps an annotation.');
  }
  if (!ANNOTATION_KEY.test(lastAppliedAnnotation)) {
    throw new InvalidConfigError(
      "lastAppliedAnnotation",
      "expected an annotation key, as in example.com/last-applied.",
    );
  }
  if (threeWay && !force) throw needsOwnership("force");
  if (threeWay && migrateFrom.length > 0) throw needsOwnership("migrateFrom");
  return {
    ...{ fieldManager, force, threeWay, lastAppliedAnnotation, fillAtomicDefaults },
    migrateFrom: checkManagers(migrateFrom, "migrateFrom"),
  };
}

/** JavaScript callers have no compiler to catch `dryrun`, and ignoring it would make the write real. */
export function refuseMisspelt(options: object): void {
  for (const key in options) {
    if (key !== "dryRun" && /^dry[-_]?run$/i.test(key))
      throw new InvalidConfigError(key, 'unknown option. Did you mean "dryRun"?');
  }
}

export function checkManagers(names: unknown, option: string): string[] {
  if (!Array.isArray(names)) throw new InvalidConfigError(option, "expected an array of field managers.");
  return names.map((name, index) => checkFieldManager(name, `${option}[${index}]`));
}

export function needsOwnership(option: string): InvalidConfigError {
  return new InvalidConfigError(option, 'this needs field ownership, which strategy: "three-way" does not use.');
}
