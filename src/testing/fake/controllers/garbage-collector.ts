import { member, textMember, type Json, type JsonObject } from "../../../base/json.js";
import { metaList } from "../../../merge/metadata.js";
import type { Catalog } from "../catalog/catalog.js";
import { isDeleting, metaText } from "../objects/metadata.js";
import { deleteStored, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, policyOf } from "../server/delete.js";
import { keyOf, type Address, type Change, type Store, type Stored } from "../store/store.js";
import { removeFinalizer, writeMetadataList, type Controller, type Enqueue } from "./controller.js";

/** Deletes objects whose owners are gone, and does what the finalizers of foreground and orphaning deletion ask. */
export class GarbageCollector implements Controller {
  readonly #catalog: Catalog;
  readonly #store: Store;
  /** By the owner's uid, then by key. */
  readonly #dependents = new Map<string, Map<string, Stored>>();
  /** A test often gives a child an owner that it never stores. Only an owner that was here once can be missed. */
  readonly #everStored = new Set<string>();

  constructor(catalog: Catalog, store: Store) {
    this.#catalog = catalog;
    this.#store = store;
  }

  observe({ address, before, after }: Change, enqueue: Enqueue): void {
    const key = keyOf(address);
    for (const reference of referencesOf(before)) {
      const uid = textMember(reference, "uid");
      this.#dependents.get(uid)?.delete(key);
      if (this.#dependents.get(uid)?.size === 0) this.#dependents.delete(uid);
      const owner = this.#ownerOf(address, reference);
      if (owner && waitsForDependents(owner.object)) enqueue(owner);
    }
    if (after) {
      this.#everStored.add(metaText(after.object, "uid"));
      for (const uid of referencesOf(after).map((reference) => textMember(reference, "uid"))) {
        this.#dependents.set(uid, (this.#dependents.get(uid) ?? new Map<string, Stored>()).set(key, after));
      }
    }

    const startsWaiting = waitsForDependents(after?.object) && !waitsForDependents(before?.object);
    const changed = after ?? before;
    if (changed && (!after || startsWaiting)) for (const dependent of this.#dependentsOf(changed)) enqueue(dependent);
    if (after && (referencesOf(after).length > 0 || isDeleting(after.object))) enqueue(after);
  }

  reconcile(stored: Stored): void {
    if (!isDeleting(stored.object)) this.#collect(stored);
    else if (policyOf(stored.object) === "Orphan") this.#orphanDependents(stored);
    else if (waitsForDependents(stored.object) && !this.#isBlocked(stored)) {
      removeFinalizer(this.#store, stored, FOREGROUND_FINALIZER);
    }
  }

  #collect(stored: Stored): void {
    const references = referencesOf(stored);
    const solid = references.filter((reference) => this.#isSolid(stored, reference));
    if (solid.length === references.length) return;
    if (solid.length > 0) return writeMetadataList(this.#store, stored, "ownerReferences", solid);

    const dependents = [...this.#dependentsOf(stored)];
    const isAwaited = references.some((reference) => this.#ownerOf(stored, reference));
    if (!isAwaited || dependents.length === 0) {
      return deleteStored(this.#store, stored, policyOf(stored.object) ?? "Background");
    }
    // In a circle of owners, each would wait for the next for ever.
    if (dependents.some(({ object }) => waitsForDependents(object)) && references.some(blocks)) {
      const unblocked = references.map((reference) => ({ ...(reference as JsonObject), blockOwnerDeletion: false }));
      writeMetadataList(this.#store, stored, "ownerReferences", unblocked);
    }
    deleteStored(this.#store, this.#store.find(stored) ?? stored, "Foreground");
  }

  #orphanDependents(owner: Stored): void {
    const uid = metaText(owner.object, "uid");
    for (const dependent of [...this.#dependentsOf(owner)]) {
      const others = referencesOf(dependent).filter((reference) => member(reference, "uid") !== uid);
      writeMetadataList(this.#store, dependent, "ownerReferences", others);
    }
    removeFinalizer(this.#store, this.#store.find(owner) ?? owner, ORPHAN_FINALIZER);
  }

  #isBlocked(owner: Stored): boolean {
    const uid = metaText(owner.object, "uid");
    for (const dependent of this.#dependentsOf(owner)) {
      if (referencesOf(dependent).some((reference) => member(reference, "uid") === uid && blocks(reference)))
        return true;
    }
    return false;
  }

  /** Whether a reference keeps its object alive. One that cannot be looked up does, as on a server. */
  #isSolid(dependent: Address, reference: Json): boolean {
    if (!this.#everStored.has(textMember(reference, "uid")) || !this.#addressOf(dependent, reference)) return true;
    const owner = this.#ownerOf(dependent, reference);
    return owner !== undefined && !waitsForDependents(owner.object);
  }

  #ownerOf(dependent: Address, reference: Json): Stored | undefined {
    const address = this.#addressOf(dependent, reference);
    const owner = address && this.#store.find(address);
    return metaText(owner?.object, "uid") === member(reference, "uid") ? owner : undefined;
  }

  /** A namespaced owner is looked for in the dependent's namespace, so a cluster-scoped object can have none. */
  #addressOf({ namespace }: Address, reference: Json): Address | undefined {
    const kind = this.#catalog.byName(textMember(reference, "apiVersion"), textMember(reference, "kind"));
    if (!kind || (kind.namespaced && namespace === "")) return undefined;
    return { kind, namespace: kind.namespaced ? namespace : "", name: textMember(reference, "name") };
  }

  #dependentsOf(owner: Stored): Iterable<Stored> {
    return this.#dependents.get(metaText(owner.object, "uid"))?.values() ?? [];
  }
}

function referencesOf(stored: Stored | undefined): readonly Json[] {
  return stored ? metaList(stored.object, "ownerReferences") : [];
}

function blocks(reference: Json): boolean {
  return member(reference, "blockOwnerDeletion") === true;
}

function waitsForDependents(object: JsonObject | undefined): boolean {
  return object !== undefined && isDeleting(object) && metaList(object, "finalizers").includes(FOREGROUND_FINALIZER);
}
