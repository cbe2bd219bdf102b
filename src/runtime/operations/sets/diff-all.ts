import type { JsonObject } from "../../../base/json.js";
import { describeObject, isCrd } from "../../../cluster/identity.js";
import type { Kind } from "../../../schema/kind.js";
import type { Intent } from "../../intent/intent.js";
import { untypedSchema } from "../../intent/tables.js";
import { changesBetween } from "../../plan/changes.js";
import { planIntent } from "../../plan/plan.js";
import { planResult, withText, type Plan } from "../../plan/plan-result.js";
import { diff } from "../diff.js";
import { applyMemberInTurn, type Method } from "./apply-members.js";
import type { Given, Member } from "./members.js";
import { runSet, type RunParts, type SetSettings } from "./run-set.js";
import type { PrunedObject, SetPlan } from "./types.js";

export async function diffAll(parts: RunParts, given: readonly Given[], settings: SetSettings): Promise<SetPlan> {
  const method: Method<{ plan: Plan }> = {
    async run(intent, own) {
      const rehearsal = await diff(parts, intent, own, applyMemberInTurn);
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
  const rehearsed = { ...settings, dryRun: true, live: undefined, wait: undefined, onProgress: undefined };
  const { outcomes, ...found } = await runSet(parts, given, method, rehearsed);
  const plans = outcomes.flatMap(({ result }) => result?.plan ?? []);
  // The apply would fail on a conflict, and then prune nothing.
  const blocked = plans.some(({ conflicts }) => conflicts.length > 0);
  const { pruned, kept, errors } = blocked ? { ...found, pruned: [], kept: [] } : found;
  const noop = plans.every((plan) => plan.noop) && pruned.length + kept.length + errors.length === 0;

  return withText({ noop, plans, pruned, kept, errors }, () => {
    if (noop) return "Nothing would change.";
    const each = (objects: readonly PrunedObject[], fate: string): string[] =>
      objects.map((it) => `${describeObject(it)} ${fate}`);
    return [
      ...plans.filter((plan) => !plan.noop).map(String),
      ...each(pruned, "would be deleted"),
      ...each(kept, "would leave the set, and be kept"),
      ...outcomes.flatMap(({ member, error }) =>
        error ? [`${describeObject(member.identity)} would fail: ${error.message}`] : [],
      ),
      ...errors
        .filter((error) => !outcomes.some((it) => it.error === error))
        .map(({ message }) => `Pruning would fail: ${message}`),
    ].join("\n");
  });
}

/** For a member that the server cannot try, since the dry run has not stored its namespace, its CRD or the like. */
async function planOffline(
  { reader, discovery, tables }: RunParts,
  { identity }: Member,
  intent: Intent,
  prerequisite: Member,
  { fieldManager, force, signal }: SetSettings,
): Promise<Plan> {
  const resource = await discovery.find(identity, signal);
  const stored = resource && (await reader.get({ ...identity, plural: resource.plural }, signal));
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

async function kindIn(crd: JsonObject, { identity }: Intent): Promise<Kind | undefined> {
  const { readCrd } = await import("../../../openapi/read-crd.js");
  return readCrd(crd, { select: (apiVersion) => apiVersion === identity.apiVersion, report: () => undefined })[0];
}
