import { holdsEmpty, jsonEqual, type JsonObject } from "../base/json.js";
import {
  branch,
  cut,
  difference,
  EMPTY,
  intersection,
  isEmptySet,
  LEAF,
  union,
  unionOf,
  type FieldSet,
} from "../fieldpath/field-set.js";
import { fieldStep } from "../fieldpath/path.js";
import type { Kind } from "../schema/kind.js";
import { compare, type Comparison } from "./compare.js";
import { fieldsOf, fitToSchema } from "./fields-of.js";
import { isOwner, type Entry } from "./managed-fields.js";
import { mergeValues } from "./merge-values.js";
import { UNOWNED_METADATA } from "./metadata.js";
import { prune, type Emptied } from "./prune.js";

/** An object and who owns its fields. `metadata.managedFields` in `object` is not read. */
export interface Owned {
  readonly object: JsonObject;
  readonly entries: readonly Entry[];
}

/** Who writes, through which subresource, and when. */
export interface Writer {
  readonly manager: string;
  readonly subresource?: string | undefined;
  readonly time?: string | undefined;
}

export interface Applied extends Owned {
  /** The other owners whose fields were taken, each with just those fields. Without force, a server refuses. */
  readonly conflicts: readonly Entry[];
}

const leaves = (names: readonly string[]): [string, FieldSet][] => names.map((name) => [fieldStep(name), LEAF]);

const UNTRACKED = branch(false, [
  ...leaves(["apiVersion", "kind"]),
  [fieldStep("metadata"), branch(true, leaves(UNOWNED_METADATA))],
]);

/** Leaves out the fields that a server ignores in a write through this subresource. */
function writable(kind: Kind, subresource: string | undefined, fields: FieldSet): FieldSet {
  if (!kind.status) return fields;
  if (subresource !== "status") return cut(fields, [fieldStep("status")]);
  // A status write does not change a CR's metadata either, yet it is recorded as if it did.
  const rest = cut(fields, [fieldStep("spec")]);
  return kind.kind === "Deployment" && !kind.custom ? cut(rest, ["metadata", "labels"].map(fieldStep)) : rest;
}

function changesOf(kind: Kind, writer: Writer, before: JsonObject, after: JsonObject): Comparison {
  const { written, removed } = compare(kind.schema, before, after);
  return { written: writable(kind, writer.subresource, written), removed: writable(kind, writer.subresource, removed) };
}

/** Other owners lose whatever a write changes or removes. */
function dispossess(entries: readonly Entry[], { written, removed }: Comparison): Entry[] {
  const lost = union(written, removed);
  return entries.map((entry) => ({ ...entry, fields: difference(entry.fields, lost) }));
}

function split(kind: Kind, live: Owned, isMine: (entry: Entry) => boolean): { mine?: Entry; others: Entry[] } {
  const entries = live.entries.map((entry) => ({ ...entry, fields: fitToSchema(kind.schema, entry.fields) }));
  const mine = entries.find(isMine);
  return { ...(mine && { mine }), others: entries.filter((entry) => entry !== mine) };
}

function owning(entries: readonly Entry[]): Entry[] {
  return entries.filter((entry) => !isEmptySet(entry.fields));
}

/** A forced server-side apply, up to the point where the server fills in defaults and runs admission. */
export function applyIntent(kind: Kind, live: Owned, intent: JsonObject, writer: Writer, emptied: Emptied): Applied {
  const owner = { manager: writer.manager, operation: "Apply", subresource: writer.subresource } as const;
  const { mine, others } = split(kind, live, (entry) => isOwner(entry, owner));
  const claimed = writable(kind, writer.subresource, fieldsOf(kind.schema, intent));
  const merged = mergeValues(kind.schema, live.object, intent);
  const before = mine?.fields ?? EMPTY;
  const owned = (): FieldSet => unionOf([claimed, ...others.map((entry) => entry.fields)]);
  // Pruning costs more than all the rest. With no field dropped, it can only remove what holds nothing that is owned.
  const mayPrune = !isEmptySet(difference(before, claimed)) || holdsEmpty(intent, () => true);
  const object = (mayPrune ? prune(kind.schema, merged, before, owned(), emptied) : merged) as JsonObject;

  const isSame = jsonEqual(live.object, object);
  const changes = changesOf(kind, writer, live.object, isSame ? live.object : object);
  const time = isSame ? mine?.time : writer.time;
  const entry = { ...owner, apiVersion: kind.apiVersion, time, fields: difference(claimed, UNTRACKED) };
  return {
    object,
    entries: owning([entry, ...dispossess(others, changes)]),
    conflicts: owning(others.map((other) => ({ ...other, fields: intersection(other.fields, changes.written) }))),
  };
}

/** The owners after a create, an update or a patch, which takes whatever it changes and never conflicts. */
export function recordUpdate(kind: Kind, live: Owned, object: JsonObject, writer: Writer): Entry[] {
  const owner = { manager: writer.manager, operation: "Update", subresource: writer.subresource } as const;
  const { mine, others } = split(kind, live, (entry) => isOwner(entry, owner) && entry.apiVersion === kind.apiVersion);
  const changes = changesOf(kind, writer, live.object, object);
  const written = difference(changes.written, UNTRACKED);
  const fields = union(difference(mine?.fields ?? EMPTY, changes.removed), written);
  const time = isEmptySet(written) ? mine?.time : writer.time;
  return owning([{ ...owner, apiVersion: kind.apiVersion, time, fields }, ...dispossess(others, changes)]);
}
