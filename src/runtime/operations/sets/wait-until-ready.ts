import type { JsonObject } from "../../../base/json.js";
import type { Parts } from "../parts.js";
import { waitForAll, type WaitTarget } from "../wait.js";
import { declaresConditions, readinessOf } from "../../readiness/readiness.js";
import { isBuiltIn } from "./order.js";
import { hasStatus } from "../../../cluster/refusals.js";
import type { Kind } from "../../../schema/kind.js";
import type { Outcome } from "./apply-members.js";
import type { Member } from "./members.js";
import type { Report } from "./progress.js";

interface Waiting {
  readonly timeout: number;
  readonly signal: AbortSignal | undefined;
  readonly report: Report;
  /** A skipped member's object was read in this run, and is not the caller's copy. */
  readonly surveyed: boolean;
}

interface Target extends WaitTarget {
  readonly member: Member;
}

/** Waits for the objects that were applied. Those that become ready are given as they then are. */
export async function waitUntilReady<Extra>(
  { api, locator, schemas }: Parts<"api" | "locator" | "schemas">,
  outcomes: readonly Outcome<Extra>[],
  { timeout, signal, report, surveyed }: Waiting,
): Promise<{ outcomes: Outcome<Extra>[]; errors: Error[] }> {
  const targets: Target[] = [];
  for (const { member, result } of outcomes.filter(({ member }) => !member.intent.subresource)) {
    const { identity, intent } = member;
    const ref = await locator.locate(identity, intent.kind, signal);
    const kind = intent.kind ?? (await customSchemaOf(schemas, member, signal));
    const expectsStatus = kind !== undefined && declaresConditions(kind);
    // A watch lists a whole namespace, so none is opened for what has no status to wait for.
    const fresh = surveyed || result?.outcome !== "skipped" ? result?.object : undefined;
    if (fresh && fresh.status === undefined && readinessOf(fresh, expectsStatus).status === "ready")
      report("ready", identity);
    else targets.push({ member, ref, until: "ready", expectsStatus });
  }

  const ready = new Map<Member, JsonObject | undefined>();
  const onDone = ({ member }: Target, object: JsonObject | undefined): void => {
    ready.set(member, object);
    report("ready", member.identity);
  };
  const failures = await waitForAll(api, targets, { timeout, signal, onDone });
  for (const [{ member }, error] of failures) report("failed", member.identity, error);
  const updated = outcomes.map((outcome) => {
    const object = ready.get(outcome.member);
    return outcome.result && object ? { member: outcome.member, result: { ...outcome.result, object } } : outcome;
  });
  return { outcomes: updated, errors: targets.flatMap((target) => failures.get(target) ?? []) };
}

/** Without its schema, a custom resource that no controller has seen yet would pass for ready. */
async function customSchemaOf(
  schemas: Parts["schemas"],
  { identity }: Member,
  signal: AbortSignal | undefined,
): Promise<Kind | undefined> {
  try {
    return isBuiltIn(identity) ? undefined : await schemas.require(identity, signal);
  } catch (error) {
    if (hasStatus(error, 403) || hasStatus(error, 404)) return undefined;
    throw error;
  }
}
