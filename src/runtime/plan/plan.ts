import { flag, optionsOf } from "../../base/arguments.js";
import type { Applicable } from "../../builder/resource-types.js";
import { storedForm } from "../../built-ins/stored-form.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { BEFORE_FIRST_APPLY, readEntries } from "../../merge/managed-fields.js";
import { applyIntent, recordUpdate, type Applied, type Owned } from "../../merge/ownership.js";
import type { Kind } from "../../schema/kind.js";
import { checkController } from "../intent/owner-references.js";
import { withoutStrayRollingUpdate } from "../quirks/rolling-update.js";
import { checkFieldManager } from "../intent/field-manager.js";
import { readLiveAs, type LiveObject } from "../intent/live-object.js";
import { SHARED_OPTIONS } from "../intent/options.js";
import { failedPrecondition, intentFor, readIntent, type Intent } from "../intent/intent.js";
import { conflictsOf } from "../ownership/conflicts.js";
import { asStored } from "./as-stored.js";
import { changesBetween } from "./changes.js";
import { planResult, type Plan } from "./plan-result.js";

/** What `plan` takes. Give it the values that the applier has. */
export interface PlanOptions {
  /** Who would apply. */
  readonly fieldManager: string;
  /** Default: true. */
  readonly force?: boolean | undefined;
  /** Default: true. */
  readonly fillAtomicDefaults?: boolean | undefined;
}

const checkOptions = /*@__PURE__*/ optionsOf<PlanOptions>(
  { fieldManager: checkFieldManager, force: flag, fillAtomicDefaults: flag },
  { required: ["fieldManager"], ignored: SHARED_OPTIONS },
);

/**
 * Works out offline what applying a config to `live` would do; `undefined` stands for an absent object. It cannot see
 * admission, validation, or a default that differs by server version: `applier.diff` can.
 */
export function plan(config: Applicable<unknown>, live: LiveObject | undefined, options: PlanOptions): Plan {
  const { fieldManager, force = true, fillAtomicDefaults = true } = checkOptions(options, "");
  return planIntent(readIntent(config, fillAtomicDefaults), live ?? undefined, fieldManager, force);
}

export function planIntent(intent: Intent, live: LiveObject | undefined, manager: string, force: boolean): Plan {
  const { kind, before, applied } = merge(intent, live, manager);
  const object = asStored(kind, intent.subresource, before.object, applied.object);
  const changes = changesBetween(kind.schema, { ...before, object: storedForm(before.object) }, { ...applied, object });
  const conflicts = force ? [] : conflictsOf(applied);
  return planResult(intent.identity, { creates: live === undefined, changes, conflicts });
}

/** The paths that an apply would remove, or reset to a built-in default. */
export function removalsOf(intent: Intent, live: LiveObject, manager: string): string[] {
  const { kind, before, applied } = merge(intent, live, manager);
  const object = kind.custom ? asStored(kind, intent.subresource, before.object, applied.object) : applied.object;
  const changes = changesBetween(kind.schema, before, { ...applied, object });
  return changes.filter(({ type }) => type === "remove").map(({ path }) => path);
}

function merge(
  intent: Intent,
  live: LiveObject | undefined,
  manager: string,
): { kind: Kind; before: Owned; applied: Applied } {
  const { kind, subresource } = intent;
  if (!kind) throw new InvalidConfigError("", "An unstructured config has no schema to plan by. Use applier.diff.");
  if (subresource === "scale") throw new InvalidConfigError("", "A Scale cannot be planned offline. Use applier.diff.");

  const before = live === undefined ? nothingYet(intent) : readOwned(kind, intent, live);
  const { body } = intentFor(intent, before.object, manager);
  const applied = applyIntent(kind, before, body, { manager, subresource }, "empty");
  return { kind, before, applied: { ...applied, object: withoutStrayRollingUpdate(applied.object, body) } };
}

function nothingYet({ subresource, preconditions }: Intent): Owned {
  const path = subresource ?? (preconditions.uid && "metadata.uid");
  if (path) throw new InvalidConfigError(path, "there is no live object, so the apply would fail.");
  return { object: {}, entries: [] };
}

function readOwned(kind: Kind, { identity, preconditions, subresource, body }: Intent, live: LiveObject): Owned {
  const object = readLiveAs(live, identity);
  const failed = failedPrecondition(preconditions, object);
  if (failed)
    throw new InvalidConfigError(`metadata.${failed}`, "the live object has another, so the apply would fail.");
  if (!subresource) checkController(identity, body, object);
  const entries = readEntries(object);
  if (entries.length > 0) return { object, entries };
  return { object, entries: recordUpdate(kind, { object: {}, entries }, object, { manager: BEFORE_FIRST_APPLY }) };
}
