import { listMember, member, type JsonObject } from "../../../base/json.js";
import { metaList } from "../../../merge/metadata.js";
import { valueAt } from "../../../openapi/place.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { isDeleting } from "../objects/metadata.js";
import { PROTECTIONS } from "../objects/strategies.js";
import type { Change, Store, Stored } from "../store/store.js";
import { removeFinalizer, writeMetadataList, type Controller, type Enqueue } from "./controller.js";

/** Keeps its finalizer on each claim and volume, until that is being deleted and is no longer in use. */
export class StorageProtection implements Controller {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  observe({ address, before, after }: Change, enqueue: Enqueue): void {
    if (after && isBuiltIn(address.kind, "PersistentVolume", "PersistentVolumeClaim")) enqueue(address);
    if (!before || !isBuiltIn(address.kind, "Pod") || (after && !isDeleting(after.object))) return;
    for (const claim of this.#store.objects("persistentvolumeclaims.", address.namespace)) {
      if (isDeleting(claim.object)) enqueue(claim);
    }
  }

  reconcile(stored: Stored): void {
    const [finalizers, finalizer] = [metaList(stored.object, "finalizers"), PROTECTIONS.get(stored.kind.kind) ?? ""];
    if (isDeleting(stored.object)) {
      if (finalizers.includes(finalizer) && !this.#isInUse(stored)) removeFinalizer(this.#store, stored, finalizer);
    } else if (!finalizers.includes(finalizer)) {
      writeMetadataList(this.#store, stored, "finalizers", [...finalizers, finalizer]);
    }
  }

  #isInUse({ kind, namespace, name, object }: Stored): boolean {
    if (!kind.namespaced) return member(object.status, "phase") === "Bound";
    return [...this.#store.objects("pods.", namespace)].some((pod) => uses(pod.object, name));
  }
}

/** A Pod uses its claims from when it is scheduled until it has stopped. */
function uses({ metadata, spec }: JsonObject, claim: string): boolean {
  if (!member(spec, "nodeName") || member(metadata, "deletionGracePeriodSeconds") === 0) return false;
  return listMember(spec, "volumes").some(
    (volume) => valueAt(volume, ["persistentVolumeClaim", "claimName"]) === claim,
  );
}
