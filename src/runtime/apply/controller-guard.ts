import { formatPath, fieldStep, keyStep } from "../../fieldpath/path.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { OwnerReference } from "../../builder/metadata-types.js";
import { metaList } from "../../merge/metadata.js";
import { brandError } from "../../base/error-brand.js";
import { member, type JsonObject } from "../../base/json.js";
import { describeObject, type Identity } from "../live-object.js";

/** The config names a controller for an object that another owner already controls. Nothing was written. */
export class AlreadyControlledError extends InvalidConfigError {
  /** The owner that controls the object. */
  readonly controller: OwnerReference;

  constructor(child: Identity, wanted: OwnerReference, controller: OwnerReference) {
    const path = formatPath([fieldStep("metadata"), fieldStep("ownerReferences"), keyStep({ uid: wanted.uid })]);
    const owner = `${describeObject(controller)} (uid ${JSON.stringify(controller.uid)})`;
    super(
      path,
      `${describeObject(child)} is already controlled by ${owner}. Choose another name, or delete that object.`,
    );
    this.controller = controller;
  }

  static {
    brandError(this, "AlreadyControlledError");
  }
}

export function controllerOf(object: JsonObject | undefined): OwnerReference | undefined {
  const found = metaList(object, "ownerReferences").find((item) => member(item, "controller") === true);
  return found as OwnerReference | undefined;
}

/** A server lets one field manager swap an object's controller, so two owners in one operator would steal its child in turn. */
export function checkController(child: Identity, body: JsonObject, stored: JsonObject | undefined): void {
  const [wanted, controller] = [controllerOf(body), controllerOf(stored)];
  if (wanted && controller && wanted.uid !== controller.uid)
    throw new AlreadyControlledError(child, wanted, controller);
}
