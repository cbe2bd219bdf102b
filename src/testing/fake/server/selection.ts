import type { JsonObject } from "../../../base/json.js";
import { readLabelSelector, type LabelMatcher } from "../../../base/label-selector.js";
import { resourceName, type Catalog } from "../catalog/catalog.js";
import { metaMap } from "../objects/metadata.js";
import { badRequest } from "../refusal.js";
import { readAs, sorted, type Address, type Store, type Stored } from "../store/store.js";
import type { Call } from "./call.js";
import { meetsRequirement, readFieldSelector } from "./field-selector.js";

/** The objects that a list or a watch is about. */
export interface Selection {
  /** An empty namespace or name stands for all. */
  readonly scope: Address;
  /** Of an object within the scope. */
  matches(stored: Stored): boolean;
}

export function readSelection(catalog: Catalog, { kind, namespace, query }: Call): Selection {
  const matchesLabels = readLabels(query.get("labelSelector") ?? "");
  const fields = readFieldSelector(catalog, kind, query.get("fieldSelector") ?? "");
  const name = fields.find(({ field, equals }) => equals && field === "metadata.name")?.value ?? "";
  const matchesFields = (object: JsonObject): boolean => fields.every((field) => meetsRequirement(object, field));
  return {
    scope: { kind, namespace, name },
    matches: (stored) =>
      matchesLabels(metaMap(stored.object, "labels")) &&
      (fields.length === 0 || matchesFields(readAs(kind, stored).object)),
  };
}

function readLabels(selector: string): LabelMatcher {
  try {
    return readLabelSelector(selector, "");
  } catch (error) {
    throw badRequest((error as Error).message);
  }
}

/** In the order of a list. */
export function select(store: Store, selection: Selection): Stored[] {
  const { kind, namespace, name } = selection.scope;
  const isOneObject = name !== "" && (namespace !== "" || !kind.namespaced);
  const candidates = isOneObject
    ? [store.find(selection.scope)]
    : [...store.objects(resourceName(kind), namespace || undefined)];
  return sorted(candidates.filter((stored): stored is Stored => stored !== undefined && selection.matches(stored)));
}
