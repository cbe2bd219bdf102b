import type { FreeForm } from "../../builder/builder-types.js";
import type { ObjectMeta, OwnerReference } from "../../builder/metadata-types.js";
import type { Applicable, KindConstructor } from "../../builder/resource-types.js";
import type { UnstructuredObject } from "../helpers/unstructured.js";
import type { ConfigEntry } from "../intent/after.js";
import type { LiveObject } from "../intent/live-object.js";
import type { ApplyOptions, ManagerOptions } from "../intent/options.js";
import type { Readiness, ReadinessRule } from "../intent/readiness-rule.js";
import type { ApplyResult } from "../operations/apply.js";
import type { Plan } from "../plan/plan-result.js";

/** The configs of a set. What a condition leaves in place of one, as in `debug && config`, is ignored. */
export type Configs = Iterable<ConfigEntry>;

/** A config as plain data, as a predicate gets it. */
export interface PlainConfig extends FreeForm {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta & { name: string };
}

/** What `applyAll` takes. */
export interface ApplyAllOptions extends Omit<ApplyOptions, "live" | "createOnly" | "recreate"> {
  /** How many objects are applied at once. Default: 16. */
  readonly concurrency?: number | undefined;
  /** Objects as last seen, in any order, by which applies are skipped. With `prune`, the set's members serve as these. */
  readonly live?: Iterable<LiveObject> | undefined;
  /** Makes the configs a set, and deletes the objects that have left it. */
  readonly prune?: PruneOptions | undefined;
  /** As for `apply`: for every config, or for those that a predicate accepts. */
  readonly createOnly?: boolean | ((config: PlainConfig) => boolean) | undefined;
  /** As for `apply`: for every config, or for those that a predicate accepts. */
  readonly recreate?: boolean | ((config: PlainConfig) => boolean) | undefined;
  /** Waits until every object is ready before anything is pruned, and until that is gone. Default: 300,000 ms for each. */
  readonly wait?: boolean | { readonly timeout?: number | undefined } | undefined;
  /** Judges each object that is waited for, before the applier's `readiness` and the built-in rules do. */
  readonly readiness?: ReadinessRule | undefined;
  /** Gets each object as it is applied, becomes ready, or is pruned. An error that it throws fails nothing. */
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

/** What `diffAll` takes. It accepts the other options of `applyAll` too, so that one object can serve both. */
export type DiffAllOptions = Omit<ApplyAllOptions, "dryRun" | "live" | "wait" | "onProgress">;

/** What `deleteSet` takes. With `wait`, each group of objects is gone before the next is deleted. */
export interface DeleteSetOptions
  extends ManagerOptions, Pick<ApplyAllOptions, "concurrency" | "wait" | "onProgress"> {}

/** Names a set, which is recorded in the ApplySet format. */
export interface PruneOptions {
  /** The name of the Secret that records the set. */
  readonly applySet: string;
  /** That Secret's namespace. Members may be anywhere. */
  readonly namespace: string;
  /** Allows a set with no configs, which deletes every member. */
  readonly allowEmpty?: boolean | undefined;
  /** An owner for that Secret, so that it is deleted along with the owner. */
  readonly owner?: OwnerReference | undefined;
  /** An object that this accepts leaves the set without being deleted. So do its namespace and its CRD. */
  readonly keep?: ((object: UnstructuredObject) => boolean) | undefined;
  /**
   * Allows deleting what holds data: a claim, a volume, an object that was applied with `createOnly`, and a Namespace or
   * a CRD with others' objects in it. For every such object, or for those that a predicate accepts.
   */
  readonly deleteData?: boolean | ((object: UnstructuredObject) => boolean) | undefined;
  /** Forces the applies, and makes objects that existed before the set's own: another set's, or a set of kubectl's too. */
  readonly adopt?: boolean | undefined;
}

/** What became of one config. */
export type ConfigResult =
  | (ApplyResult<UnstructuredObject> & {
      readonly config: Applicable<unknown>;
      readonly error?: undefined;
      /** In a dry run: it needs a namespace, a CRD or an object that is not stored yet, so `object` is only the config. */
      readonly unchecked?: true;
    })
  | {
      readonly config: Applicable<unknown>;
      readonly outcome: "failed";
      readonly error: Error;
      readonly object?: undefined;
      readonly unchecked?: undefined;
      readonly recreated?: undefined;
    }
  | {
      readonly config: Applicable<unknown>;
      /** It comes `after` something that is not ready. */
      readonly outcome: "waiting";
      readonly error?: undefined;
      readonly object?: undefined;
      readonly unchecked?: undefined;
      readonly recreated?: undefined;
    };

/** An object that had left the set. */
export interface PrunedObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** An object that has no config any longer, and was not deleted. */
export interface KeptObject extends PrunedObject {
  /** For people. */
  readonly reason: string;
}

/** An object whose config was not applied, since it comes `after` something that is not ready. */
export interface WaitingObject extends PrunedObject {
  /** Those that are not ready, and why. One whose apply was refused has `failed` too. */
  readonly prerequisites: readonly (PrunedObject & Readiness)[];
  /** The same for people. */
  readonly reason: string;
}

/** One step of `applyAll` or `deleteSet`. As text it reads `Deployment prod/web ready`. */
export interface Progress extends PrunedObject {
  /** The outcome of its apply, or what became of it afterwards. */
  readonly type: "created" | "recreated" | "applied" | "skipped" | "waiting" | "ready" | "pruned" | "kept" | "failed";
  /** Why it failed. */
  readonly error?: Error | undefined;
  /** Why it was kept, or waits. */
  readonly reason?: string | undefined;
  toString(): string;
}

/** What `deleteSet` did. */
export interface DeleteSetResult {
  /** What was deleted, or in a dry run would be. */
  readonly pruned: readonly PrunedObject[];
  /** What was not deleted, and why. */
  readonly kept: readonly KeptObject[];
  /** Empty, unless this is the `result` of an `ApplyAllError`. */
  readonly errors: readonly Error[];
}

/** What `applyAll` did. */
export interface ApplyAllResult {
  /** One for each config, in their order, but none for an exact repeat. */
  readonly results: readonly ConfigResult[];
  /** What was not applied for want of a prerequisite. A set waits for those, so it has any only after a failure. */
  readonly waiting: readonly WaitingObject[];
  /** What was deleted, or in a dry run would be. Nothing is, after a failed apply or wait. */
  readonly pruned: readonly PrunedObject[];
  /** What has no config any longer and was not deleted, and why. */
  readonly kept: readonly KeptObject[];
  /** Every failure to apply, to become ready or to delete. Empty, unless this is the `result` of an `ApplyAllError`. */
  readonly errors: readonly Error[];
  /** The object of one of the configs, typed by its kind; undefined if its apply failed, or waits. */
  get<Result>(kind: KindConstructor<Result, unknown>, name: string, namespace?: string): Result | undefined;
}

/** What `applyAll` would do. */
export interface SetPlan extends DeleteSetResult {
  /** It would change, delete and fail at nothing. */
  readonly noop: boolean;
  /** One for each config that would not fail, in their order. */
  readonly plans: readonly Plan[];
  /** The same for a person to read, less the objects that are up to date. */
  toString(): string;
}
