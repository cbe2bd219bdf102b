import type { JsonObject } from "../../base/json.js";
import { describeObject, groupKindOf, isCrd } from "../../cluster/identity.js";
import { hasStatus } from "../../cluster/refusals.js";
import { readEntries } from "../../merge/managed-fields.js";
import type { Kind } from "../../schema/kind.js";
import { untypedSchema } from "../../schema/object-meta.js";
import type { Intent } from "../intent/intent.js";
import { diff } from "../operations/diff.js";
import { withEntries } from "../ownership/entries.js";
import { changesBetween } from "../plan/changes.js";
import { planResult, withText, type Plan } from "../plan/plan-result.js";
import { planIntent } from "../plan/plan.js";
import type { Method } from "./apply-members.js";
import type { Given, Group, GroupParts, GroupSettings, Member } from "./group.js";
import { runGroup } from "./run-group.js";
import type { SetPlan } from "./types.js";

/** The settings must be those of a dry run. */
export async function diffAll(
  parts: GroupParts,
  group: Group | undefined,
  given: readonly Given[],
  settings: GroupSettings,
): Promise<SetPlan> {
  const method: Method<{ plan: Plan }> = {
    async run(intent, own) {
      const rehearsal = await diff(parts, intent, own);
      // A CRD whose spec stays as it is explains no refusal of its objects.
      const sameSpec = rehearsal.plan.changes.every(
        ({ type, path }) => type === "ownership" || !path.startsWith("spec"),
      );
      return isCrd(intent.identity) && sameSpec ? { ...rehearsal, outcome: "skipped" } : rehearsal;
    },
    offline: async (member, intent, prerequisite) => ({
      plan: await planOffline(parts, member, intent, prerequisite, settings),
    }),
  };
  const { outcomes, waiting, ...found } = await runGroup(parts, group, given, method, settings);
  const plans = outcomes.flatMap(({ result }) => result?.plan ?? []);
  // The apply would fail on a conflict, and then prune nothing.
  const blocked = plans.some(({ conflicts }) => conflicts.length > 0);
  const { pruned, kept, errors } = blocked ? { ...found, pruned: [], kept: [] } : found;
  const noop = plans.every((plan) => plan.noop) && pruned.length + errors.length === 0 && kept.length === found.staying;

  return withText({ noop, plans, pruned, kept, errors }, () => {
    return [
      ...(noop ? ["Nothing would change."] : plans.filter((plan) => !plan.noop).map(String)),
      ...pruned.map((object) => `${describeObject(object)} would be deleted`),
      ...kept.map((object) => `${describeObject(object)} would be kept. ${object.reason}`),
      ...outcomes.flatMap(({ member, error }) =>
        error ? [`${describeObject(member.identity)} would fail: ${error.message}`] : [],
      ),
      ...waiting.map((object) => `${describeObject(object)} would not be applied. ${object.reason}`),
      ...errors
        .filter((error) => !outcomes.some((it) => it.error === error))
        .map(({ message }) => `Pruning would fail: ${message}`),
    ].join("\n");
  });
}

/** For a member that the server cannot try, since the dry run has not stored its namespace, its CRD or the like. */
async function planOffline(
  { reader, discovery, tables }: GroupParts,
  { identity }: Member,
  intent: Intent,
  prerequisite: Member,
  { fieldManager, force, signal }: GroupSettings,
): Promise<Plan> {
  // The object may exist under another version than the one that its CRD is about to gain.
  const resource =
    (await discovery.find(identity, signal)) ?? (await discovery.findInGroup(groupKindOf(identity), signal));
  // Discovery may have kept a kind whose CRD has since been deleted.
  const unlessGone = (error: unknown): undefined => {
    if (!hasStatus(error, 404)) throw error;
  };
  const ref = resource && { ...identity, apiVersion: resource.apiVersion, plural: resource.plural };
  const found = ref && (await reader.get(ref, signal).catch(unlessGone));
  const stored = found && asVersion(found, identity.apiVersion);
  const coming = isCrd(prerequisite.identity) ? await kindIn(prerequisite.intent.body, intent) : undefined;
  const kind = coming ?? (await tables.forProof(intent, signal));
  if (stored && kind && intent.subresource !== "scale") {
    const { changes, conflicts } = planIntent({ ...intent, kind }, stored, fieldManager, force);
    return planResult(identity, { creates: false, unchecked: true, changes, conflicts });
  }
  const changes = changesBetween(
    kind?.schema ?? untypedSchema,
    { object: {}, entries: [] },
    { object: intent.body, entries: [] },
  );
  return planResult(identity, { creates: !stored && !intent.subresource, unchecked: true, changes, conflicts: [] });
}

/** As a server converts it when there is no webhook. */
function asVersion(object: JsonObject, apiVersion: string): JsonObject {
  if (object.apiVersion === apiVersion) return object;
  const entries = readEntries(object).map((entry) => ({ ...entry, apiVersion }));
  return { ...(entries.length > 0 ? withEntries(object, entries) : object), apiVersion };
}

async function kindIn(crd: JsonObject, { identity }: Intent): Promise<Kind | undefined> {
  const { readCrd } = await import("../../openapi/read-crd.js");
  return readCrd(crd, { select: (apiVersion) => apiVersion === identity.apiVersion, report: () => undefined })[0];
}
