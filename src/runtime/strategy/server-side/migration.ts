// The step of an apply that makes ours what it may have to remove, such as the fields of former managers.
import type { JsonObject } from "../../../base/json.js";
import type { Written } from "../../../cluster/objects.js";
import { hasStatus } from "../../../cluster/refusals.js";
import { isEmptySet, type FieldSet } from "../../../fieldpath/field-set.js";
import { sideManager } from "../../intent/field-manager.js";
import { intentFor, type Intent } from "../../intent/intent.js";
import { adoptFields, type AdoptionParts } from "../../migration/adopt-fields.js";
import { moveEntries, movesOf } from "../../migration/move-entries.js";
import { hasFieldsToAdopt, needsTracking, type Adoption } from "../../ownership/adoption.js";
import { ApplyConflictError, conflictsOf } from "../../ownership/conflicts.js";
import { versionFaultOf } from "../../quirks/entry-versions.js";
import { guarded } from "../../writer/guard.js";
import type { Turn } from "../../writer/turn.js";
import { applyPatch } from "../apply-patch.js";
import type { ApplyRequest } from "../strategy.js";
import { claim, leftoversAhead, type LeftoverParts } from "./leftovers.js";
import { mergeOnClient, writeMerged } from "./repair.js";

export type MigrationParts = AdoptionParts & LeftoverParts;

/** What an apply's refusal or reply has shown. */
export interface Findings {
  /** An entry's version makes every apply fail. */
  readonly blocked?: boolean;
  readonly leftovers?: FieldSet;
}

/** A repair writes under a name of its own, whose fields are adopted in the same way. */
function adoptionOf({ manager, formerManagers }: Turn, { subresource }: Intent): Adoption {
  const only = subresource === "status" ? "status" : "main";
  return { fieldManager: manager, from: [...formerManagers, sideManager(manager, "repair")], only };
}

export function needsAdoption(turn: Turn, intent: Intent, stored: JsonObject): boolean {
  return hasFieldsToAdopt(stored, adoptionOf(turn, intent));
}

export function needsMigration(turn: Turn, intent: Intent, stored: JsonObject): boolean {
  return needsTracking(stored, turn.formerManagers) || needsAdoption(turn, intent, stored);
}

/** Whether the version of an entry that is ours, or is about to be, may be why every apply fails. */
export function mayBeBlockedByUs(turn: Turn, intent: Intent, stored: JsonObject): boolean {
  const moves = movesOf(stored, turn.ref.apiVersion, [turn.manager, ...turn.formerManagers]);
  return moves.length > 0 || needsAdoption(turn, intent, stored);
}

export function isConflictWithFormerManagers({ formerManagers }: Turn, error: unknown): boolean {
  return (
    error instanceof ApplyConflictError && error.conflicts.every(({ manager }) => formerManagers.includes(manager))
  );
}

export async function migrateFor(
  parts: MigrationParts,
  turn: Turn,
  intent: Intent,
  stored: JsonObject,
  { blocked, leftovers }: Findings = {},
): Promise<JsonObject> {
  const pinned = intent.preconditions.resourceVersion !== undefined;
  let object = stored;
  if (needsMigration(turn, intent, object)) {
    const kind = await parts.tables.require(intent, turn.signal);
    ({ object } = await adoptFields(parts, turn, object, { ...adoptionOf(turn, intent), kind, pinned }));
  }
  if (blocked) object = await moveEntries(parts, turn, object, [turn.manager, ...turn.formerManagers], pinned);
  const fields = leftovers ?? leftoversAhead(parts, turn, intent, object);
  return isEmptySet(fields) ? object : claim(turn, intent, object, fields);
}

/** A dry run stores no migration for an apply to build on, so both are merged here and tried as one patch. */
export async function rehearseMigration(
  parts: MigrationParts,
  turn: Turn,
  { intent: given, force }: ApplyRequest,
  findings: Findings = {},
): Promise<Written> {
  let { blocked = false } = findings;
  // This finds a config that does not fit the schema, which a patch would let through. The rest shows below.
  await applyPatch(turn, given, true).catch((error: unknown) => {
    if (versionFaultOf(error)) blocked = true;
    else if (!hasStatus(error, 422)) throw error;
  });
  return guarded(turn, { preconditions: given.preconditions }, async (stored) => {
    if (!stored) return applyPatch(turn, given, true);
    const kind = await parts.tables.require(given, turn.signal);
    const intent = intentFor(given, stored, turn.manager);
    const migrated = await migrateFor(parts, turn, intent, stored, { ...findings, blocked });
    const merged = mergeOnClient(kind, migrated, intent, turn.manager);
    if (!force && merged.conflicts.length > 0) throw new ApplyConflictError(turn.ref, conflictsOf(merged));
    return { object: await writeMerged(turn, intent, stored, merged), created: false };
  });
}
