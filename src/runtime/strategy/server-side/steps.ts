// One server-side apply is usually one request. It takes more where a server would otherwise do the wrong thing.
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import type { JsonObject } from "../../../base/json.js";
import { metaText, ONLY_IF_ABSENT } from "../../../cluster/identity.js";
import type { Written } from "../../../cluster/objects.js";
import { hasStatus } from "../../../cluster/refusals.js";
import { isEmptySet } from "../../../fieldpath/field-set.js";
import { isOwner, readEntries } from "../../../merge/managed-fields.js";
import { failedPrecondition, intentFor, type Intent } from "../../intent/intent.js";
import { hasLostEmpty, mayHoldEmpty, type IsLost } from "../../quirks/emptied-containers.js";
import { hasLostNull, mayHaveNullables, withSentNulls } from "../../quirks/emptied-nulls.js";
import { versionFaultOf } from "../../quirks/entry-versions.js";
import type { Turn } from "../../writer/turn.js";
import { applyPatch } from "../apply-patch.js";
import { readChecked } from "../read-stored.js";
import type { ApplyRequest } from "../strategy.js";
import { leftoversAfter, leftoversAhead } from "./leftovers.js";
import {
  isConflictWithFormerManagers,
  mayBeBlockedByUs,
  migrateFor,
  needsAdoption,
  needsMigration,
  rehearseMigration,
  type Findings,
  type MigrationParts,
} from "./migration.js";
import { withRemnants } from "./remnants.js";
import { emptiesAtRisk, emptyOnClient, isRepairable, repair } from "./repair.js";

/** A repair, the adoption of its fields, a contested blank and a lost empty container each take one more apply. */
const MAX_FOLLOW_UPS = 4;

/** A reply, with the request as it was last sent. */
export interface Sent extends Written {
  readonly request: ApplyRequest;
  readonly repaired?: true;
}

export async function applyOnServer(parts: MigrationParts, turn: Turn, given: ApplyRequest): Promise<Sent> {
  let request = mustReadFirst(parts, turn, given) ? { ...given, live: await readChecked(turn, given.intent) } : given;
  const { intent, live } = request;
  if (live && intent.extractedEmpty) refuseIfOwning(turn, intent, live);
  const mustMigrate = (stored: JsonObject): boolean =>
    needsMigration(turn, intent, stored) || !isEmptySet(leftoversAhead(parts, turn, intent, stored));
  if (live && mustMigrate(live) && !failedPrecondition(intent.preconditions, live)) {
    if (turn.dryRun) return { ...(await rehearseMigration(parts, turn, request)), request };
    // Migrating first spares the object a state that holds both the old fields and the new.
    request = await migrated(parts, turn, request, live);
  }

  const emptied = emptiesAtRisk(intent).length > 0 ? await emptyOnClient(parts.tables, turn, request) : undefined;
  const first: Sent = emptied
    ? { object: emptied, created: false, request, repaired: true }
    : await send(parts, turn, request);
  let last = first;
  const leftovers = first.created ? undefined : await leftoversAfter(parts, turn, request, first.object);
  if (leftovers && !isEmptySet(leftovers)) {
    // A generated schema may still call the list atomic, so a rehearsal goes by the cluster's.
    const rehearsal = intent.kind?.custom ? { ...request, intent: { ...intent, kind: undefined } } : request;
    if (turn.dryRun) return { ...(await rehearseMigration(parts, turn, rehearsal, { leftovers })), request };
    last = await send(parts, turn, await migrated(parts, turn, first.request, first.object, { leftovers }));
  }
  for (let count = 0; count < MAX_FOLLOW_UPS; count++) {
    const next = followUp(turn, last);
    if (!next) break;
    const mustAdopt = !turn.dryRun && needsAdoption(turn, intent, last.object);
    last = await send(parts, turn, mustAdopt ? await migrated(parts, turn, next, last.object) : next);
  }
  if (turn.formerManagers.length > 0 && !turn.dryRun) parts.done.set(firstContact(turn, intent), true);
  return last === first ? first : { ...last, created: first.created };
}

function mustReadFirst({ done }: MigrationParts, turn: Turn, { intent, live, force }: ApplyRequest): boolean {
  if (intent.extractedEmpty) return true;
  if (live || intent.preconditions.resourceVersion === ONLY_IF_ABSENT) return false;
  // Without force, an apply that conflicts must have changed nothing, so it cannot try without its blanks first.
  if (!force && intent.blanks.length > 0) return true;
  return turn.formerManagers.length > 0 && (turn.dryRun || !done.get(firstContact(turn, intent)));
}

function firstContact({ key, manager }: Turn, { subresource }: Intent): string {
  return `contact ${key} ${subresource ?? ""} ${manager}`;
}

/** An extraction that found no fields would, once applied, remove all that the manager owns or is about to adopt. */
function refuseIfOwning(turn: Turn, intent: Intent, stored: JsonObject): void {
  const owner = { manager: turn.manager, operation: "Apply", subresource: intent.subresource } as const;
  if (readEntries(stored).some((entry) => isOwner(entry, owner))) {
    throw new InvalidConfigError(
      "metadata.managedFields",
      "missing from the copy that this config was extracted from, so applying it would remove your fields. " +
        "Extract from an object that has them.",
    );
  }
  if (needsMigration(turn, intent, stored)) {
    throw new InvalidConfigError(
      "metadata.managedFields",
      "this config was extracted before the object was migrated, so applying it would remove the adopted fields. " +
        "Call applier.migrate first, and extract from its result.",
    );
  }
}

/** Sends the apply, and gets past a refusal by migrating or repairing, where that is the cure. */
async function send(parts: MigrationParts, turn: Turn, given: ApplyRequest, isRetry = false): Promise<Sent> {
  const intent = intentFor(given.intent, given.live, turn.manager);
  const request = intent === given.intent ? given : { ...given, intent };
  try {
    return { ...(await applyPatch(turn, intent, request.force)), request };
  } catch (error) {
    if (isRepairable(error, intent)) {
      return { object: await repair(parts.tables, turn, request, error), created: false, request, repaired: true };
    }
    const blocked = !isRetry && versionFaultOf(error) !== undefined;
    const isCurable = blocked || (!isRetry && isConflictWithFormerManagers(turn, error));
    if (!isCurable) throw await withRemnants(parts.tables, turn, intent, error);
    // An account that may write only a status cannot repair, and the refusal says more than its 403.
    const unlessForbidden = (failure: unknown): never => {
      throw blocked && hasStatus(failure, 403) ? error : failure;
    };
    const stored = await readChecked(turn, intent).catch(unlessForbidden);
    if (!stored || (blocked && !mayBeBlockedByUs(turn, intent, stored))) throw error;
    if (turn.dryRun) return { ...(await rehearseMigration(parts, turn, request, { blocked })), request };
    return send(parts, turn, await migrated(parts, turn, request, stored, { blocked }).catch(unlessForbidden), true);
  }
}

/** The further apply that a reply calls for, if any. */
function followUp(turn: Turn, { request, object, created, repaired, sent }: Sent): ApplyRequest | undefined {
  const { intent } = request;
  if (intentFor(intent, object, turn.manager) !== intent) return following(turn, request, object);
  if (turn.dryRun) return undefined;
  if (repaired || (!created && needsAdoption(turn, intent, object))) return following(turn, request, object);
  if (created || request.refills) return undefined;
  const { kind, schema, body } = intent;
  if (mayHaveNullables(body) && sent?.includes("null")) {
    // Without a schema, an absent `null` may be one that the kind never stores.
    const lost = kind?.custom ? hasLostNull(schema, body, object) : withSentNulls(schema, body, object) !== object;
    if (lost) return { ...following(turn, request, object), refills: true };
  }
  if (sent !== undefined && !mayHoldEmpty(sent)) return undefined;
  // Built-in kinds store no empty list or map, and of an unstructured object only a `null` is surely wrong.
  const isLost: IsLost = (lost, value) => (kind ? kind.custom === true || lost.type === "object" : value === null);
  return hasLostEmpty(schema, body, object, isLost)
    ? { ...following(turn, request, object), refills: true }
    : undefined;
}

async function migrated(
  parts: MigrationParts,
  turn: Turn,
  request: ApplyRequest,
  stored: JsonObject,
  findings?: Findings,
): Promise<ApplyRequest> {
  return following(turn, request, await migrateFor(parts, turn, request.intent, stored, findings));
}

/** After a write of ours, a further apply must neither fail the caller's version nor bring a deleted object back. */
function following({ dryRun }: Turn, request: ApplyRequest, written: JsonObject): ApplyRequest {
  if (dryRun) return { ...request, live: written };
  const resourceVersion = request.intent.preconditions.resourceVersion && metaText(written, "resourceVersion");
  const preconditions = { uid: metaText(written, "uid"), resourceVersion };
  return { ...request, intent: { ...request.intent, preconditions }, live: written };
}
