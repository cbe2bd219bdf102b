import { itemStep } from "../fieldpath/path.js";
import { isEmpty, isList, isObject, member, putMember, type Json } from "../base/json.js";
import { anySchema, isAtomic, memberSchema, type ListSchema, type Schema } from "../schema/schema.js";

/**
 * Lays one config over another, as builders do. Items keep their place and new ones go last. The result is
 * undefined if there was no base and `top` is a collection that adds nothing.
 */
export function overlay(schema: Schema, base: Json | undefined, top: Json): Json | undefined {
  if (isAtomic(schema)) return top;
  if (isEmpty(top) && (schema.type === "list" || schema.type === "map")) return base;
  if (schema.type === "list" && isList(top)) return overlayItems(schema, isList(base) ? base : [], top);
  if (!isObject(top)) return top;
  const result = isObject(base) ? { ...base } : {};
  for (const [key, child] of Object.entries(top)) {
    const merged = overlay(memberSchema(schema, key) ?? anySchema, member(base, key), child);
    if (merged !== undefined) putMember(result, key, merged);
  }
  // `{ metadata: { labels: {} } }` adds no entries, so it must not make up `metadata: {}`.
  return isEmpty(result) && !isEmpty(top) ? base : result;
}

function overlayItems(list: ListSchema, base: readonly Json[], top: readonly Json[]): Json[] {
  const items = [...base];
  const places = new Map(base.map((item, index) => [itemStep(list, item), index]));
  for (const item of top) {
    const step = itemStep(list, item);
    const place = places.get(step);
    if (place === undefined) places.set(step, items.push(item) - 1);
    else items[place] = overlay(list.items, items[place], item) ?? item;
  }
  return items;
}
