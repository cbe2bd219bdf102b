/* eslint-disable @typescript-eslint/no-explicit-any -- values of any shape */
import { anything, boolean, integer, list, map, string, type Menu } from "./menu.js";
import type { Random } from "./random.js";

/** Few, so that managers often meet on one field, and often agree on its value. */
const SCALARS: Record<string, unknown[]> = {
  string: ["a", "b", "<c>", ""],
  integer: [0, 1, 2],
  number: [0, 1.5, 1e-7],
  boolean: [true, false],
};
const KEYS = ["p", "q", "r.s"];

export interface Taste {
  readonly random: Random;
  /** The chance of a `null` where the schema does not allow one. */
  readonly nulls: number;
  /** The chance that a list keeps two items with one key. */
  readonly duplicates: number;
}

export function randomValue(menu: Menu, taste: Taste): any {
  const { random } = taste;
  if (menu.nullable && random.chance(0.2)) return null;
  if (menu.enum) return random.pick(menu.enum);
  if (menu["x-kubernetes-int-or-string"]) return random.pick([0, 1, "1", "a"]);
  if (!menu.type) return randomValue(random.pick([string, boolean, list(integer), map(anything), map(integer)]), taste);
  if (menu.type === "array") {
    const items = Array.from({ length: random.pick([0, 1, 1, 2, 2, 3, 4]) }, () => randomValue(menu.items!, taste));
    return distinct(menu, items, taste);
  }
  if (menu.type !== "object") return random.pick(SCALARS[menu.type]!);
  const names = memberNames(menu);
  const chosen = names.filter((name) => isRequired(menu, name) || random.chance(Math.min(0.55, 3 / names.length)));
  return Object.fromEntries(chosen.map((name) => [name, randomMember(menu, name, taste)]));
}

/** One small edit, as from one reconcile to the next: a part dropped, added, changed, emptied or moved. */
export function mutate(menu: Menu, value: any, taste: Taste): any {
  const { random } = taste;
  if (menu.enum || typeof value !== "object" || value === null) return randomValue(menu, taste);
  if (Array.isArray(value)) return menu.items ? mutateList(menu, value, taste) : randomValue(menu, taste);
  const present = memberNames(menu).filter((name) => name in value);
  const action = present.length === 0 ? "add" : random.weighted({ descend: 12, drop: 4, add: 3, empty: 1 });
  if (action === "empty") return Object.fromEntries(Object.entries(value).filter(([key]) => isRequired(menu, key)));
  const name = random.pick(action === "add" ? memberNames(menu) : present);
  if (name === undefined) return value;
  if (action === "add") return { ...value, [name]: randomMember(menu, name, taste) };
  const { [name]: old, ...rest } = value;
  return action === "drop" && !isRequired(menu, name)
    ? rest
    : { ...value, [name]: mutate(memberMenu(menu, name), old, taste) };
}

function mutateList(menu: Menu, items: any[], taste: Taste): any[] {
  const { random } = taste;
  const action = items.length === 0 ? "add" : random.weighted({ descend: 5, drop: 3, add: 3, reorder: 3, empty: 1 });
  if (action === "empty") return [];
  if (action === "reorder") return random.shuffle(items);
  const index = random.below(items.length + (action === "add" ? 1 : 0));
  if (action === "drop") return items.toSpliced(index, 1);
  const edited =
    action === "add"
      ? items.toSpliced(index, 0, randomValue(menu.items!, taste))
      : items.with(index, mutate(menu.items!, items[index], taste));
  return distinct(menu, edited, taste);
}

function distinct(menu: Menu, items: any[], taste: Taste): any[] {
  const keys = menu["x-kubernetes-list-map-keys"];
  if ((!keys && menu["x-kubernetes-list-type"] !== "set") || taste.random.chance(taste.duplicates)) return items;
  const identity = (item: any) =>
    JSON.stringify(keys?.map((key) => item?.[key] ?? menu.items!.properties?.[key]?.default) ?? item);
  return [...new Map(items.map((item) => [identity(item), item])).values()];
}

function isRequired(menu: Menu, name: string): boolean {
  return menu.required?.includes(name) === true;
}

function memberNames(menu: Menu): string[] {
  const anyKey = menu.additionalProperties ?? menu["x-kubernetes-preserve-unknown-fields"];
  return [...Object.keys(menu.properties ?? {}), ...(anyKey ? KEYS : [])];
}

function memberMenu(menu: Menu, name: string): Menu {
  return menu.properties?.[name] ?? menu.additionalProperties ?? { ...anything, nullable: true };
}

function randomMember(menu: Menu, name: string, taste: Taste): any {
  return !isRequired(menu, name) && taste.random.chance(taste.nulls)
    ? null
    : randomValue(memberMenu(menu, name), taste);
}
