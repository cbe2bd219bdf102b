import type { OwnerReference } from "../../builder/metadata-types.js";
import type { Applicable, KindConstructor } from "../../builder/resource-types.js";
import type { ApplyResult } from "../apply/apply.js";
import type { UnstructuredObject } from "../helpers/unstructured.js";
import type { LiveObject } from "../live-object.js";
import type { ApplyOptions } from "../options.js";

/** What `applyAll` takes. */
export interface ApplyAllOptions extends Omit<ApplyOptions, "live"> {
  /** How many objects are applied at once. Default: 16. */
  readonly concurrency?: number | undefined;
  /** Objects as last seen, in any order, by which applies are skipped. With `prune`, the set's members serve as these. */
  readonly live?: Iterable<LiveObject> | undefined;
  /** Makes the configs a set, and deletes the objects that have left it. */
  readonly prune?: PruneOptions | undefined;
}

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
    };

/** An object that had left the set. */
export interface PrunedObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** What `applyAll` did. One object's failure does not throw, so look at `errors`. */
export interface ApplyAllResult {
  /** One for each config, in their order. */
  readonly results: readonly ConfigResult[];
  /** What was deleted, or in a dry run would be. Nothing is, after a failed apply. */
  readonly pruned: readonly PrunedObject[];
  /** Every failure to apply or to delete. Empty if all went well. */
  readonly errors: readonly Error[];
  /** The object of one of the configs, typed by its kind; undefined if its apply failed. */
  get<Result>(kind: KindConstructor<Result, unknown>, name: string, namespace?: string): Result | undefined;
}
