import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import { describeObject } from "../../cluster/identity.js";
import { isEmptySet } from "../../fieldpath/field-set.js";
import { formatPath, type Path } from "../../fieldpath/path.js";
import { isOwner, type Entry } from "../../merge/managed-fields.js";
import type { Kind } from "../../schema/kind.js";
import { adopt, isAdopted } from "../ownership/adoption.js";
import { describeOwner } from "../ownership/conflicts.js";
import type { Turn } from "../writer/turn.js";
import { EntryVersions } from "./entry-versions.js";
import { rewriteEntries, startTracking, type Rewritten } from "./rewrite-entries.js";
import { SUBRESOURCES_SINCE, type ServerSupport } from "./server-support.js";

export interface AdoptionParts {
  readonly support: ServerSupport;
  readonly warn: (message: string) => void;
}

export interface AdoptionRequest {
  readonly kind: Kind;
  readonly from: readonly string[];
  /** Fail if the object has changed since the given copy, instead of reading it again. */
  readonly pinned?: boolean | undefined;
}

/**
 * Moves the fields of former managers into our Apply entries, so that an apply that drops one removes it. It also
 * brings a custom resource's entries to our version where that is safe, as one at an old version can block every apply.
 */
export async function adoptFields(
  { support, warn }: AdoptionParts,
  turn: Turn,
  known: JsonObject,
  { kind, from, pinned }: AdoptionRequest,
): Promise<Rewritten> {
  const { minor = 0 } = await support.require(undefined, turn.signal);
  const splitStatus = kind.status === true && minor >= SUBRESOURCES_SINCE;
  const versions = new EntryVersions(turn);

  const rewrite = async (current: Entry[]): Promise<Entry[]> => {
    const former = current.filter((entry) => isAdopted(entry, { fieldManager: turn.manager, from }));
    const adopted = former.flatMap((entry) => adopt(entry, turn.manager, splitStatus));
    const entries = [...current.filter((entry) => !former.includes(entry)), ...adopted];
    const result: Entry[] = [];
    for (const slot of bySlot(entries.filter(({ fields }) => !isEmptySet(fields)))) {
      const mayMove = kind.custom === true || slot.some((entry) => adopted.includes(entry));
      const apiVersion = mayMove ? await versionFor(slot, { turn, kind, versions, warn }) : undefined;
      result.push(...slot.map((entry) => (apiVersion ? { ...entry, apiVersion } : entry)));
    }
    return result;
  };
  return rewriteEntries(turn, await startTracking(turn, known, from, pinned), rewrite, pinned);
}

/** Groups the entries that must become one, and so need one version: an owner has a single Apply entry. */
function bySlot(entries: readonly Entry[]): Entry[][] {
  const slots: [Entry, ...Entry[]][] = [];
  for (const entry of entries) {
    const slot = entry.operation === "Apply" ? slots.find(([first]) => isOwner(first, entry)) : undefined;
    if (slot) slot.push(entry);
    else slots.push([entry]);
  }
  return slots;
}

interface VersionChoice extends Pick<AdoptionParts, "warn"> {
  readonly turn: Turn;
  readonly kind: Kind;
  readonly versions: EntryVersions;
}

/** Our version if all the entries' paths mean the same there, else one of their own at which they do. */
async function versionFor(slot: readonly Entry[], { turn, kind, versions, warn }: VersionChoice): Promise<string> {
  const object = describeObject(turn.ref);
  const isUnusable = async (entry: Entry): Promise<boolean> =>
    kind.custom ? versions.blocksApplies(entry) : !(await versions.isServed(entry.apiVersion));
  const obstacleAt = async (apiVersion: string): Promise<string | undefined> => {
    for (const entry of slot) {
      const lost = await versions.pathsLostAt(apiVersion, entry);
      if (lost.length === 0) continue;
      const paths = printable(`${listed(lost)} in ${entry.apiVersion}`);
      if (!(await isUnusable(entry))) return paths;
      if (await versions.isServed(entry.apiVersion)) continue;
      warn(
        `On ${object}, ${describeOwner(entry)} owned ${paths}, which is gone. If those fields were renamed, nobody owns them now.`,
      );
    }
    return undefined;
  };

  const obstacle = await obstacleAt(turn.ref.apiVersion);
  if (obstacle === undefined) return turn.ref.apiVersion;
  for (const apiVersion of new Set(slot.map((entry) => entry.apiVersion))) {
    if ((await obstacleAt(apiVersion)) === undefined) return apiVersion;
  }
  throw new InvalidConfigError(
    "metadata.managedFields",
    `the fields to adopt on ${object} were written at several API versions, and cannot be named in one: ${obstacle} ` +
      `is something else in ${turn.ref.apiVersion}. Migrate from one manager at a time, and apply at its version first.`,
  );
}

function listed(paths: readonly Path[]): string {
  return paths.slice(0, 5).map(formatPath).join(", ") + (paths.length > 5 ? ` and ${paths.length - 5} more` : "");
}
