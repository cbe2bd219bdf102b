import { describeObject, metaText, objectKey } from "../../cluster/identity.js";
import { asLive, identityOf, type LiveObject } from "../intent/live-object.js";
import { ownerReferencesOf } from "../intent/owner-references.js";
import type { Method, Outcome } from "./apply-members.js";
import { askAbout } from "./departure.js";
import { report, type Found, type Given, type Group, type GroupParts, type GroupSettings } from "./group.js";
import type { Member, Survey } from "./group.js";
import { readMembers } from "./members.js";
import { identityIn, prune } from "./prune.js";
import { readStageOrder } from "./stage-order.js";
import { Stages } from "./stages.js";
import type { DeleteSetResult, KeptObject, WaitingObject } from "./types.js";

/** A member that was not applied, since a prerequisite is not ready. */
interface Waiting {
  readonly member: Member;
  readonly result?: undefined;
  readonly error?: undefined;
}

export interface GroupResult<Extra> extends DeleteSetResult {
  /** In the order of the members. */
  readonly outcomes: readonly (Outcome<Extra> | Waiting)[];
  readonly waiting: readonly WaitingObject[];
  /** How many of those that were kept are still members. */
  readonly staying: number;
}

/** The one course of every call on many objects: survey, apply in order, wait, prune. With no group, nothing is pruned. */
export async function runGroup<Extra>(
  parts: GroupParts,
  group: Group | undefined,
  given: readonly Given[],
  method: Method<Extra>,
  settings: GroupSettings,
): Promise<GroupResult<Extra>> {
  const placed = await readMembers(parts, given, settings);
  const order = readStageOrder(given, placed);
  const members = [...new Set(placed)];
  await parts.strategy.require(settings.force ? undefined : "force", settings.signal);
  const survey = group ? await group.survey(members) : surveyOfCopies(parts, members, settings.live ?? []);
  const left = askAbout(survey.leaving, settings);
  const createdAhead = (await group?.beforeApplying?.(members.filter((member) => !order.has(member)))) ?? [];

  const stages = new Stages(parts, order, { group, survey, method, createdAhead }, settings);
  const held = await stages.apply(members);
  const errors = members.flatMap((member) => stages.outcomeOf(member)?.error ?? []);
  if (errors.length + stages.errors.length === 0) await stages.untilAllReady(members);
  errors.push(...stages.errors);
  const outcomes: GroupResult<Extra>["outcomes"] = members.map((member) => stages.outcomeOf(member) ?? { member });
  const waiting = held.map((member) => stages.reportWaiting(member));
  const unpruned = { outcomes, waiting, pruned: [], kept: [], errors, staying: 0 };
  if (!group || errors.length > 0) return unpruned;

  // One object can be served by two API groups, so a member may have been applied under another name.
  const uids = new Set(outcomes.map(({ result }) => metaText(result?.object, "uid")));
  const leaving = left.filter(({ object }) => !uids.has(metaText(object, "uid")));
  for (const member of leaving.length > 0 ? held : []) {
    // What has left may be what this is to replace, or what its stored state still needs.
    if (await stages.isUpToDate(member)) continue;
    const kept = keptFor(
      member,
      leaving.filter(({ object }) => group.isMember(object) !== false),
      settings,
    );
    return { ...unpruned, kept, staying: kept.length };
  }
  const wanted = [group.parent, ...members.map(({ identity }) => identity)];
  const owned = leaving.length > 0 && !settings.dryRun ? await ownedAmong(parts, outcomes, survey, settings) : [];
  const { staying, ...removed } = await prune(parts, group, leaving, wanted, settings, owned);
  if (removed.errors.length === 0 && !settings.dryRun) await group.afterPruning?.(staying);
  return { outcomes, waiting, ...removed, staying: staying.length };
}

/** The members that have owners, as they were last seen. */
async function ownedAmong(
  { discovery }: GroupParts,
  outcomes: readonly (Outcome | Waiting)[],
  survey: Survey,
  { signal }: GroupSettings,
): Promise<Found[]> {
  const owned: Found[] = [];
  for (const { member, result } of outcomes) {
    const object = member.intent.subresource ? undefined : (result?.object ?? survey.copyOf(member));
    if (!object || ownerReferencesOf(object).length === 0) continue;
    owned.push({ ref: await discovery.locate(member.identity, member.intent.kind, signal), object });
  }
  return owned;
}

function keptFor({ identity }: Member, leaving: readonly Found[], settings: GroupSettings): KeptObject[] {
  const reason = `Nothing is pruned while a change to ${describeObject(identity)} waits.`;
  for (const { ref } of leaving) report(settings, "kept", ref, { reason });
  return leaving.map((found) => ({ ...identityIn(found), reason }));
}

/** The caller's copies stand in for a survey. */
function surveyOfCopies({ writer, warn }: GroupParts, members: readonly Member[], given: Iterable<LiveObject>): Survey {
  const objects = Array.from(given, asLive).filter((object) => object !== undefined);
  const typed = objects.filter(({ apiVersion, kind }) => apiVersion && kind);
  const copies = new Map(typed.map((object) => [objectKey(identityOf(object)), object]));

  // The items of a built-in list have no kind, and objects of several kinds may share a name.
  const untyped = objects.filter(({ apiVersion, kind }) => !apiVersion || !kind);
  const byUid = new Map(untyped.map((object) => [metaText(object, "uid"), object]));
  const names = new Set(untyped.map((object) => metaText(object, "name")));
  for (const { identity, intent, key } of untyped.length > 0 ? members : []) {
    const uid = intent.preconditions.uid ?? writer.uidOf(identity);
    const copy = uid === undefined ? undefined : byUid.get(uid);
    if (copy) copies.set(key, copy);
    else if (uid === undefined && !copies.has(key) && names.has(identity.name)) {
      warn(
        "Some objects in `live` have no apiVersion and kind, so they spare no first apply. Add them: { ...item, apiVersion, kind }.",
      );
    }
  }
  return { leaving: [], copyOf: ({ key }) => copies.get(key), isFresh: false };
}
