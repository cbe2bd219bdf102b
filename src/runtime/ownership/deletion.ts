import type { JsonObject } from "../../base/json.js";
import type { OwnerReference } from "../../builder/metadata-types.js";
import {
  annotationOf,
  describeObject,
  groupKindOf,
  isCrd,
  isNamespace,
  type TypeMeta,
} from "../../cluster/identity.js";
import { fieldStep, keyStep } from "../../fieldpath/path.js";
import { readEntries } from "../../merge/managed-fields.js";
import { identityOf } from "../intent/live-object.js";
import { controllerOf } from "../intent/owner-references.js";
import { ownersAt } from "./owners.js";

/** On an object that a group applied with `createOnly`. It is stored, so it must never change. */
export const CREATE_ONLY = "gen-applyconfig/create-only";

/** What the one who would delete an object knows, beside the object itself. */
export interface Circumstances {
  /** The names under which it writes. */
  readonly managers: readonly string[];
  /** The object existed before, and was never adopted. */
  readonly shared: boolean;
  /** It is known in some other way than by its mark to have been applied with `createOnly`. */
  readonly createOnly?: boolean;
  /** Whether an object that holds data may be deleted. */
  readonly dataMayGo: boolean;
  /** For a Namespace or a CRD: names something that would be deleted with it, and must not be. */
  readonly findContent: () => Promise<string | undefined>;
}

/** Why an object is not deleted. */
export interface Objection {
  readonly type: "shared" | "controlled" | "data" | "content";
  /** A sentence. */
  readonly reason: string;
}

/** The one rule for deleting. Sets, children and `recreate` all ask it. Undefined if the object may be deleted. */
export async function objectionToDeleting(
  object: JsonObject,
  { managers, shared, createOnly, dataMayGo, findContent }: Circumstances,
): Promise<Objection | undefined> {
  const identity = identityOf(object);
  if (shared) return { type: "shared", reason: "It existed before the set, and was not adopted." };
  const controller = foreignController(object, managers);
  if (controller) return { type: "controlled", reason: `${describeObject(controller)} controls it.` };
  if (!dataMayGo && isVolume(identity)) return { type: "data", reason: "It holds data." };
  if (!dataMayGo && (createOnly || annotationOf(object, CREATE_ONLY))) {
    return { type: "data", reason: "It holds data, since it was applied with createOnly." };
  }
  const content = isContainer(identity) ? await findContent() : undefined;
  return content === undefined ? undefined : { type: "content", reason: `Deleting it would delete ${content}.` };
}

/** Namespaces and CRDs take their content with them when they are deleted. */
export function isContainer(identity: TypeMeta): boolean {
  return isNamespace(identity) || isCrd(identity);
}

function isVolume(identity: TypeMeta): boolean {
  return ["PersistentVolume", "PersistentVolumeClaim"].includes(groupKindOf(identity));
}

/** The object's controller, if somebody else wrote that reference. */
function foreignController(object: JsonObject, managers: readonly string[]): OwnerReference | undefined {
  const controller = controllerOf(object);
  if (!controller) return undefined;
  const path = [fieldStep("metadata"), fieldStep("ownerReferences"), keyStep({ uid: controller.uid })];
  const writers = ownersAt(readEntries(object), path);
  return writers.length === 0 || writers.some(({ manager }) => managers.includes(manager)) ? undefined : controller;
}
