import { hash } from "node:crypto";
import { stringifyJson } from "../../base/json-text.js";
import { canonicalJson, isEmpty, isList, isObject, member, type Json, type JsonObject } from "../../base/json.js";
import { metaText } from "../../cluster/identity.js";
import { itemStep, keyValue } from "../../fieldpath/path.js";
import { anySchema, isAtomic, memberSchema, type ListSchema, type Schema } from "../../schema/schema.js";
import type { Intent } from "../intent/intent.js";

/** One byte a character is the shortest form. These are only compared. */
const digest = (text: string): string => hash("sha256", text, "binary");

/** Recognises an intent, whatever the order of its keys. */
export function digestOf({ body }: Intent): string {
  return digest(canonicalJson(body));
}

/** Recognises a manager's intent for one version of an object. It is much quicker, since it goes by the order of the keys. */
export function digestAt({ body, subresource }: Intent, manager: string, resourceVersion: string): string {
  return digest(stringifyJson([resourceVersion, manager, subresource ?? null, body]));
}

/**
 * A digest of all that an apply depends on in an object: which object it is, what the manager owns, and what is
 * stored wherever the intent says something. It outlasts other managers' writes at the same API version.
 */
export function footprint(intent: Intent, manager: string, object: JsonObject): string | undefined {
  const uid = metaText(object, "uid");
  const entries = member(object.metadata, "managedFields") ?? [];
  if (uid === undefined || !isList(entries)) return undefined;
  const ours = entries
    .filter((entry) => member(entry, "manager") === manager && member(entry, "operation") === "Apply")
    .filter((entry) => (member(entry, "subresource") || undefined) === intent.subresource)
    .map((entry) => [member(entry, "apiVersion") ?? null, member(entry, "fieldsV1") ?? null]);
  // Paths at another API version cannot be compared with ours, so any new one may be a field that a repeat would take.
  const atOtherVersions = entries
    .filter((entry) => member(entry, "apiVersion") !== intent.identity.apiVersion)
    .map((entry) => canonicalJson(member(entry, "fieldsV1") ?? null));
  const tokens: Json[] = [uid, canonicalJson(ours), ...atOtherVersions.sort()];
  project(tokens, intent.schema, intent.body, object, ours[0]?.[1]);
  return digest(stringifyJson(tokens));
}

const [ABSENT, VALUE, WHOLE, OBJECT, LIST, ITEM, END] = [0, 1, 2, 3, 4, 5, 6];

/**
 * Lists what is stored at each place of the intent; a flat list is much quicker to write out than a tree. `owned` is our
 * FieldsV1 at this place: without a schema, only that shows that an object may be atomic.
 */
function project(tokens: Json[], schema: Schema, intent: Json, stored: Json | undefined, owned?: Json): void {
  const granular = !isAtomic(schema) && !(schema.type === "any" && isEmpty(owned));
  if (stored === undefined) {
    tokens.push(ABSENT);
  } else if (granular && schema.type === "list" && isList(intent) && isList(stored)) {
    const wanted = new Map<Json, Json>();
    for (const item of intent) wanted.set(identify(schema, item), item);
    tokens.push(LIST);
    // In the stored order, because an apply restores the order of its own items.
    for (const item of stored) {
      const id = identify(schema, item);
      const sent = wanted.get(id);
      if (sent === undefined) continue;
      tokens.push(ITEM, id);
      project(tokens, schema.items, sent, item);
    }
    tokens.push(END);
  } else if (granular && isObject(intent) && isObject(stored)) {
    tokens.push(OBJECT);
    for (const key of Object.keys(intent).sort()) {
      const below = memberSchema(schema, key) ?? anySchema;
      const ownedBelow = owned === undefined || isAtomic(below) ? undefined : member(owned, `f:${key}`);
      project(tokens, below, intent[key] as Json, member(stored, key), ownedBelow);
    }
  } else if (typeof stored === "object") {
    // Other clients give an object's keys in an order of their own.
    tokens.push(WHOLE, canonicalJson(stored));
  } else {
    tokens.push(VALUE, stored);
  }
}

/** Most lists have one key, whose value is cheaper than a step. */
function identify(list: ListSchema, item: Json): Json {
  const key = list.keys?.length === 1 ? list.keys[0] : undefined;
  return key === undefined ? itemStep(list, item) : (keyValue(list, item, key) ?? null);
}
