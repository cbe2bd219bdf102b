import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { firstFew } from "../../base/messages.js";
import { printable } from "../../base/printable.js";
import { describeObject } from "../../cluster/identity.js";
import { SUBRESOURCES_SINCE, type ServerSupport } from "../../cluster/server-support.js";
import { isEmptySet } from "../../fieldpath/field-set.js";
import { formatPath } from "../../fieldpath/path.js";
import { isOwner, type Entry } from "../../merge/managed-fields.js";
import type { Kind } from "../../schema/kind.js";
import { isAdopted, splitAtStatus, type Adoption } from "../ownership/adoption.js";
import { describeOwner } from "../ownership/conflicts.js";
import type { Turn } from "../writer/turn.js";
import { EntryVersions } from "./entry-versions.js";
import { rewriteEntries, startTracking, type Rewritten } from "./rewrite-entries.js";

export interface AdoptionParts {
  readonly support: ServerSupport;
  readonly warn: (message: string) => void;
}

export interface AdoptionRequest extends Pick<Adoption, "from" | "only"> {
  readonly kind: Kind;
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
  { kind, from, only, pinned }: AdoptionRequest,
): Promise<Rewritten> {
  const { minor = 0 } = await support.require(undefined, turn.signal);
  const splitStatus = only === "status" || (kind.status === true && minor >= SUBRESOURCES_SINCE);
  const custom = kind.custom === true;
  const versions = new EntryVersions(turn);

  const rewrite = async (current: Entry[]): Promise<Entry[]> => {
    const former = current.filter((entry) => isAdopted(entry, { fieldManager: turn.manager, from }));
    const parts = splitStatus ? former.flatMap(splitAtStatus) : former;
    const left = parts.filter(({ subresource = "main" }) => only !== undefined && subresource !== only);
    const adopted = parts
      .filter((entry) => !left.includes(entry))
      .map((entry): Entry => ({ ...entry, manager: turn.manager, operation: "Apply" }));
    const entries = [...current.filter((entry) => !former.includes(entry)), ...left, ...adopted];
    const result: Entry[] = [];
    for (const slot of bySlot(entries.filter(({ fields }) => !isEmptySet(fields)))) {
      const mayMove = custom || slot.some((entry) => adopted.includes(entry));
      const apiVersion = mayMove ? await versionFor(slot, { turn, custom, versions, warn }) : undefined;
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
  readonly custom: boolean;
  readonly versions: EntryVersions;
}

/** Our version if all the entries' paths mean the same there, else one of their own at which they do. */
export async function versionFor(
  slot: readonly Entry[],
  { turn, custom, versions, warn }: VersionChoice,
): Promise<string> {
  const object = describeObject(turn.ref);
  const isUnusable = async (entry: Entry): Promise<boolean> =>
    custom ? versions.blocksApplies(entry) : !(await versions.isServed(entry.apiVersion));
  const obstacleAt = async (apiVersion: string): Promise<string | undefined> => {
    for (const entry of slot) {
      const lost = await versions.pathsLostAt(apiVersion, entry);
      if (lost.length === 0) continue;
      const paths = printable(`${firstFew(lost.map(formatPath), 5).join(", ")} in ${entry.apiVersion}`);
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
