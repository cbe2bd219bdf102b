import { string, type Menu } from "../menu.js";
import type { Random } from "../random.js";

/** Each gives one field's schema as a later release of its CRD might have it. */
export const UPGRADES = {
  "merge rules": (menu: Menu, random: Random): Menu => (random.chance(0.7) ? withOtherMergeRule(menu) : menu),
  "new defaults": (menu: Menu): Menu => {
    if (menu.properties) return { ...menu, properties: { ...menu.properties, added: { ...string, default: "a" } } };
    return menu;
  },
  "changed defaults": (menu: Menu): Menu =>
    menu.default === "a" || menu.default === "b" ? { ...menu, default: "c" } : menu,
  "removed fields": (menu: Menu, random: Random): Menu => {
    const keys = [...(menu.required ?? []), "protocol"];
    const kept = Object.entries(menu.properties ?? {}).filter(([name]) => keys.includes(name) || random.chance(0.75));
    return kept.length > 0 && menu.default === undefined ? { ...menu, properties: Object.fromEntries(kept) } : menu;
  },
};

function withOtherMergeRule(menu: Menu): Menu {
  const {
    "x-kubernetes-list-type": list,
    "x-kubernetes-list-map-keys": keys,
    "x-kubernetes-map-type": map,
    ...plain
  } = menu;
  if (list || map) return plain;
  if (menu.type === "object") return { ...plain, "x-kubernetes-map-type": "atomic" };
  return menu.items?.type === "integer" ? { ...plain, "x-kubernetes-list-type": "set" } : menu;
}

/** Changes every part of a schema, innermost first. */
export function upgraded(menu: Menu, change: (menu: Menu) => Menu): Menu {
  if (menu["x-kubernetes-embedded-resource"]) return menu;
  const below = (child: Menu) => upgraded(child, change);
  const fields = Object.entries(menu.properties ?? {}).map(([name, field]) => [name, below(field)]);
  return change({
    ...menu,
    ...(menu.properties && { properties: Object.fromEntries(fields) }),
    ...(menu.additionalProperties && { additionalProperties: below(menu.additionalProperties) }),
    ...(menu.items && { items: below(menu.items) }),
  });
}
