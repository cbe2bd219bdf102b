import { jsonEqual } from "../../../base/json.js";
import { readDefinition } from "../catalog/crd.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import type { ServerState } from "../server/state.js";

/** Serves the kinds of each CRD from the moment it is stored until it is removed. */
export function registerCrds({ catalog, store, history }: ServerState): void {
  store.onChange(({ address: { kind, name }, before, after }) => {
    if (!isBuiltIn(kind, "CustomResourceDefinition") || jsonEqual(before?.object.spec, after?.object.spec)) return;
    catalog.define(name, after && readDefinition(after.object));
    history.announceRedefinition(name);
  });
}
