// The step of a write in which a server works out the new object and its owners.
import { isEmpty, isList, isObject, member, textMember, type Json, type JsonObject } from "../../../base/json.js";
import { BEFORE_FIRST_APPLY, readEntries, type Entry } from "../../../merge/managed-fields.js";
import { applyIntent, recordUpdate, type Owned, type Writer } from "../../../merge/ownership.js";
import type { Kind } from "../../../schema/kind.js";
import { objectSchema, type ObjectSchema, type Schema } from "../../../schema/schema.js";
import { badRequest, internalError } from "../refusal.js";
import { blankObject } from "./built-ins.js";
import { fieldConflicts, intentFaults } from "./merge-faults.js";
import { metaText, withMetadata } from "./metadata.js";

export interface Tracking {
  readonly kind: Kind;
  /** Undefined if the write creates the object. */
  readonly live: Owned | undefined;
  readonly writer: Writer;
  /** Whether the object can be converted to the version at which an entry was recorded. */
  readonly converts: (apiVersion: string) => boolean;
}

/** A server-side apply. The object is as merged: not yet defaulted, and with a `null` where a container was emptied. */
export function trackApply(tracking: Tracking, intent: JsonObject, force: boolean): Owned {
  const { live, writer, converts } = tracking;
  const kind = asMerged(tracking.kind);
  checkIntent(kind, intent);
  const faults = storedFaults(kind, live?.object);
  if (live && faults.length > 0) {
    throw internalError(`failed to create typed live object ${goIdentity(live.object)}: ${summarise(faults)}`);
  }
  const blank = { object: blankObject(kind), entries: [] };
  let before = live ?? blank;
  if (live?.entries.length === 0) {
    before = { ...live, entries: recordUpdate(kind, blank, live.object, { ...writer, manager: BEFORE_FIRST_APPLY }) };
  }
  const lost = before.entries.find((entry) => !converts(entry.apiVersion));
  if (lost) throw internalError(`request to convert CR to an invalid group/version: ${lost.apiVersion}`);

  const { conflicts, ...result } = applyIntent(kind, before, intent, writer, "null");
  if (conflicts.length > 0 && !force) throw fieldConflicts(conflicts);
  return result;
}

function checkIntent(kind: Kind, intent: JsonObject): void {
  if (intent.apiVersion !== kind.apiVersion || intent.kind !== kind.kind) {
    throw badRequest(`invalid object type: ${goTypeName(intent)}`);
  }
  if (isList(member(intent.metadata, "managedFields"))) throw badRequest("metadata.managedFields must be nil");
  // A table gives this field no type, since no config sets it.
  const created = intentFaults({ type: "time" }, member(intent.metadata, "creationTimestamp") ?? null);
  const faults = [
    ...intentFaults(kind.schema, intent),
    ...created.map((fault) => `.metadata.creationTimestamp${fault}`),
  ];
  if (faults.length === 0) return;
  throw internalError(`failed to create typed patch object ${goIdentity(intent)}: ${summarise(faults)}`);
}

function summarise(faults: readonly string[]): string {
  return (faults.length === 1 ? faults : ["errors:", ...faults]).join("\n  ");
}

/** Why a stored object cannot be merged, as when it holds a set of objects. Duplicate keys are no obstacle there. */
function storedFaults(kind: Kind, object: JsonObject | undefined): string[] {
  return intentFaults(kind.schema, object ?? null).filter((fault) => !fault.includes(": duplicate entries for key "));
}

function goTypeName(object: JsonObject): string {
  const apiVersion = textMember(object, "apiVersion");
  return `${apiVersion.includes("/") ? "" : "/"}${apiVersion}, Kind=${textMember(object, "kind")}`;
}

/** How a server's messages about merging name an object. */
export function goIdentity(object: JsonObject): string {
  return `(${metaText(object, "namespace")}/${metaText(object, "name")}; ${goTypeName(object)})`;
}

/** Any other write. `sent` is the `managedFields` of the request, which replace the stored ones if they are valid. */
export function trackUpdate(tracking: Tracking, decoded: JsonObject, sent?: Json): Owned {
  const { live, writer, converts } = tracking;
  const kind = asMerged(tracking.kind);
  const object = withMetadata(decoded, { managedFields: undefined });
  const stored = live?.entries ?? [];
  const entries = (writer.subresource === undefined ? replacementEntries(sent) : undefined) ?? stored;
  // An object that has no owners stays untracked until its first apply.
  if (live && entries.length === 0) return { object, entries };
  // A server that cannot work out the owners writes the object all the same.
  const mergeable = [object, live?.object].every((version) => storedFaults(kind, version).length === 0);
  if (!mergeable || !entries.every((entry) => converts(entry.apiVersion))) return { object, entries: stored };
  return {
    object,
    entries: recordUpdate(kind, { object: live?.object ?? blankObject(kind), entries }, object, writer),
  };
}

function replacementEntries(managedFields: Json | undefined): Entry[] | undefined {
  if (!isList(managedFields)) return undefined;
  if (managedFields.length === 1 && isObject(managedFields[0]) && isEmpty(managedFields[0])) return [];
  try {
    return readEntries({ metadata: { managedFields } });
  } catch {
    return undefined;
  }
}

const mergedKinds = new WeakMap<Kind, Kind>();

/**
 * A kind as a server's field manager sees it. There, a CRD's `x-kubernetes-preserve-unknown-fields` reaches every object
 * below it, so an unknown field is merged and owned. Only afterwards is it pruned, by the kind's own schema.
 */
function asMerged(kind: Kind): Kind {
  if (!kind.custom) return kind;
  const merged = mergedKinds.get(kind) ?? { ...kind, schema: openObject(kind.schema, false) };
  mergedKinds.set(kind, merged);
  return merged;
}

function openBelow(schema: Schema, inherited: boolean): Schema {
  if (schema.type === "list") return { ...schema, items: openBelow(schema.items, inherited) };
  if (schema.type === "map") return { ...schema, values: openBelow(schema.values, inherited) };
  return schema.type === "object" && !schema.objectMeta ? openObject(schema, inherited) : schema;
}

function openObject({ type, fields, ...traits }: ObjectSchema, inherited: boolean): ObjectSchema {
  const open = inherited || traits.open === true;
  const define = (): [string, Schema][] => Array.from(fields(), ([name, field]) => [name, openBelow(field, open)]);
  return objectSchema(define, { ...traits, open: open || fields().size === 0 });
}
