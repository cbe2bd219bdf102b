import { at, pathsOf, unionOf } from "../../fieldpath/field-set.js";
import { formatPath, type Path } from "../../fieldpath/path.js";
import { isOwner, ownerOf, readEntries, type Entry, type Owner } from "../../merge/managed-fields.js";
import { readLive, type LiveObject } from "../live-object.js";

/** A path and who owns it. */
export interface OwnedPath {
  /** As in `spec.containers[name="app"].image`. */
  readonly path: string;
  /** Several, if they share the field. */
  readonly owners: readonly Owner[];
}

/** Who owns which path of a live object, by its `managedFields`. Parents come first; a path with no owner is left out. */
export function owners(live: LiveObject): OwnedPath[] {
  const entries = readEntries(readLive(live));
  const owned = pathsOf(unionOf(entries.map((entry) => entry.fields)));
  return Array.from(owned, (path) => ({ path: formatPath(path), owners: ownersAt(entries, path) }));
}

export function ownersAt(entries: readonly Entry[], path: Path): Owner[] {
  const owning = entries.filter((entry) => at(entry.fields, path).member);
  return owning.filter((entry, index) => owning.findIndex((other) => isOwner(entry, other)) === index).map(ownerOf);
}
