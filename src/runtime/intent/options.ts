import type { ConnectionOptions } from "../../http/options.js";
import type { LiveObject } from "./live-object.js";
import type { ReadinessRule } from "./readiness-rule.js";

/** What `createApplier` takes. */
export interface ApplierOptions extends ConnectionOptions {
  /** Who owns the applied fields. Keep it the same across restarts and releases. */
  readonly fieldManager: string;
  /** For objects that name none. Default: that of the kubeconfig's context, or of the pod. */
  readonly namespace?: string | undefined;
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
  /** Judges objects in every wait, after the call's own `readiness` and before the built-in rules. */
  readonly readiness?: ReadinessRule | undefined;
  /** Bounds on what is remembered in order to skip applies. */
  readonly memory?: MemoryOptions | undefined;
}

/** Bounds on what an applier remembers of its applies. All but the newest are kept as small digests. */
export interface MemoryOptions {
  /** How many applies are remembered; the least recently used goes first. Default: 10,000. */
  readonly maxEntries?: number | undefined;
  /** Milliseconds for which a reply justifies skipping. Default: one hour. */
  readonly maxAge?: number | undefined;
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
  /** Leave an object that exists as it is, even one that another process creates at the same moment. */
  readonly createOnly?: boolean | undefined;
  /** If only an immutable field is in the way, delete the object and create it anew. */
  readonly recreate?: boolean | undefined;
}

/** Who writes and how: a call's options, with the applier's where it has none. */
export interface WriteSettings extends CallOptions {
  readonly fieldManager: string;
  readonly force: boolean;
  readonly migrateFrom: readonly string[];
  readonly dryRun?: boolean | undefined;
}

/** One object of options often serves several calls, so a call ignores those of these that it has no use for. */
export const CALL_OPTIONS: readonly string[] = [
  ...["fieldManager", "force", "dryRun", "signal", "live", "createOnly", "recreate", "from", "next", "labelSelector"],
  ...["fieldSelector", "uid", "resourceVersion", "propagationPolicy", "prune", "concurrency", "wait", "onProgress"],
  ...["until", "readiness", "memory", "onWarning", "onEvent"],
];

/** A function that needs no applier ignores an applier's options too. */
export const SHARED_OPTIONS: readonly string[] = [
  ...CALL_OPTIONS,
  ...["namespace", "strategy", "lastAppliedAnnotation", "fillAtomicDefaults", "migrateFrom"],
  ...["kubeConfig", "transport", "timeout", "retry"],
];
