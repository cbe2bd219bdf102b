import { inParallel } from "../../../base/in-parallel.js";
import type { JsonObject } from "../../../base/json.js";
import { isCrd, metaText } from "../../../cluster/identity.js";
import { pause } from "../../../http/abort.js";
import { withLabel, withMetadata, type Intent } from "../../intent/intent.js";
import type { WriteSettings } from "../../intent/options.js";
import { adoptFields } from "../../strategy/adopt-fields.js";
import type { Turn } from "../../writer/turn.js";
import { applyInTurn, type ApplyParts, type ApplyResult, type ApplySettings } from "../apply.js";
import type { Parts } from "../parts.js";
import { untilEstablished } from "./crds.js";
import type { Member } from "./members.js";
import { inStages } from "./order.js";
import { isRecent, Prerequisites } from "./prerequisites.js";
import type { Report } from "./progress.js";
import { labelOf, managersOfLabel, PART_OF } from "./record.js";
import type { Pace } from "./survey.js";

/** What became of a member. `Extra` is what a `Method` finds out beside. */
export type Outcome<Extra = unknown> = { readonly member: Member } & (
  | { readonly result: ApplyResult<JsonObject> & Extra & { readonly unchecked?: true }; readonly error?: undefined }
  | { readonly result?: undefined; readonly error: Error }
);

/** What is done with each member: `applyAll` applies it, and `diffAll` compares it. */
export interface Method<Extra> {
  run(intent: Intent, settings: ApplySettings): Promise<ApplyResult<JsonObject> & Extra>;
  /** For a dry run that the server cannot make, because it has not stored the `prerequisite`. */
  offline(member: Member, intent: Intent, prerequisite: Member, refusal: Error): Promise<Extra>;
}

export interface Run extends WriteSettings, Pace {
  /** The id of the set, if there is one. */
  readonly partOf: string | undefined;
  readonly copies: ReadonlyMap<string, JsonObject>;
  /** The members that this run has created ahead of their turn. */
  readonly createdAhead: readonly Member[];
  readonly report: Report;
}

/** Applies stage by stage. One member's failure stops no other. The outcomes are in the order of the members. */
export async function applyMembers<Extra>(
  parts: Parts<"reader" | "discovery">,
  members: readonly Member[],
  method: Method<Extra>,
  run: Run,
): Promise<Outcome<Extra>[]> {
  const { fieldManager, force, migrateFrom, dryRun, signal, partOf, report } = run;
  const outcomes = new Map<Member, Outcome<Extra>>();
  const copies = new Map(run.copies);
  const prerequisites = new Prerequisites();

  const applyPatiently = async (member: Member): Promise<NonNullable<Outcome<Extra>["result"]>> => {
    const { createOnly, recreate, key } = member;
    const intent = partOf && !member.intent.subresource ? withLabel(member.intent, PART_OF, partOf) : member.intent;
    const settings = { fieldManager, force, migrateFrom, dryRun, signal, createOnly, recreate, live: copies.get(key) };
    for (let wait = 20; ; wait = Math.min(wait * 2, 500)) {
      try {
        return await method.run(intent, settings);
      } catch (error) {
        const prerequisite = prerequisites.explaining(member, error);
        if (!prerequisite) throw error;
        if (dryRun)
          return {
            ...asConfigured(member, intent),
            ...(await method.offline(member, intent, prerequisite.member, error as Error)),
          };
        if (!isRecent(prerequisite)) throw error;
        await pause(wait, [signal]);
      }
    }
  };

  const applyOne = async (member: Member): Promise<void> => {
    try {
      const applied = await applyPatiently(member);
      const result = run.createdAhead.includes(member) ? { ...applied, outcome: "created" as const } : applied;
      if (isCrd(member.identity) && !dryRun) await untilEstablished(parts, result.object, signal);
      if (!dryRun && !member.intent.subresource) copies.set(member.key, result.object);
      if (result.outcome !== "skipped") prerequisites.add(member, result.outcome === "created");
      outcomes.set(member, { member, result });
      report(result.recreated ? "recreated" : result.outcome, member.identity);
    } catch (error) {
      signal?.throwIfAborted();
      outcomes.set(member, { member, error: error as Error });
      report("failed", member.identity, error as Error);
    }
  };

  for (const stage of inStages(members, ({ identity, intent }) => ({ ...identity, subresource: intent.subresource }))) {
    await inParallel(stage, run.concurrency, applyOne);
  }
  return members.flatMap((member) => outcomes.get(member) ?? []);
}

function asConfigured(
  { identity: { namespace } }: Member,
  intent: Intent,
): ApplyResult<JsonObject> & { unchecked: true } {
  const object = namespace === undefined ? intent.body : withMetadata(intent.body, { namespace });
  return { object, outcome: intent.subresource ? "applied" : "created", unchecked: true };
}

/** As `applyInTurn`, but an object that `createOnly` leaves alone still joins the set: its label becomes ours. */
export async function applyMemberInTurn(
  parts: ApplyParts & Parts<"support">,
  turn: Turn,
  intent: Intent,
  settings: ApplySettings,
): Promise<ApplyResult<JsonObject>> {
  const result = await applyInTurn(parts, turn, intent, settings);
  const partOf = labelOf(intent.body, PART_OF);
  if (!settings.createOnly || partOf === "") return result;
  if (labelOf(result.object, PART_OF) !== partOf) {
    const metadata = { uid: metaText(result.object, "uid") ?? "", labels: { [PART_OF]: partOf } };
    return { ...result, object: (await turn.mergePatch({ metadata })).object };
  }
  // No apply will ever adopt it, so once the former name is dropped from the options it could not be pruned.
  const from = managersOfLabel(result.object, PART_OF).filter(
    (it) => it !== turn.manager && settings.migrateFrom.includes(it),
  );
  if (from.length === 0 || parts.strategy.entriesOf(result.object).length === 0) return result;
  const kind = await parts.tables.require(intent, turn.signal);
  return { ...result, object: (await adoptFields(parts, turn, result.object, { kind, from })).object };
}
