// Lays one config over another, as builders do. The work is put off until the result is read, and is then done for
// all layers in one pass, so that adding items one by one does not copy the collection each time.
import { isComposite, isEmpty, isList, isObject, member, putMember, type Json, type JsonObject } from "../base/json.js";
import { itemStep } from "../fieldpath/path.js";
import { anySchema, isAtomic, memberSchema, type ListSchema, type Schema } from "../schema/schema.js";

/** JSON in which any part may be a `Layer`. What is frozen holds none. Only `settle` changes a draft, to an equal one. */
export type Draft = Json | Layer | Draft[] | DraftObject;

interface DraftObject {
  [key: string]: Draft;
}

/** A collection or an object that is yet to be merged. It is never empty. */
class Layer {
  declare readonly schema: Schema;
  /** Once the layer has been merged, this holds the result and `top` is gone. */
  declare base: Draft | undefined;
  declare top: JsonObject | readonly Json[] | undefined;

  constructor(schema: Schema, base: Draft | undefined, top: JsonObject | readonly Json[]) {
    this.schema = schema;
    this.base = base;
    this.top = top;
  }
}

/** Items keep their place and new ones go last. The result is frozen, as are the parts that it shares with the arguments. */
export function overlay(schema: Schema, base: Json | undefined, top: Json): Json {
  return settle(layOver(schema, base, top));
}

/** `overlay`, at a cost that does not depend on the size of `base`. */
export function layOver(schema: Schema, base: Draft | undefined, top: Json): Draft {
  if (isAtomic(schema)) return top;
  if (schema.type === "list") {
    if (!isList(top)) return top;
    // Even with nothing below, the items of one call may share a key.
    return top.length > 0 ? new Layer(schema, base, top) : (base ?? top);
  }
  if (!isObject(top) || !isObject(base)) return top;
  return isEmpty(top) ? base : new Layer(schema, base, top);
}

/** Merges the first level of a draft. Its members and items may still be layers. */
export function open(draft: Draft | undefined): Draft | undefined {
  if (!(draft instanceof Layer)) return draft;
  const layers: Layer[] = [];
  let base: Draft | undefined = draft;
  for (; base instanceof Layer; base = base.base) if (base.top) layers.push(base);
  if (layers.length > 0) {
    layers.reverse();
    draft.base = draft.schema.type === "list" ? mergeItems(draft.schema, base, layers) : mergeMembers(base, layers);
    draft.top = undefined;
  }
  return draft.base;
}

function mergeMembers(base: Draft | undefined, layers: readonly Layer[]): DraftObject {
  const result: Record<string, Json> = isObject(base) ? { ...base } : {};
  for (const { schema, top } of layers) {
    const members = top as JsonObject;
    for (const key of Object.keys(members)) {
      const merged = layOver(memberSchema(schema, key) ?? anySchema, member(result, key), members[key] as Json);
      putMember(result, key, merged as Json);
    }
    if (schema.type === "object") schema.dropRivals?.(result, members);
  }
  return result;
}

function mergeItems(list: ListSchema, base: Draft | undefined, layers: readonly Layer[]): Draft[] {
  const items: Draft[] = isList(base) ? [...base] : [];
  const places = new Map(items.map((item, index) => [itemStep(list, open(item) as Json), index]));
  for (const { top } of layers) {
    for (const item of top as readonly Json[]) {
      const step = itemStep(list, item);
      const place = places.get(step);
      if (place === undefined) places.set(step, items.push(item) - 1);
      else if (list.keys) items[place] = layOver(list.items, items[place], item);
    }
  }
  return items;
}

/** Merges every layer of a draft, and freezes it. */
export function settle(draft: Draft): Json {
  const value = open(draft);
  if (isComposite(value) && !Object.isFrozen(value)) {
    const parts = value as Record<string, Json>;
    for (const key of Object.keys(parts)) {
      const part = parts[key];
      if (typeof part !== "object") continue;
      const settled = settle(part);
      if (settled !== part) putMember(parts, key, settled);
    }
    Object.freeze(value);
  }
  return value as Json;
}
