import { backoffDelay, pause, type Backoff } from "../../base/clock.js";
import { inParallel } from "../../base/in-parallel.js";
import type { JsonObject } from "../../base/json.js";
import { untilEstablished } from "../../cluster/crds.js";
import { describeObject, isCrd, metaText } from "../../cluster/identity.js";
import { ApiError } from "../../http/api-error.js";
import { withMetadata, type Intent } from "../intent/intent.js";
import type { ApplyResult, ApplySettings } from "../operations/apply.js";
import { waitForOne } from "../operations/wait.js";
import { CACHE_LAG } from "../quirks/lagging-caches.js";
import { claimFor } from "./claim.js";
import { report, type Group, type GroupParts, type GroupSettings, type Member, type Survey } from "./group.js";
import { inApplyingOrder } from "./order.js";
import { Prerequisites } from "./prerequisites.js";

/** What became of a member. `Extra` is what a `Method` finds out beside. */
export type Outcome<Extra = unknown> = { readonly member: Member } & (
  | { readonly result: Applied<Extra>; readonly error?: undefined }
  | { readonly result?: undefined; readonly error: Error }
);

type Applied<Extra> = ApplyResult<JsonObject> & Extra & { readonly unchecked?: true };

/** What is done with each member: `applyAll` applies it, and `diffAll` compares it. */
export interface Method<Extra> {
  run(intent: Intent, settings: ApplySettings): Promise<ApplyResult<JsonObject> & Extra>;
  /** For a dry run that the server cannot make, because it has not stored the `prerequisite`. */
  offline(member: Member, intent: Intent, prerequisite: Member, refusal: Error): Promise<Extra>;
}

export interface Run<Extra> {
  readonly group: Group | undefined;
  readonly survey: Survey;
  readonly method: Method<Extra>;
  readonly createdAhead: readonly Member[];
}

const CACHE_BACKOFF: Backoff = { first: 20, longest: 500 };

/** Gives a function that applies members in the order of their kinds. One member's failure stops no other. */
export function memberApplier<Extra>(
  parts: GroupParts,
  { group, survey, method, createdAhead }: Run<Extra>,
  settings: GroupSettings,
): (members: readonly Member[]) => Promise<Outcome<Extra>[]> {
  const { dryRun, wait, signal } = settings;
  const { clock } = parts.api;
  const outcomes = new Map<Member, Outcome<Extra>>();
  const written = new Map<string, JsonObject>();
  const prerequisites = new Prerequisites(clock);

  const applyPatiently = async (member: Member, live: JsonObject | null | undefined): Promise<Applied<Extra>> => {
    const { intent, createOnly, recreate } = member;
    const claim = group && !intent.subresource ? claimFor(parts, group, member) : undefined;
    for (let tries = 0; ; tries++) {
      try {
        return await method.run(intent, { ...settings, createOnly, recreate, claim, live });
      } catch (error) {
        const prerequisite = prerequisites.explaining(member, error);
        if (!prerequisite || (!dryRun && clock.now() - prerequisite.at >= CACHE_LAG)) throw error;
        if (dryRun) {
          const marked = {
            ...intent,
            body: withMetadata(intent.body, (await claim?.(live ?? undefined))?.metadata ?? {}),
          };
          return {
            ...asConfigured(member, marked, Boolean(live)),
            ...(await method.offline(member, marked, prerequisite.member, error as Error)),
          };
        }
        await pause(clock, backoffDelay(CACHE_BACKOFF, tries), signal);
      }
    }
  };

  /** What is applied to an object that is being deleted goes with it. */
  const applyLastingly = async (member: Member): Promise<Applied<Extra>> => {
    const { identity, intent, key } = member;
    // Whatever the survey found in an earlier namespace or CRD of that name went with it.
    const copy = written.get(key) ?? (prerequisites.isInNewContainer(member) ? null : survey.copyOf(member));
    // A survey finds only members, so it cannot tell that the object of a status is absent.
    const result = await applyPatiently(member, intent.subresource ? (copy ?? undefined) : copy);
    if (intent.subresource || !metaText(result.object, "deletionTimestamp")) return result;
    if (!wait && !group?.isWatched) {
      const message = `${describeObject(identity)} is being deleted. Apply it again once it has gone, or pass wait.`;
      throw new ApiError(message, { status: 409, reason: "Conflict" });
    }
    if (!wait || dryRun) return result;
    const ref = await parts.discovery.locate(identity, intent.kind, signal);
    await waitForOne(parts.api, { ref, until: "deleted", uid: metaText(result.object, "uid") }, { ...wait, signal });
    return applyPatiently(member, null);
  };

  const applyOne = async (member: Member): Promise<void> => {
    try {
      let result = await applyLastingly(member);
      if (createdAhead.includes(member)) result = { ...result, outcome: "created" };
      if (isCrd(member.identity) && !dryRun) await untilEstablished({ ...parts, clock }, result.object, signal);
      if (!dryRun && !member.intent.subresource) written.set(member.key, result.object);
      if (result.outcome !== "skipped") prerequisites.add(member, result.outcome === "created");
      outcomes.set(member, { member, result });
      report(settings, result.recreated ? "recreated" : result.outcome, member.identity);
    } catch (error) {
      signal?.throwIfAborted();
      outcomes.set(member, { member, error: error as Error });
      report(settings, "failed", member.identity, { error: error as Error });
    }
  };

  return async (members) => {
    for (const stage of inApplyingOrder(members)) await inParallel(stage, settings.concurrency, applyOne);
    return members.flatMap((member) => outcomes.get(member) ?? []);
  };
}

function asConfigured({ identity: { namespace } }: Member, intent: Intent, exists: boolean): Applied<unknown> {
  const object = namespace === undefined ? intent.body : withMetadata(intent.body, { namespace });
  return { object, outcome: intent.subresource || exists ? "applied" : "created", unchecked: true };
}
