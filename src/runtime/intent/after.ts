import { iterableOf, unchecked } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { Applicable } from "../../builder/resource-types.js";

/** A config that comes after others. `after` makes one. */
export interface Staged {
  readonly "~after": { readonly prerequisites: readonly unknown[]; readonly config: unknown };
}

/** One entry in a list of configs. What a condition leaves in place of one, as in `debug && config`, is ignored. */
export type ConfigEntry = Applicable<unknown> | Staged | undefined | null | false | "" | 0;

export const ONLY_IN_GROUPS = "The result of after() goes in the list of applyAll, diffAll or applyChildren.";

/**
 * For `applyAll`, `diffAll` and `applyChildren`: `config` is applied only once its prerequisites, which must be in the
 * same call, are ready. Until then an object of its name is neither changed nor pruned.
 */
export function after(prerequisites: Iterable<ConfigEntry>, config: ConfigEntry): Staged;
export function after(prerequisites: unknown, ...configs: unknown[]): Staged {
  const list = iterableOf(unchecked, "a list of configs, as in [deployment]")(prerequisites, "prerequisites");
  // A config that was silently dropped would be pruned.
  if (configs.length !== 1 || Array.isArray(configs[0])) {
    throw new InvalidConfigError("config", "expected one config. Call after() once for each.");
  }
  return Object.freeze({ "~after": { prerequisites: list.filter(Boolean), config: configs[0] } });
}

/** By a plain key, so that another installed copy of the package is understood. */
export function stagingOf(entry: unknown): Staged["~after"] | undefined {
  return (entry as Partial<Staged> | undefined)?.["~after"];
}

/** An entry's config, which may be falsy, and what that comes after. */
export function unwrap(entry: unknown): Staged["~after"] {
  const staging = stagingOf(entry);
  if (!staging) return { prerequisites: [], config: entry };
  const { prerequisites, config } = unwrap(staging.config);
  return { prerequisites: [...staging.prerequisites, ...prerequisites], config };
}
