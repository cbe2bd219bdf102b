import { at, pathsOf, unionOf } from "../../fieldpath/field-set.js";
import { formatPath, type Path } from "../../fieldpath/path.js";
import { ownerOf, readEntries, type Entry, type Owner } from "../../merge/managed-fields.js";
import { readLive, type LiveObject } from "../intent/live-object.js";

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

/** By name: a server orders entries by time, so their order would differ from one second to the next. */
export function ownersAt(entries: readonly Entry[], path: Path): Owner[] {
  const owning = entries.filter((entry) => at(entry.fields, path).member).map(ownerOf);
  const byName = new Map(owning.map((owner) => [Object.values(owner).join("\0"), owner]));
  return [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, owner]) => owner);
}
