import type { Json } from "../../../base/json.js";
import { metaList } from "../../../merge/metadata.js";
import { trackUpdate } from "../objects/field-manager.js";
import { timestamp, withMetadata } from "../objects/metadata.js";
import { putOrRemove } from "../server/delete.js";
import type { Store, Stored } from "../store/store.js";

/** Writes one list of an object's metadata, as a controller does. The object goes if that was all that held it. */
export function writeMetadataList(
  store: Store,
  stored: Stored,
  key: "finalizers" | "ownerReferences",
  items: readonly Json[],
): void {
  const object = withMetadata(stored.object, { [key]: items.length > 0 ? items : undefined });
  const writer = { manager: "kube-controller-manager", time: timestamp() };
  putOrRemove(store, stored, trackUpdate({ kind: stored.kind, live: stored, writer, converts: () => true }, object));
}

export function removeFinalizer(store: Store, stored: Stored, finalizer: string): void {
  const others = metaList(stored.object, "finalizers").filter((name) => name !== finalizer);
  writeMetadataList(store, stored, "finalizers", others);
}
