import type { OwnerReference } from "../../builder/metadata-types.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { identityOf, metaText, readLive, type LiveObject } from "../live-object.js";

/**
 * The owner reference that makes `owner` the controller of a child: `child.withOwnerReferences(controllerRef(owner))`.
 * Applying such a child throws `AlreadyControlledError`, and changes nothing, if another owner controls it.
 * The child of a namespaced owner must be in the same namespace, or the garbage collector deletes it.
 */
export function controllerRef(owner: LiveObject): OwnerReference {
  const object = readLive(owner);
  const { apiVersion, kind, name } = identityOf(object);
  const uid = metaText(object, "uid");
  if (uid === undefined) throw new InvalidConfigError("metadata.uid", "missing. The owner must be read from a server.");
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}
