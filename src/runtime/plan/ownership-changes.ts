import { difference, EMPTY, leavesOf, pathsOf, union, unionOf, type FieldSet } from "../../fieldpath/field-set.js";
import { formatPath, type Path } from "../../fieldpath/path.js";
import { isOwner, type Entry, type Owner } from "../../merge/managed-fields.js";
import { ownersAt } from "../ownership/owners.js";

/** A field that exists both before and after, and whose owners differ. */
export interface OwnershipChange {
  readonly type: "ownership";
  /** As in `spec.replicas`. */
  readonly path: string;
  readonly before: readonly Owner[];
  readonly after: readonly Owner[];
}

export function ownershipChanges(
  before: readonly Entry[],
  after: readonly Entry[],
  cameOrWent: readonly Path[],
): OwnershipChange[] {
  const fieldsOf = (entries: readonly Entry[], owner: Owner): FieldSet =>
    unionOf(entries.filter((entry) => isOwner(entry, owner)).map((entry) => entry.fields));
  const moved = [...before, ...after].reduce((all, owner) => {
    const [old, now] = [fieldsOf(before, owner), fieldsOf(after, owner)];
    return union(all, union(difference(old, now), difference(now, old)));
  }, EMPTY);
  // Whoever adds a field owns it, and nobody owns a removed one: that needs no saying, nor for their containers.
  const prefixes = (path: Path): string[] => path.map((_, end) => path.slice(0, end + 1).join("\0"));
  const changed = new Set(cameOrWent.map((path) => path.join("\0")));
  const containers = new Set(cameOrWent.flatMap(prefixes));
  const isImplied = (path: Path): boolean =>
    containers.has(path.join("\0")) || prefixes(path).some((it) => changed.has(it));
  return [...pathsOf(leavesOf(moved))]
    .filter((path) => !isImplied(path))
    .map((path) => ({
      type: "ownership",
      path: formatPath(path),
      before: ownersAt(before, path),
      after: ownersAt(after, path),
    }));
}
