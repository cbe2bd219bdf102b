// Once a CRD drops a version that an entry of `managedFields` names, every apply to the object fails, whoever sends it.
// An apply moves only its own entry, so the manager's other entries are moved here.
import { textMember, type JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import type { ExpiringCache } from "../../cluster/expiring-cache.js";
import { describeObject, metaText } from "../../cluster/identity.js";
import { isAbsent, isStale } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import type { Entry } from "../../merge/managed-fields.js";
import { metaList } from "../../merge/metadata.js";
import { sideManager } from "../intent/field-manager.js";
import type { WriteSettings } from "../intent/options.js";
import { describeOwner } from "../ownership/conflicts.js";
import type { Turn } from "../writer/turn.js";
import { versionFor } from "./adopt-fields.js";
import { EntryVersions } from "./entry-versions.js";
import { rewriteEntries } from "./rewrite-entries.js";

export interface MoveParts {
  readonly done: ExpiringCache<true>;
  readonly warn: (message: string) => void;
}

/** The manager, and the names that it had before. */
export type Managers = readonly [current: string, ...former: string[]];

export function managersOf({ fieldManager, migrateFrom }: WriteSettings): Managers {
  return [fieldManager, ...migrateFrom];
}

function isOurs(name: string, managers: Managers): boolean {
  const roles = ["conditions", "finalizers", "released", "repair"] as const;
  return name === managers[0] || managers.some((it) => roles.some((role) => name === sideManager(it, role)));
}

/** Names each move that an object calls for. It decodes no fields, since every apply and reconcile asks. */
export function movesOf(object: JsonObject, apiVersion: string, managers: Managers): string[] {
  return metaList(object, "managedFields")
    .filter((entry) => textMember(entry, "apiVersion") !== apiVersion && isOurs(textMember(entry, "manager"), managers))
    .map((entry) => ["manager", "operation", "subresource", "apiVersion"].map((key) => textMember(entry, key)).join())
    .map((entry) => `move ${metaText(object, "uid") ?? ""} ${entry} ${apiVersion}`);
}

/**
 * Gives the object with our entries at the turn's version. Each move is tried once, so that neither an entry that
 * cannot move nor a manager that writes at two versions costs requests for ever. A refusal only warns.
 */
export async function keepEntriesCurrent(
  parts: MoveParts,
  turn: Turn,
  object: JsonObject,
  managers: Managers = [turn.manager, ...turn.formerManagers],
): Promise<JsonObject> {
  const moves = movesOf(object, turn.ref.apiVersion, managers);
  if (turn.dryRun || moves.every((move) => parts.done.get(move))) return object;
  let result = object;
  try {
    result = await moveEntries(parts, turn, object, managers);
  } catch (error) {
    if (isAbsent(error) || isStale(error)) return object;
    if (!(error instanceof ApiError) || error.retryable || error.status === 0) throw error;
    parts.warn(
      `The managedFields of ${describeObject(turn.ref)} could not be moved to ${turn.ref.apiVersion}, so applies to it ` +
        `will fail once its CRD drops the earlier version. ${error.message}`,
    );
  }
  for (const move of moves) parts.done.set(move, true);
  return result;
}

/** Others' entries move only if they block applies: a server that cannot read one entry discards them all. */
export async function moveEntries(
  { warn }: Pick<MoveParts, "warn">,
  turn: Turn,
  known: JsonObject,
  managers: Managers,
  pinned = false,
): Promise<JsonObject> {
  const { apiVersion } = turn.ref;
  const versions = new EntryVersions(turn);
  const move = async (entry: Entry): Promise<Entry> => {
    if (entry.apiVersion === apiVersion) return entry;
    if (!isOurs(entry.manager, managers) && !(await versions.blocksApplies(entry))) return entry;
    const fitting = await versionFor([entry], { turn, custom: true, versions, warn });
    const fields = fitting === apiVersion ? entry.fields : await versions.renamedAt(apiVersion, entry);
    if (fields) return { ...entry, apiVersion, fields };
    // The manager's next apply moves that entry, and the server converts its fields.
    if (entry.manager === managers[0] && entry.operation === "Apply") return entry;
    warn(
      `On ${describeObject(turn.ref)}, ${describeOwner(entry)} stays at ${printable(entry.apiVersion)}, as its fields ` +
        `are something else in ${apiVersion}. Have their new owner write them before the CRD drops that version.`,
    );
    return entry;
  };
  return (await rewriteEntries(turn, known, (entries) => Promise.all(entries.map(move)), pinned)).object;
}
