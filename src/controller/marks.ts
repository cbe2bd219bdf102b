// What an operator stores on its children. These names and formats must never change.
import { hash } from "node:crypto";
import type { ClusterObject } from "../index.js";
import { placeOf, type Named } from "./objects.js";
import type { ObjectName } from "./types.js";

/** Selects what is cached of an owned kind. */
export const OPERATOR_LABEL = "gen-applyconfig/operator";
export const OWNER_LABEL = "gen-applyconfig/owner-uid";
const OWNER_ANNOTATION = "gen-applyconfig/owner";
/** Names the child itself. People and controllers copy labels and annotations, and a copy must not pass for a child. */
const CHILD_ANNOTATION = "gen-applyconfig/child";

const LABEL_VALUE = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

/** The owner that an object was applied for. */
export interface MarkedOwner extends ObjectName {
  readonly groupKind: string;
  readonly uid: string;
}

export function digest(text: string): string {
  return hash("sha256", text).slice(0, 16);
}

/** A field manager's name, in a form that fits a label's value and a finalizer's name. */
export function operatorId(fieldManager: string): string {
  return LABEL_VALUE.test(fieldManager) ? fieldManager : digest(fieldManager);
}

export function marksFor(id: string, owner: ClusterObject, child: Named): Record<"labels" | "annotations", object> {
  const { uid } = owner.metadata;
  return {
    labels: { [OPERATOR_LABEL]: id, [OWNER_LABEL]: uid },
    annotations: {
      [OWNER_ANNOTATION]: `${placeOf(owner, owner.metadata)}/${uid}`,
      [CHILD_ANNOTATION]: placeOf(child, child.metadata),
    },
  };
}

export function markedOwner(object: ClusterObject): MarkedOwner | undefined {
  const { annotations } = object.metadata;
  if (annotations?.[CHILD_ANNOTATION] !== placeOf(object, object.metadata)) return undefined;
  const [groupKind, namespace, name, uid] = annotations[OWNER_ANNOTATION]?.split("/") ?? [];
  return groupKind && name && uid ? { groupKind, namespace: namespace || undefined, name, uid } : undefined;
}

/** Whether this operator applied this very object for this very owner. */
export function isMarked(object: ClusterObject, id: string, owner: ClusterObject): boolean {
  return object.metadata.labels?.[OPERATOR_LABEL] === id && markedOwner(object)?.uid === owner.metadata.uid;
}
