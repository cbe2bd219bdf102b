import { describeObject, type Identity } from "../../cluster/identity.js";
import { describeOwner, type Conflict } from "../ownership/conflicts.js";
import { changeLines } from "./change-lines.js";
import type { Change } from "./changes.js";

/** What an apply would do. */
export interface Plan {
  /** It would change neither a value nor an owner. */
  readonly noop: boolean;
  /** The object does not exist yet. */
  readonly creates: boolean;
  /** With `recreate`: the object would be deleted and created anew. The changes are worked out offline. */
  readonly recreates?: true;
  /** In `diffAll`: it needs something of the set that is not stored yet, so the changes are worked out offline. */
  readonly unchecked?: true;
  /** If there are conflicts, these are what a forced apply would do. */
  readonly changes: readonly Change[];
  /** Why the apply would be refused. With force there are none: those fields show as changes of ownership. */
  readonly conflicts: readonly Conflict[];
  /** The same for a person to read, one change a line. */
  toString(): string;
}

type Findings = Omit<Plan, "noop" | "toString">;

export function planResult(identity: Identity, findings: Findings): Plan {
  const { creates, recreates, changes, conflicts } = findings;
  const noop = !creates && !recreates && changes.length === 0 && conflicts.length === 0;
  return withText({ noop, ...findings }, () => {
    const conflictLines = conflicts.map((conflict) => `! ${conflict.path}: owned by ${describeOwner(conflict)}`);
    const title = `${describeObject(identity)} ${noop ? "is up to date" : verdict(findings)}`;
    return [
      findings.unchecked ? `${title} (not checked by the server)` : title,
      ...conflictLines,
      ...changes.flatMap(changeLines),
    ].join("\n  ");
  });
}

function verdict({ creates, recreates, conflicts }: Findings): string {
  if (creates) return "would be created";
  if (conflicts.length > 0) return "has conflicts";
  return recreates ? "would be deleted and created anew" : "would change";
}

/** The method is not enumerable, so that a result prints and compares as data. */
export function withText<Data extends object>(data: Data, toString: () => string): Data {
  return Object.defineProperty(data, "toString", { value: toString });
}
