// What groups put on their members. The labels are stored on objects, so they must never change.
import { isEmpty, type Json, type JsonObject } from "../../base/json.js";
import type { OwnerReference } from "../../builder/metadata-types.js";
import { fieldStep } from "../../fieldpath/path.js";
import { readEntries } from "../../merge/managed-fields.js";
import { ownerReferencesOf } from "../intent/owner-references.js";
import { ownersAt } from "../ownership/owners.js";

/** On a set's members. */
export const PART_OF = "applyset.kubernetes.io/part-of";
/** On a set's record. */
export const SET_ID = "applyset.kubernetes.io/id";
/** On an owner's children. */
export const OWNER_UID = "gen-applyconfig/owner-uid";
/** On an object that a set has adopted: a new value each time. No apply owns it, so none removes it. */
export const ADOPTED = "gen-applyconfig/adopted";

/** The managers that own a label. */
export function managersOfLabel(object: JsonObject, label: string): string[] {
  return managersAt(object, ["metadata", "labels", label]);
}

export function managersOfAnnotation(object: JsonObject, annotation: string): string[] {
  return managersAt(object, ["metadata", "annotations", annotation]);
}

function managersAt(object: JsonObject, fields: readonly string[]): string[] {
  return ownersAt(readEntries(object), fields.map(fieldStep)).map(({ manager }) => manager);
}

export interface Marks {
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>> | undefined;
  readonly owner?: OwnerReference | undefined;
}

/** The fields of an object's metadata, with the marks added. */
export function markedMetadata(object: JsonObject, { labels, annotations, owner }: Marks): JsonObject {
  const given = object.metadata as Record<string, JsonObject | undefined>;
  const owners = new Map<string, Json>(ownerReferencesOf(object).map((each) => [each.uid, each]));
  return {
    labels: { ...given.labels, ...labels },
    ...(annotations && !isEmpty(annotations) && { annotations: { ...given.annotations, ...annotations } }),
    ...(owner && { ownerReferences: [...owners.set(owner.uid, { ...owner }).values()] }),
  };
}
