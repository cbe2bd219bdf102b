import type { JsonObject } from "../../base/json.js";
import { describeObject, metaText, type Identity } from "../../cluster/identity.js";
import { at, isEmptySet } from "../../fieldpath/field-set.js";
import { fieldStep } from "../../fieldpath/path.js";
import { readEntries } from "../../merge/managed-fields.js";
import { objectionToDeleting } from "../ownership/deletion.js";
import { findContent, heldBy } from "./contents.js";
import type { Found, Group, GroupParts, GroupSettings } from "./group.js";
import { isPicked } from "./members.js";

/** An object that has a group's marks and no config, with what the user's options say of it. */
export interface Leaver extends Found {
  readonly keep: boolean;
  readonly deleteData: boolean;
  /** The call's `createOnly` picks it. That is all there is to go by if an earlier release applied it. */
  readonly createOnly: boolean;
}

/** What becomes of a member that is not deleted. */
export interface Keeping {
  /** `stay`: it is still a member. `release`: it loses the marks. `withdraw`: it loses this manager's fields too. */
  readonly action: "stay" | "release" | "withdraw";
  readonly reason: string;
}

/** What is known while a group is being pruned. */
export interface Pruning {
  readonly parts: GroupParts;
  readonly group: Group;
  readonly settings: GroupSettings;
  /** The group's parent and the objects that still have a config. Undefined if the whole group goes. */
  readonly wanted: readonly Identity[] | undefined;
  /** What `keep` has accepted. */
  readonly accepted: Identity[];
  /** What else has been spared so far. */
  readonly spared: Identity[];
  /** What has been or will be deleted. */
  readonly going: JsonObject[];
}

/** The user's functions may throw, so they are asked before any write. */
export function askAbout(leaving: readonly Found[], settings: GroupSettings): Leaver[] {
  return leaving.map((found) => {
    const picks = (option: "keep" | "deleteData" | "createOnly"): boolean =>
      isPicked(option, settings[option], found.object);
    return { ...found, keep: picks("keep"), deleteData: picks("deleteData"), createOnly: picks("createOnly") };
  });
}

/** Undefined if the member is to be deleted. It writes nothing. */
export async function keepingOf(leaver: Leaver, pruning: Pruning): Promise<Keeping | undefined> {
  const { parts, group, settings, wanted, accepted, spared, going } = pruning;
  const { object, deleteData } = leaver;
  if (metaText(object, "deletionTimestamp")) return undefined;
  if (group.isMember(object) === undefined) {
    return { action: "stay", reason: "It has no managedFields to show who gave it the set's label." };
  }
  if (leaver.keep) return { action: "release", reason: "The option keep accepts it." };
  const precious = heldBy(leaver, accepted);
  if (precious) return { action: "release", reason: `It holds ${describeObject(precious)}, which keep accepts.` };

  // No option is taken to mean that what has just been applied should be deleted.
  const inUse = heldBy(leaver, wanted ?? []);
  const { shared, createOnly: isMarked } = group.standingOf(object);
  const createOnly = isMarked || leaver.createOnly;
  const objection = await objectionToDeleting(object, {
    managers: group.managers,
    shared,
    createOnly,
    dataMayGo: deleteData || !wanted,
    async findContent() {
      const known = inUse ?? (deleteData ? undefined : heldBy(leaver, spared));
      if (known) return describeObject(known);
      return deleteData ? undefined : findContent(parts, leaver, going, settings);
    },
  });
  if (!objection) return undefined;
  const { type, reason } = objection;
  if (type === "controlled") return { action: "release", reason };
  if (type === "shared") {
    if (createOnly) return { action: "release", reason };
    if (isSoleAuthorOfSpec(object, settings.fieldManager)) {
      return {
        action: "release",
        reason: `${reason} It is left as it is, since only this manager has given it a spec.`,
      };
    }
    return { action: "withdraw", reason: `${reason} It loses the fields that only this manager has applied.` };
  }
  return { action: "stay", reason: inUse ? reason : `${reason} To delete it all the same, pass deleteData.` };
}

/** An object with no spec is not inert: its defaults take over. Such a NetworkPolicy shuts out every pod of its namespace. */
function isSoleAuthorOfSpec(object: JsonObject, fieldManager: string): boolean {
  const authors = readEntries(object).filter(
    ({ fields, subresource }) => !subresource && !isEmptySet(at(fields, [fieldStep("spec")])),
  );
  return authors.length > 0 && authors.every(({ manager }) => manager === fieldManager);
}
