import { hash } from "node:crypto";
import { itemStep } from "../../fieldpath/path.js";
import { canonicalJson, isEmpty, isList, isObject, member, type Json, type JsonObject } from "../../schema/json.js";
import { stringifyJson } from "../../schema/json-text.js";
import { anySchema, isAtomic, memberSchema, type Schema } from "../../schema/schema.js";
import { metaText } from "../live-object.js";
import type { Intent } from "../wire/intent.js";

/** The same for intents that differ only in the order of their keys. */
export function digestOf(intent: Intent): string {
  return hash("sha256", canonicalJson(intent.body), "base64");
}

/**
 * A digest of all that an apply depends on in an object: which object it is, what the manager owns, and what is
 * stored wherever the intent says something. Other managers' fields are not in it, so it outlasts their writes.
 */
export function footprint(intent: Intent, manager: string, object: JsonObject): string | undefined {
  const uid = metaText(object, "uid");
  const entries = member(object.metadata, "managedFields") ?? [];
  if (uid === undefined || !isList(entries)) return undefined;
  const ours = entries
    .filter((entry) => member(entry, "manager") === manager && member(entry, "operation") === "Apply")
    .filter((entry) => (member(entry, "subresource") || undefined) === intent.subresource)
    .map((entry) => [member(entry, "apiVersion") ?? null, member(entry, "fieldsV1") ?? null]);
  return hash(
    "sha256",
    stringifyJson([uid, ours, project(intent.schema, intent.body, object, ours[0]?.[1])]),
    "base64",
  );
}

/**
 * A value is wrapped in a list, which tells it from an absent one and from a container. `owned` is our FieldsV1 at this
 * place: without a schema, only that shows that an object may be atomic.
 */
function project(schema: Schema, intent: Json, stored: Json | undefined, owned?: Json): Json {
  if (stored === undefined) return 0;
  if (isAtomic(schema) || (schema.type === "any" && isEmpty(owned))) return [stored];
  if (schema.type === "list" && isList(intent) && isList(stored)) {
    const wanted = new Map(intent.map((item) => [itemStep(schema, item), item]));
    // In the stored order, because an apply restores the order of its own items.
    const items = stored.flatMap((item) => {
      const step = itemStep(schema, item);
      const sent = wanted.get(step);
      return sent === undefined ? [] : [step, project(schema.items, sent, item)];
    });
    return { items };
  }
  if (!isObject(intent) || !isObject(stored)) return [stored];
  const members = Object.keys(intent)
    .sort()
    .map((key) =>
      project(
        memberSchema(schema, key) ?? anySchema,
        intent[key] as Json,
        member(stored, key),
        member(owned, `f:${key}`),
      ),
    );
  return { members };
}
