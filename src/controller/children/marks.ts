// What an operator stores on its children. These names and formats must never change.
import { hash } from "node:crypto";
import { member } from "../../base/json.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { groupKindOf, type Identity, type TypeMeta } from "../../cluster/identity.js";
import { OWNER_UID, type Marks } from "../../runtime/groups/marks.js";
import { withMetadata, type Intent } from "../../runtime/intent/intent.js";
import type { ApplierOptions } from "../../runtime/intent/options.js";
import { CREATE_ONLY } from "../../runtime/ownership/deletion.js";
import { keyOf } from "../objects.js";
import type { ObjectName } from "../types.js";

/** Selects what is cached of an owned kind. */
export const OPERATOR_LABEL = "gen-applyconfig/operator";
const OWNER_ANNOTATION = "gen-applyconfig/owner";
/** Names the child itself. People and controllers copy labels and annotations, and a copy must not pass for a child. */
const CHILD_ANNOTATION = "gen-applyconfig/child";

/** On a Namespace or a CRD that `deleteData` has picked, so that this still holds when its owner is deleted. */
export const DELETE_DATA = "gen-applyconfig/delete-data";

/** With an operator's id, the finalizer of an owner that has remote children, and the annotation that says where. */
export const REMOTE_CHILDREN = "children.gen-applyconfig/";
/** With a manager's id, names the owner whose apply last changed which fields the manager has on an object. */
export const APPLIED_FOR = "applied-for.gen-applyconfig/";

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

/** The operator's own first, and then those of its former names. */
export function operatorIds({ fieldManager, migrateFrom = [] }: ApplierOptions): string[] {
  return [...new Set([fieldManager, ...migrateFrom].map(operatorId))];
}

/** Selects the children that were applied under any of these. */
export function childSelector(ids: readonly string[]): string {
  return ids.length === 1 ? `${OPERATOR_LABEL}=${ids[0]}` : `${OPERATOR_LABEL} in (${ids.join()})`;
}

/** As in `Deployment.apps/prod/web`. */
export function placeOf(type: TypeMeta, name: ObjectName): string {
  return `${groupKindOf(type)}/${keyOf(name)}`;
}

export function marksFor(id: string, owner: ClusterObject, child: Identity): Marks {
  const { uid } = owner.metadata;
  return {
    labels: { [OPERATOR_LABEL]: id, [OWNER_UID]: uid },
    annotations: {
      [OWNER_ANNOTATION]: `${placeOf(owner, owner.metadata)}/${uid}`,
      [CHILD_ANNOTATION]: placeOf(child, child),
    },
  };
}

/** Reconciles often pass an owner's annotations on to a child. Those that are about the owner itself must stay behind. */
export function withoutCopiedMarks(intent: Intent): Intent {
  const annotations = Object.entries(member(intent.body.metadata, "annotations") ?? {});
  const own = annotations.filter(
    ([key]) =>
      ![DELETE_DATA, CREATE_ONLY].includes(key) && !key.startsWith(REMOTE_CHILDREN) && !key.startsWith(APPLIED_FOR),
  );
  if (own.length === annotations.length) return intent;
  return { ...intent, body: withMetadata(intent.body, { annotations: Object.fromEntries(own) }) };
}

export function markedOwner(object: ClusterObject): MarkedOwner | undefined {
  const { annotations } = object.metadata;
  if (annotations?.[CHILD_ANNOTATION] !== placeOf(object, object.metadata)) return undefined;
  const [groupKind, namespace, name, uid] = annotations[OWNER_ANNOTATION]?.split("/") ?? [];
  return groupKind && name && uid ? { groupKind, namespace: namespace || undefined, name, uid } : undefined;
}

/** Whether this operator applied this very object for this very owner. */
export function isMarked(object: ClusterObject, ids: readonly string[], owner: ClusterObject): boolean {
  return (
    ids.includes(object.metadata.labels?.[OPERATOR_LABEL] ?? "") && markedOwner(object)?.uid === owner.metadata.uid
  );
}

/** Whether the marks show that an object was this owner's child in another namespace, from which both were restored. */
export function wasRestoredWith(object: ClusterObject, ids: readonly string[], owner: ClusterObject): boolean {
  const { name, namespace, labels, annotations } = object.metadata;
  if (!ids.includes(labels?.[OPERATOR_LABEL] ?? "") || namespace !== owner.metadata.namespace) return false;
  const [groupKind, formerNamespace, ownersName] = annotations?.[OWNER_ANNOTATION]?.split("/") ?? [];
  const formerPlace = placeOf(object, { name, namespace: formerNamespace });
  return (
    groupKind === groupKindOf(owner) &&
    ownersName === owner.metadata.name &&
    annotations?.[CHILD_ANNOTATION] === formerPlace
  );
}
