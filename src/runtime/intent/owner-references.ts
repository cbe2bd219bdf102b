import { LRUCache } from "lru-cache";
import { brandError } from "../../base/error-brand.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { member, type JsonObject } from "../../base/json.js";
import type { OwnerReference } from "../../builder/metadata-types.js";
import type { Discovery } from "../../cluster/discovery.js";
import { describeObject, metaText, type Identity } from "../../cluster/identity.js";
import { fieldStep, formatPath, keyStep } from "../../fieldpath/path.js";
import { metaList } from "../../merge/metadata.js";
import { identityOf, readLive, type LiveObject } from "./live-object.js";

/** The config names a controller for an object that another owner already controls. Nothing was written. */
export class AlreadyControlledError extends InvalidConfigError {
  /** The owner that controls the object. */
  readonly controller: OwnerReference;

  constructor(child: Identity, wanted: OwnerReference, controller: OwnerReference) {
    const owner = `${describeObject(controller)} (uid ${JSON.stringify(controller.uid)})`;
    const cure = "Choose another name, or delete that object.";
    super(pathOf(wanted), `${describeObject(child)} is already controlled by ${owner}. ${cure}`);
    this.controller = controller;
  }

  static {
    brandError(this, "AlreadyControlledError");
  }
}

/** A reference cannot say where its owner lives, so `controllerRef` notes that here, by uid. Empty for cluster scope. */
const ownerNamespaces = /*@__PURE__*/ new LRUCache<string, string>({ maxSize: 10_000, sizeCalculation: () => 1 });

/**
 * The owner reference that makes `owner` the controller of a child: `child.withOwnerReferences(controllerRef(owner))`.
 * Applying such a child throws `AlreadyControlledError`, and changes nothing, if another owner controls it.
 * The child of a namespaced owner must be in the same namespace, and is refused elsewhere.
 */
export function controllerRef(owner: LiveObject): OwnerReference {
  const object = readLive(owner);
  const { apiVersion, kind, name, namespace = "" } = identityOf(object);
  const uid = metaText(object, "uid");
  if (uid === undefined) throw new InvalidConfigError("metadata.uid", "missing. The owner must be read from a server.");
  ownerNamespaces.set(uid, namespace);
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

export function ownerReferencesOf(object: JsonObject | undefined): readonly (JsonObject & OwnerReference)[] {
  return metaList(object, "ownerReferences") as readonly (JsonObject & OwnerReference)[];
}

export function controllerOf(object: JsonObject | undefined): OwnerReference | undefined {
  return ownerReferencesOf(object).find((reference) => member(reference, "controller") === true);
}

/** A server lets one field manager swap an object's controller, so two owners in one operator would steal its child in turn. */
export function checkController(child: Identity, body: JsonObject, stored: JsonObject | undefined): void {
  const wanted = controllerOf(body);
  const controller = controllerOf(stored);
  if (wanted && controller && wanted.uid !== controller.uid) {
    throw new AlreadyControlledError(child, wanted, controller);
  }
}

/** A server takes any reference. The garbage collector then deletes a child in another namespace, and never one in none. */
export async function checkOwnerScope(
  { discovery }: { readonly discovery: Discovery },
  child: Identity,
  owner: OwnerReference,
  signal: AbortSignal | undefined,
): Promise<void> {
  const refuse = (where: string): never => {
    const fault = `${describeObject(owner)} is ${where}, so it cannot own ${describeObject(child)}`;
    throw new InvalidConfigError(
      pathOf(owner),
      `${fault}. Leave the reference out, and delete the child by a finalizer.`,
    );
  };
  const namespace = ownerNamespaces.get(owner.uid);
  if (namespace && namespace !== child.namespace) refuse(`in the namespace ${JSON.stringify(namespace)}`);
  if (namespace !== undefined || child.namespace !== undefined || !owner.apiVersion) return;
  const resource = await discovery.find(owner, signal);
  if (resource?.namespaced) refuse("namespaced");
  if (!resource) refuse("of a kind that is not served, and may be namespaced");
}

function pathOf({ uid }: OwnerReference): string {
  return formatPath([fieldStep("metadata"), fieldStep("ownerReferences"), keyStep({ uid })]);
}
