import type { ClusterObject } from "../../builder/resource-types.js";
import type { Identity } from "../../cluster/identity.js";
import { configList } from "../../runtime/call-checks.js";
import type { Core } from "../../runtime/core.js";
import { applyAll } from "../../runtime/groups/apply-all.js";
import type { Given } from "../../runtime/groups/group.js";
import type { ApplyAllResult } from "../../runtime/groups/types.js";
import { after, stagingOf, type ConfigEntry } from "../../runtime/intent/after.js";
import { namedBy } from "../../runtime/intent/intent.js";
import { identityOf } from "../../runtime/intent/live-object.js";
import type { Readiness, ReadinessRule } from "../../runtime/intent/readiness-rule.js";
import { declaresConditions, readinessOf } from "../../runtime/readiness/readiness.js";
import { isSameType, untyped, type AnyKind } from "../objects.js";
import type { ApplyChildrenOptions } from "../types.js";
import { Children, type Controlled } from "./children.js";

/** How far one child has got. */
export interface ChildState extends Readiness {
  readonly identity: Identity;
  /** Why it could not be applied. */
  readonly error?: Error | undefined;
}

/** Gets the result even if there are errors in it, and a function that judges each child. */
export type OnApplied = (result: ApplyAllResult, judge: () => ChildState[]) => void;

/** Applies an owner's children, and deletes its earlier ones. */
export async function applyChildren(
  core: Core,
  controlled: Controlled,
  owner: ClusterObject,
  configs: unknown,
  options: ApplyChildrenOptions,
  onApplied?: OnApplied,
): Promise<ApplyAllResult> {
  const settings = core.groupSettings(options, true);
  // Decided once, or the children of a kind that comes back meanwhile would be left out and then pruned.
  const missing = controlled.owns.filter((kind) => controlled.cache.watches.isMissing(kind));
  const owns = controlled.owns.filter((kind) => !missing.includes(kind));
  const children = new Children(core, { ...controlled, owns }, owner, settings);
  const entries = missing.length > 0 ? configList(configs, "configs").map((entry) => without(missing, entry)) : configs;
  const given = core.readConfigs(entries, (intent, path) => children.place(intent, path));
  const result = await applyAll(core.parts, children, given, settings);
  onApplied?.(result, () => statesOf(result, given, owns, settings.readiness));
  throwAny(result.errors);
  return result;
}

/** The same entry, as if a condition had left out each config of these kinds. */
function without(kinds: readonly AnyKind[], entry: unknown): ConfigEntry {
  const staging = stagingOf(entry);
  if (staging)
    return after(
      staging.prerequisites.map((each) => without(kinds, each)),
      without(kinds, staging.config),
    );
  const isLeftOut = entry && kinds.some((kind) => isSameType(kind, namedBy(entry).identity));
  return isLeftOut ? undefined : (entry as ConfigEntry);
}

function statesOf(
  { results, waiting }: ApplyAllResult,
  given: readonly Given[],
  owns: readonly AnyKind[],
  rule: ReadinessRule | undefined,
): ChildState[] {
  const identities = new Map<unknown, Identity>(given.map(({ config, intent }) => [config, intent.identity]));
  const applied = results.flatMap(({ config, object, error }): ChildState[] => {
    const identity = identities.get(config);
    if (error && identity) return [{ identity, status: "failed", message: error.message, error }];
    if (!object) return [];
    const expectsStatus = owns.some((kind) => isSameType(kind, object) && declaresConditions(kind["~kind"]));
    return [{ identity: identityOf(untyped(object)), ...readinessOf(object, expectsStatus, rule) }];
  });
  const held = waiting.map(({ prerequisites, ...identity }): ChildState => {
    const message = `It waits for ${prerequisites.map(({ kind, name }) => `${kind} ${name}`).join(" and ")}.`;
    return { identity, status: "progressing", message };
  });
  return [...applied, ...held];
}

export function throwAny(failures: readonly Error[]): void {
  // One check of the owner can fail several children.
  const errors = [...new Set(failures)];
  if (errors.length > 1) throw new AggregateError(errors, errors.map(({ message }) => message).join("\n"));
  if (errors[0]) throw errors[0];
}
