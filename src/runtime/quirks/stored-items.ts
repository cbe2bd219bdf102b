import { stringifyJson } from "../../base/json-text.js";
import { isObject, member, type Json } from "../../base/json.js";
import { itemStep } from "../../fieldpath/path.js";
import type { Schema } from "../../schema/schema.js";

/** An item of a config's list, and what the server has made of it. */
export interface StoredItem {
  readonly schema: Schema;
  readonly sent: Json;
  readonly stored: Json | undefined;
}

/** Pairs the items of a list that is merged by keys, or may be. */
export function storedItems(list: Schema, sent: readonly Json[], stored: readonly Json[]): StoredItem[] {
  if (list.type === "any") return byScalars(list, sent, stored);
  if (list.type !== "list" || !list.keys) return [];
  const items = new Map(stored.map((item) => [itemStep(list, item), item]));
  return sent.map((item) => ({ schema: list.items, sent: item, stored: items.get(itemStep(list, item)) }));
}

/** Without a schema the keys are unknown, but they are among an item's scalars. */
function byScalars(schema: Schema, sent: readonly Json[], stored: readonly Json[]): StoredItem[] {
  const indexes = new Map<string, Map<string, Json>>();
  return sent.filter(isObject).flatMap((item) => {
    const names = Object.keys(item).filter((name) => typeof item[name] !== "object");
    if (names.length === 0) return [];
    const idOf = (each: Json): string => stringifyJson(names.map((name) => member(each, name) ?? null));
    const shape = stringifyJson(names);
    const index = indexes.get(shape) ?? new Map(stored.map((each) => [idOf(each), each]));
    indexes.set(shape, index);
    return [{ schema, sent: item, stored: index.get(idOf(item)) }];
  });
}
