import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import type { OwnerReference } from "../../builder/metadata-types.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { describeObject, groupKindOf, objectKey, type Identity } from "../../cluster/identity.js";
import { hasStatus, withAdvice } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import type { Core } from "../../runtime/core.js";
import type { Found, Group, GroupSettings, Member, Membership, Standing, Survey } from "../../runtime/groups/group.js";
import { OWNER_UID } from "../../runtime/groups/marks.js";
import { isPicked } from "../../runtime/groups/members.js";
import { intentIn, type Intent } from "../../runtime/intent/intent.js";
import { identityOf } from "../../runtime/intent/live-object.js";
import { AlreadyControlledError, controllerOf, controllerRef } from "../../runtime/intent/owner-references.js";
import { PLAIN_CLAIM } from "../../runtime/operations/apply.js";
import { hasFieldsToAdopt } from "../../runtime/ownership/adoption.js";
import { isContainer } from "../../runtime/ownership/deletion.js";
import { hasTtl } from "../../runtime/readiness/workloads.js";
import type { Cache } from "../cache/cache.js";
import { describe, isSameType, typed, untyped, type AnyKind } from "../objects.js";
import {
  childSelector,
  DELETE_DATA,
  isMarked,
  markedOwner,
  marksFor,
  OPERATOR_LABEL,
  operatorId,
  operatorIds,
  wasRestoredWith,
  withoutCopiedMarks,
  type MarkedOwner,
} from "./marks.js";
import { holdersOf, holdOwner, isHeldFor, isRemote, placeOfChild } from "./remote-children.js";

/** What all the owners of one controller have in common. */
export interface Controlled {
  readonly cache: Cache;
  readonly kind: AnyKind;
  readonly owns: readonly AnyKind[];
  /** Every kind that the operator controls. */
  readonly ownerKinds: readonly AnyKind[];
  /** The owner's conditions need each child's readiness. */
  readonly judgesChildren: boolean;
  /** The uids of cached owners that have lost a child since they were last read from the server. */
  readonly bereft: Set<string>;
}

/** One owner's children, during one reconcile. */
export class Children implements Group {
  readonly parent: Identity;
  readonly parentObject: JsonObject;
  readonly reference: OwnerReference;
  readonly label: readonly [string, string];
  /** The annotations stay, so that a child which was kept can be taken back. */
  readonly markKeys = [OPERATOR_LABEL, OWNER_UID];
  readonly managers: readonly string[];
  readonly isWatched = true;
  readonly #core: Core;
  readonly #controlled: Controlled;
  readonly #owner: ClusterObject;
  readonly #settings: GroupSettings;
  /** The operator, as its children's label names it, or has named it. */
  readonly #ids: readonly string[];
  #remotePlaces: readonly string[] = [];
  #holdingOwner: Promise<void> | undefined;
  #confirmingLife: Promise<void> | undefined;

  constructor(
    core: Core,
    controlled: Controlled,
    owner: ClusterObject,
    settings: GroupSettings,
    ids = operatorIds(core.options),
  ) {
    this.parentObject = untyped(owner);
    this.parent = identityOf(this.parentObject);
    this.reference = controllerRef(owner);
    this.label = [OWNER_UID, owner.metadata.uid];
    this.managers = [settings.fieldManager, ...settings.migrateFrom];
    this.#core = core;
    this.#controlled = controlled;
    this.#owner = owner;
    this.#settings = settings;
    this.#ids = ids;
  }

  /** Refuses what cannot be a child, and gives the rest their namespace. */
  place(given: Intent, path: string): Intent {
    const intent = withoutCopiedMarks(given);
    const { identity, subresource } = intent;
    const refuse = (problem: string): never => {
      throw new InvalidConfigError(path, `${describeObject(identity)} ${problem}`);
    };
    if (subresource) refuse(`is a ${subresource}. Apply that with context.apply.`);
    const kind =
      this.#controlled.owns.find((owned) => isSameType(owned, identity)) ??
      refuse(
        `cannot be a child, since "owns" lacks ${identity.kind} in ${identity.apiVersion}. Add it, or use context.apply.`,
      );
    if (hasTtl(intent.body)) {
      // It names no object, so that it is given once and not for every owner.
      this.#core.parts.warn(
        `A Job among the children of a ${this.parent.kind} has ttlSecondsAfterFinished. Each time that deletes it, it is made and run again. Leave that field out, or stop passing the Job once it is complete.`,
      );
    }
    if (!kind.namespaced) return intent;
    const namespace =
      identity.namespace ?? this.parent.namespace ?? refuse("needs a namespace, since its owner has none.");
    if (!this.#controlled.cache.watches.covers(namespace)) {
      refuse('is in a namespace that the operator does not watch. Add it to "namespaces".');
    }
    return intentIn(intent, namespace);
  }

  /** From the cache. Each write names the version that it had there, so lag can cost a request but harms nothing. */
  survey(members: readonly Member[]): Promise<Survey> {
    const { cache, owns } = this.#controlled;
    const wanted = new Set(members.map(({ key }) => key));
    const remote = members.filter(({ identity }) => isRemote(this.#owner, identity));
    this.#remotePlaces = [...new Set(remote.map(({ identity }) => placeOfChild(identity)))];
    const leaving = owns.flatMap((kind) => {
      const { apiVersion, plural } = kind;
      const objects = cache.storeOf(kind, childSelector(this.#ids))?.objects;
      return (objects?.labelled(OWNER_UID, this.#owner.metadata.uid) ?? []).flatMap((object): Found[] => {
        const { name, namespace } = object.metadata;
        const ref = { apiVersion, kind: kind.kind, plural, name, namespace };
        return wanted.has(objectKey(ref)) ? [] : [{ ref, object: untyped(object) }];
      });
    });
    const copyOf = ({ identity }: Member): JsonObject | null => {
      const object = cache.get(identity, identity);
      return object ? untyped(object) : null;
    };
    return Promise.resolve({ leaving, copyOf, isFresh: false });
  }

  /** Whether the operator applied an object for this owner, and it has not been orphaned since. */
  isMember(object: JsonObject): boolean {
    if (!isMarked(typed(object), this.#ids, this.#owner)) return false;
    return controllerOf(object) !== undefined || isRemote(this.#owner, identityOf(object));
  }

  standingOf(): Standing {
    return { shared: false, createOnly: false };
  }

  async claim(member: Member, stored: JsonObject | undefined): Promise<Membership> {
    const { identity } = member;
    const owner = this.#owner;
    const id = operatorId(this.#core.options.fieldManager);
    const remote = isRemote(owner, identity);
    const controller = controllerOf(stored);
    const isOurs = controller
      ? controller.uid === owner.metadata.uid
      : remote && stored !== undefined && this.isMember(stored);
    if (stored && !isOurs) await this.#checkAdoption(identity, stored);
    // The garbage collector may have taken it, for a deletion of the owner that the cache has yet to show.
    if (!stored && this.#controlled.bereft.has(owner.metadata.uid))
      await (this.#confirmingLife ??= this.#confirmLife());
    if (remote && !this.#settings.dryRun && !(isOurs && isHeldFor(owner, id, this.#remotePlaces))) {
      await (this.#holdingOwner ??= this.#holdOwner(id));
    }
    const { labels, annotations } = marksFor(id, owner, identity);
    const mayLoseData =
      isContainer(identity) && isPicked("deleteData", this.#settings.deleteData, member.config.toJSON());
    return {
      marks: {
        labels,
        annotations: mayLoseData ? { ...annotations, [DELETE_DATA]: "true" } : annotations,
        owner: remote ? undefined : this.reference,
      },
      versionedTries: isOurs ? PLAIN_CLAIM.versionedTries : Infinity,
    };
  }

  async #holdOwner(id: string): Promise<void> {
    // A cache that lags may show the finalizer on an owner that another replica has since let go.
    if (holdersOf(this.#owner).includes(id)) await this.#confirmOwner();
    await holdOwner(this.#core, this.#owner, id, this.#remotePlaces).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      const problem = "A child that is a Namespace, a CRD or outside its owner's namespace is deleted by a finalizer.";
      throw withAdvice(error, `${problem} Allow patch on the owner, and get, create, patch and delete on leases.`);
    });
  }

  /** Throws unless an object that is not the owner's yet may become so. */
  async #checkAdoption(identity: Identity, stored: JsonObject): Promise<void> {
    const owner = this.#owner;
    const marked = markedOwner(typed(stored));
    const rival = controllerOf(stored) ?? (marked && (await this.#livingRival(marked)));
    if (rival) throw new AlreadyControlledError(identity, this.reference, rival);
    // What the operator itself has applied without marks is shared, and no owner's.
    const adoption = { fieldManager: this.#settings.fieldManager, from: this.#settings.migrateFrom };
    if (!marked && !wasRestoredWith(typed(stored), this.#ids, owner) && !hasFieldsToAdopt(stored, adoption)) {
      const problem = `${describeObject(identity)} exists, and was not made for ${describe(owner)}.`;
      const cure = 'Choose another name, delete that object, or adopt it by naming its manager in "migrateFrom".';
      throw new InvalidConfigError("metadata.name", `${problem} ${cure}`);
    }
    // It may just have been orphaned by a deletion that the cache has yet to show. Adopting it would have it collected.
    await this.#confirmOwner();
  }

  /** The other owner that an object was made for, unless that is known to be gone. */
  async #livingRival({ groupKind, name, namespace, uid }: MarkedOwner): Promise<OwnerReference | undefined> {
    if (uid === this.#owner.metadata.uid) return undefined;
    const { cache, ownerKinds } = this.#controlled;
    const kind = ownerKinds.find((each) => groupKindOf(each) === groupKind);
    if (!kind) return { apiVersion: "", kind: groupKind, name, uid };
    const stored = await cache.refresh(kind, { name, namespace }, this.#settings.signal);
    return stored?.metadata.uid === uid ? controllerRef(stored) : undefined;
  }

  async #confirmLife(): Promise<void> {
    await this.#confirmOwner(() => "");
    this.#controlled.bereft.delete(this.#owner.metadata.uid);
  }

  /** Throws unless the server has the owner as this reconcile sees it. For steps that a later one could not undo. */
  async #confirmOwner(versionOf = specVersion): Promise<void> {
    const { cache, kind } = this.#controlled;
    const stateOf = ({ metadata }: ClusterObject): string =>
      [metadata.uid, versionOf(metadata), metadata.deletionTimestamp].join();
    const stored = await cache.refresh(kind, this.parent, this.#settings.signal);
    if (stored && stateOf(stored) === stateOf(this.#owner)) return;
    const message = `${describe(this.#owner)} has changed since this reconcile began.`;
    throw new ApiError(message, { status: 409, reason: "Conflict" });
  }
}

function specVersion({ generation, resourceVersion }: ClusterObject["metadata"]): number | string {
  return generation ?? resourceVersion;
}
