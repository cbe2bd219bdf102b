import type { Json } from "../../../base/json.js";
import { metaList } from "../../../merge/metadata.js";
import { trackUpdate } from "../objects/field-manager.js";
import { timestamp, withMetadata } from "../objects/metadata.js";
import { putOrRemove } from "../server/delete.js";
import { keyOf, type Address, type Change, type Store, type Stored } from "../store/store.js";

export type Enqueue = (address: Address) => void;

/** One of the loops that a cluster runs beside its API server. */
export interface Controller {
  /** Called within each write, so it must not write. */
  observe(change: Change, enqueue: Enqueue): void;
  /** Called for each enqueued object that still exists. */
  reconcile(stored: Stored): void;
}

/** Returns a function that runs the controllers until none has work left. An earlier one finishes before a later one. */
export function attachControllers(store: Store, controllers: readonly Controller[]): () => void {
  const queues = controllers.map((controller) => ({ controller, waiting: new Map<string, Address>() }));
  for (const { controller, waiting } of queues) {
    const enqueue: Enqueue = (address) => waiting.set(keyOf(address), address);
    store.onChange((change) => controller.observe(change, enqueue));
  }
  const next = (): (typeof queues)[number] | undefined => queues.find(({ waiting }) => waiting.size > 0);
  return () => {
    for (let queue = next(); queue; queue = next()) {
      for (const [key, address] of queue.waiting) {
        queue.waiting.delete(key);
        const stored = store.find(address);
        if (stored) queue.controller.reconcile(stored);
      }
    }
  };
}

/** Writes one list of an object's metadata, as a controller does. The object goes if that was all that held it. */
export function writeMetadataList(
  store: Store,
  stored: Stored,
  key: "finalizers" | "ownerReferences",
  items: readonly Json[],
): void {
  const object = withMetadata(stored.object, { [key]: items.length > 0 ? items : undefined });
  const writer = { manager: "kube-controller-manager", time: timestamp(store.environment) };
  putOrRemove(store, stored, trackUpdate({ kind: stored.kind, live: stored, writer, converts: () => true }, object));
}

export function removeFinalizer(store: Store, stored: Stored, finalizer: string): void {
  const others = metaList(stored.object, "finalizers").filter((name) => name !== finalizer);
  writeMetadataList(store, stored, "finalizers", others);
}
