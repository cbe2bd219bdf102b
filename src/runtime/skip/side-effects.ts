import { EMPTY, intersection, isEmptySet, unionOf, type FieldSet } from "../../fieldpath/field-set.js";
import { compare } from "../../merge/compare.js";
import { extractFields } from "../../merge/extract-fields.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isOwner, type Entry } from "../../merge/managed-fields.js";
import { UNOWNED_METADATA } from "../../merge/metadata.js";
import { applyIntent } from "../../merge/ownership.js";
import { isEmpty, isList, isObject, jsonEqual, type Json, type JsonObject } from "../../base/json.js";
import type { Path } from "../../fieldpath/path.js";
import { valueAt } from "../../fieldpath/value-at.js";
import { holdsEmpty } from "../quirks/emptied-containers.js";
import type { Intent } from "../intent/intent.js";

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

function holdsOnlyIdentity({ apiVersion, kind, metadata, ...content }: JsonObject): boolean {
  return isEmpty(content) && isObject(metadata) && Object.keys(metadata).every((key) => UNOWNED_METADATA.includes(key));
}
