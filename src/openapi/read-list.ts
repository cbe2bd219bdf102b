import type { Place } from "./place.js";
import type { RawSchema } from "./raw-schema.js";
import { problemAt, type Report } from "./schema-problem.js";
import type { Draft, SourceList, SourceSchema } from "./source-schema.js";

const KEYS = "x-kubernetes-list-map-keys";
const TYPE = "x-kubernetes-list-type";

/** Works out how a list merges. */
export function readList(
  node: RawSchema,
  items: SourceSchema,
  place: Place,
  { custom, report }: { readonly custom: boolean; readonly report: Report },
): Draft<SourceList> {
  const list: Draft<SourceList> = { type: "list", items };
  const [type, keys] = [node[TYPE], node[KEYS]];
  // A server drops a field that is `null`, but keeps such an item.
  if (custom && items.type === "any" && type !== "set") list.items = { ...items, nullable: true };
  if (type === "set") list.set = true;
  else if (type === "map") {
    if (!keys?.length) {
      const complaint = `has list type "map" but no ${KEYS}. Name the key fields, or remove the list type.`;
      report(problemAt(place, complaint, TYPE));
    } else if (items.type !== "object") {
      report(problemAt(place, `has list type "map", but its items are not objects. Use "set" or "atomic".`, TYPE));
    } else {
      const declared = (items.definition ?? items).node?.properties ?? {};
      const unknown = keys.find((key) => !Object.hasOwn(declared, key) && !items.fields().has(key));
      if (unknown === undefined) list.keys = keys;
      else report(problemAt(place, `has the key ${JSON.stringify(unknown)}, which its items do not declare.`, KEYS));
    }
  } else if (!type && !custom && node["x-kubernetes-patch-strategy"]?.split(",").includes("merge")) {
    // Older servers mark many built-in lists only for strategic merge patch. They drop these marks from a CRD.
    const key = node["x-kubernetes-patch-merge-key"];
    if (!key) list.set = true;
    else if (items.type === "object") list.keys = [key];
  }
  return list;
}
