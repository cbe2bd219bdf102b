import type { Owner } from "../../merge/managed-fields.js";
import type { Json } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { printable } from "../../base/printable.js";
import { describeOwner, type Conflict } from "../apply/conflict-error.js";
import { describeObject, type Identity } from "../live-object.js";
import type { Change } from "./changes.js";

/** What an apply would do. */
export interface Plan {
  /** It would change neither a value nor an owner. */
  readonly noop: boolean;
  /** The object does not exist yet. */
  readonly creates: boolean;
  /** If there are conflicts, these are what a forced apply would do. */
  readonly changes: readonly Change[];
  /** Why the apply would be refused. With force there are none: those fields show as changes of ownership. */
  readonly conflicts: readonly Conflict[];
  /** The same for a person to read, one change a line. */
  toString(): string;
}

export function planResult(
  identity: Identity,
  creates: boolean,
  changes: Change[],
  conflicts: readonly Conflict[],
): Plan {
  const noop = !creates && changes.length === 0 && conflicts.length === 0;
  const toString = (): string => {
    const verdict = creates
      ? "would be created"
      : noop
        ? "is up to date"
        : conflicts.length > 0
          ? "has conflicts"
          : "would change";
    const conflictLines = conflicts.map((conflict) => `! ${conflict.path}: owned by ${describeOwner(conflict)}`);
    return [`${describeObject(identity)} ${verdict}`, ...conflictLines, ...changes.map(line)].join("\n  ");
  };
  return Object.defineProperty({ noop, creates, changes, conflicts }, "toString", { value: toString });
}

function line(change: Change): string {
  switch (change.type) {
    case "add":
      return `+ ${change.path}: ${shown(change.after)}`;
    case "remove":
      return `- ${change.path}: ${shown(change.before)}`;
    case "change":
      return `~ ${change.path}: ${shown(change.before)} -> ${shown(change.after)}`;
    case "reorder":
      return `~ ${change.path}: reordered to ${(change.after as string[]).join(" ")}`;
    case "ownership":
      return `@ ${change.path}: owner ${listed(change.before)} -> ${listed(change.after)}`;
  }
}

function shown(value: Json = null): string {
  const text = stringifyJson(value);
  return printable(text.length > 200 ? `${text.slice(0, 200)}…` : text);
}

function listed(owners: readonly Owner[]): string {
  return owners.map(describeOwner).join(" and ") || "nobody";
}
