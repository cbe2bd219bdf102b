import type { JsonObject } from "../../base/json.js";
import { callHook } from "../../base/messages.js";
import type { OwnerReference } from "../../builder/metadata-types.js";
import type { Applicable } from "../../builder/resource-types.js";
import { describeObject, type Identity } from "../../cluster/identity.js";
import type { ObjectRef } from "../../cluster/objects.js";
import type { Intent } from "../intent/intent.js";
import type { WriteSettings } from "../intent/options.js";
import type { ApplyParts, Claim } from "../operations/apply.js";
import type { Parts } from "../operations/parts.js";
import { withText } from "../plan/plan-result.js";
import type { Marks } from "./marks.js";
import type { ApplyAllOptions, Progress, PruneOptions } from "./types.js";

/** A config, and what it sends. */
export interface Given {
  readonly config: Applicable<unknown>;
  readonly intent: Intent;
  /** Its place among the arguments, for errors. */
  readonly path: string;
  /** What `after` was given for it. */
  readonly prerequisites: readonly unknown[];
}

/** One config of a call. */
export interface Member extends Omit<Given, "prerequisites"> {
  /** With the namespace that it will have. */
  readonly identity: Identity;
  /** The same for every version of its object, and for its subresources. */
  readonly key: string;
  readonly createOnly: boolean;
  readonly recreate: boolean;
}

/** A stored object that has a group's marks. */
export interface Found {
  readonly ref: ObjectRef;
  readonly object: JsonObject;
}

/** What is stored of a group. */
export interface Survey {
  /** What has the group's marks, and no config. */
  readonly leaving: readonly Found[];
  /** `null` if the object is thought to be absent, and undefined if nothing is known. */
  copyOf(member: Member): JsonObject | null | undefined;
  /** The copies were read from the server in this very call. */
  readonly isFresh: boolean;
}

/** How a group holds a member. */
export interface Standing {
  /** It existed before, and was not adopted. */
  readonly shared: boolean;
  /** The group knows that it was applied with `createOnly`, even if that mark has gone. */
  readonly createOnly: boolean;
}

export interface Membership extends Omit<Claim, "metadata" | "onExisting"> {
  readonly marks: Marks;
}

/** Says who belongs together. An ApplySet and an owner's children are the two kinds. The engine does all else. */
export interface Group {
  /** The record, or the owner. It must not be deleted along with a Namespace or a CRD. */
  readonly parent: Identity;
  readonly parentObject: JsonObject | undefined;
  /** The owner reference that members have, where one can reach. */
  readonly reference?: OwnerReference;
  /** The label that every member has, as a key and a value. */
  readonly label: readonly [string, string];
  /** The labels and annotations that an object loses when it leaves. */
  readonly markKeys: readonly string[];
  /** The names under which members were written: the field manager, and those whose fields become its. */
  readonly managers: readonly string[];
  /** It is applied again whenever a member changes or goes. */
  readonly isWatched?: true;

  /** It writes nothing. */
  survey(members: readonly Member[]): Promise<Survey>;
  /** Marks are copied, so having them is not enough. Undefined if nothing tells. */
  isMember(object: JsonObject): boolean | undefined;
  standingOf(object: JsonObject): Standing;
  /** Says how a member is marked. Throws if an object that has its name may not be taken. */
  claim(member: Member, stored: JsonObject | undefined): Promise<Membership>;

  /** Comes before the first apply. It gives the members that it had to create ahead of their turn. */
  beforeApplying?(members: readonly Member[]): Promise<Member[]>;
  /** Comes before these lose their marks. */
  beforeReleasing?(leaving: readonly Found[]): Promise<void>;
  /** An object has left, and was kept. */
  released?(found: Found): void;
  /** Comes last, if all has gone well. */
  afterPruning?(staying: readonly Found[]): Promise<void>;
}

/** The options of a call on a group, with their defaults. */
export interface GroupSettings
  extends
    WriteSettings,
    Omit<ApplyAllOptions, keyof WriteSettings | "wait" | "prune">,
    Pick<PruneOptions, "keep" | "deleteData"> {
  readonly concurrency: number;
  readonly wait: { readonly timeout: number } | undefined;
  /** The user has written `force: true`, as opposed to leaving the default. */
  readonly forceIsExplicit: boolean;
}

export type GroupParts = ApplyParts & Parts<"reader" | "schemas" | "support">;

/** Tells the user's hook of one step. */
export function report(
  { onProgress }: GroupSettings,
  type: Progress["type"],
  object: Identity,
  more?: Pick<Progress, "error" | "reason">,
): void {
  if (!onProgress) return;
  const { apiVersion, kind, name, namespace } = object;
  const progress = { type, apiVersion, kind, name, namespace, ...more };
  callHook(
    "onProgress",
    onProgress,
    withText(progress, () => `${describeObject(progress)} ${type}`),
  );
}
