import { metaList } from "../../../merge/metadata.js";
import { resourceName } from "../catalog/catalog.js";
import { CRD, isBuiltIn, NAMESPACE } from "../catalog/standard-kinds.js";
import { isDeleting } from "../objects/metadata.js";
import { CRD_FINALIZER, deleteStored, putOrRemove } from "../server/delete.js";
import { keyOf, type Address, type Change, type Store, type Stored } from "../store/store.js";
import { removeFinalizer, type Controller, type Enqueue } from "./controller.js";

/** Deletes the objects of a namespace or a CRD that is being deleted, and lets it go once they are gone. */
export class ContentDeleter implements Controller {
  readonly #store: Store;
  /** By key, whether the contents have been deleted yet. An object that was seeded as terminating stays as it is. */
  readonly #terminating = new Map<string, boolean>();

  constructor(store: Store) {
    this.#store = store;
  }

  observe({ address, before, after }: Change, enqueue: Enqueue): void {
    const { kind, namespace } = address;
    if (after) {
      const isContainer = isBuiltIn(kind, "Namespace", "CustomResourceDefinition");
      if (!isContainer || !before || isDeleting(before.object) || !isDeleting(after.object)) return;
      this.#terminating.set(keyOf(address), false);
      return enqueue(address);
    }
    this.#terminating.delete(keyOf(address));
    const containers: Address[] = [
      { kind: NAMESPACE, namespace: "", name: namespace },
      { kind: CRD, namespace: "", name: resourceName(kind) },
    ];
    for (const container of containers) if (this.#terminating.has(keyOf(container))) enqueue(container);
  }

  reconcile(container: Stored): void {
    const isNamespace = isBuiltIn(container.kind, "Namespace");
    const contents = (): Generator<Stored> =>
      isNamespace ? this.#store.objects(undefined, container.name) : this.#store.objects(container.name, undefined);
    if (this.#terminating.get(keyOf(container)) === false) {
      this.#terminating.set(keyOf(container), true);
      for (const stored of [...contents()]) {
        if (!isDeleting(stored.object) || metaList(stored.object, "finalizers").length === 0) {
          deleteStored(this.#store, stored, "Background");
        }
      }
    }
    if (!contents().next().done || !this.#terminating.delete(keyOf(container))) return;
    if (isNamespace) putOrRemove(this.#store, container, { ...container, object: { ...container.object, spec: {} } });
    else removeFinalizer(this.#store, container, CRD_FINALIZER);
  }
}
