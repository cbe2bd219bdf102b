import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { holdsEmpty, isEmpty, isList, isObject, jsonEqual, type Json, type JsonObject } from "../../base/json.js";
import { storedForm } from "../../built-ins/stored-form.js";
import { EMPTY, intersection, isEmptySet, setsEqual, unionOf, type FieldSet } from "../../fieldpath/field-set.js";
import type { Path } from "../../fieldpath/path.js";
import { valueAt } from "../../fieldpath/value-at.js";
import { compare } from "../../merge/compare.js";
import { extractFields } from "../../merge/extract-fields.js";
import { isOwner, type Entry } from "../../merge/managed-fields.js";
import { UNOWNED_METADATA } from "../../merge/metadata.js";
import { applyIntent } from "../../merge/ownership.js";
import type { Kind } from "../../schema/kind.js";
import type { Intent } from "../intent/intent.js";
import { asStored } from "../plan/as-stored.js";

/**
 * Whether the server would store the intent, merged into the object, as that object, of which the manager owns exactly
 * these fields.
 */
export function schemaProvesNoOp(
  kind: Kind,
  intent: Intent,
  manager: string,
  live: JsonObject,
  entries: Entry[],
): boolean {
  const { subresource, body } = intent;
  const isOurs = (entry: Entry): boolean => isOwner(entry, { manager, operation: "Apply", subresource });
  const [before, duplicate] = entries.filter(isOurs);
  // An apply that claims nothing leaves no entry. A copy with none at all may just have had its owners left out.
  if (!before) return !subresource && holdsOnlyIdentity(body) && (entries.length > 0 || holdsNothingOwnable(live));
  if (before.apiVersion !== kind.apiVersion || duplicate) return false;
  const result = applyIntent(kind, { object: live, entries }, body, { manager, subresource }, "null");
  const after = result.entries.find(isOurs);
  if (!after || !setsEqual(before.fields, after.fields) || result.conflicts.length > 0) return false;
  if (jsonEqual(live, result.object)) return true;
  // Where a CRD's generated table is stale, its defaults may be too, so a builder sends those or goes without.
  if (kind.custom && intent.kind) return false;
  // The server takes what the merge changes from its other owners, even if it then restores the value. Paths at another
  // API version cannot be compared with ours, but a status is out of a main apply's reach.
  const isApart = (entry: Entry): boolean => !subresource && entry.subresource === "status";
  if (entries.some((entry) => entry.apiVersion !== kind.apiVersion && !isApart(entry))) return false;
  const isKept = (entry: Entry): boolean =>
    result.entries.some((it) => isOwner(it, entry) && setsEqual(it.fields, entry.fields));
  if (!entries.every(isKept)) return false;
  // The object is in that form already, but for the defaults of fields that its server does not have.
  return jsonEqual(storedForm(live), asStored(kind, subresource, live, result.object));
}

/**
 * Whether repeating an apply may change what lies outside its footprint, although our own fields are as it left them.
 * Most objects meet none of the conditions for that, so they are not merged.
 */
export function mayHaveSideEffects(intent: Intent, manager: string, live: JsonObject, entries: Entry[]): boolean {
  // An apply to an object without owners gives all that it holds to `before-first-apply`.
  if (entries.length === 0) return !holdsOnlyIdentity(live);
  const { kind, subresource, body } = intent;
  const ours = entries.find((entry) => isOwner(entry, { manager, operation: "Apply", subresource }));
  if (!ours) return false;
  // An item sent with `protocol: ""` is stored under another key, so each repeat adds it again.
  if (hasRekeyedItem(ours.fields, live, [])) return true;

  // A value that the server respells or defaults is written anew each time, which takes it from whoever shares it.
  const shared = unionOf(entries.map((entry) => (entry === ours ? EMPTY : intersection(entry.fields, ours.fields))));
  // Nobody can own an empty keyed list or set, so a repeated `{}` can prune the container that holds one.
  const prunes = holdsEmpty(body, isObject) && holdsEmpty(live, isList);
  if (isEmptySet(shared) && !prunes) return false;
  if (!kind) return prunes || !agreeOn(shared, ours.fields, body, live);
  const { object, conflicts } = applyIntent(kind, { object: live, entries }, body, { manager, subresource }, "null");
  return conflicts.length > 0 || !isEmptySet(compare(kind.schema, live, object).removed);
}

/** Without a schema, only the recorded fields tell which values are atomic and how items are keyed. */
function agreeOn(shared: FieldSet, ours: FieldSet, body: JsonObject, live: JsonObject): boolean {
  const part = (object: JsonObject): Json =>
    extractFields(undefined, object, shared, [], { others: ours, builtIn: false });
  try {
    return jsonEqual(part(body), part(live));
  } catch (error) {
    if (error instanceof InvalidConfigError) return false;
    throw error;
  }
}

function hasRekeyedItem({ children }: FieldSet, live: JsonObject, path: Path): boolean {
  for (const [step, child] of children) {
    const hasBlankKey = step.startsWith("k:") && /:(null|"")[,}]/.test(step);
    if (hasBlankKey && valueAt(live, [...path, step]) === undefined) return true;
    if (child.children.size > 0 && hasRekeyedItem(child, live, [...path, step])) return true;
  }
  return false;
}

/** A server gives every Namespace a label with its name, a finalizer and a status, none of which an apply can change. */
function holdsNothingOwnable(live: JsonObject): boolean {
  if (live.apiVersion !== "v1" || live.kind !== "Namespace") return holdsOnlyIdentity(live);
  const { labels, ...metadata } = live.metadata as JsonObject;
  const labelled = isObject(labels) && Object.keys(labels).some((key) => key !== "kubernetes.io/metadata.name");
  return !labelled && holdsOnlyIdentity({ metadata });
}

function holdsOnlyIdentity({ apiVersion, kind, metadata, ...content }: JsonObject): boolean {
  return isEmpty(content) && isObject(metadata) && Object.keys(metadata).every((key) => UNOWNED_METADATA.includes(key));
}
