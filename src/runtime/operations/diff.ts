import type { JsonObject } from "../../base/json.js";
import { metaText } from "../../cluster/identity.js";
import { changedSince } from "../../cluster/refusals.js";
import type { Owned } from "../../merge/ownership.js";
import type { Intent } from "../intent/intent.js";
import type { ApplyOptions } from "../intent/options.js";
import { ApplyConflictError, type Conflict } from "../ownership/conflicts.js";
import { changesBetween } from "../plan/changes.js";
import { planResult, type Plan } from "../plan/plan-result.js";
import { readStored } from "../strategy/read-stored.js";
import { guarded } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";
import { applyInTurn, type ApplyParts, type ApplyResult, type ApplySettings } from "./apply.js";

/** What `diff` takes. */
export type DiffOptions = Pick<ApplyOptions, "fieldManager" | "force" | "signal" | "createOnly" | "recreate">;

/** An apply's dry run, and how its result differs from what is stored. */
export interface Rehearsal extends ApplyResult<JsonObject> {
  readonly plan: Plan;
}

/** Compares an object with the reply to a dry run. */
export function diff(parts: ApplyParts, intent: Intent, given: ApplySettings): Promise<Rehearsal> {
  const settings = { ...given, dryRun: true };
  const rehearse = async (turn: Turn, stored: JsonObject | undefined): Promise<Rehearsal> => {
    const dryRun = (own: ApplySettings): Promise<ApplyResult<JsonObject>> =>
      applyInTurn(parts, turn, intent, { ...own, live: stored ?? null });
    let conflicts: readonly Conflict[] = [];
    const result = await dryRun(settings).catch((error: unknown) => {
      if (!(error instanceof ApplyConflictError)) throw error;
      conflicts = error.conflicts;
      const { claim } = settings;
      return dryRun({
        ...settings,
        force: true,
        claim: claim && (async (it) => ({ ...(await claim(it)), force: true })),
      });
    });
    // A dry run returns the version that it started from. If that is not the one we read, a foreign write would show as ours.
    const raced =
      stored !== undefined && metaText(stored, "resourceVersion") !== metaText(result.object, "resourceVersion");
    if (raced) throw changedSince(turn.ref, "resourceVersion");

    const { schema } = intent.subresource === "scale" ? intent : await parts.tables.require(intent, turn.signal);
    const owned = (object: JsonObject = {}): Owned => ({ object, entries: parts.strategy.entriesOf(object) });
    const changes = changesBetween(schema, owned(stored), owned(result.object));
    const findings = { creates: !stored, ...(result.recreated && { recreates: result.recreated }), changes, conflicts };
    return { ...result, plan: planResult(turn.ref, findings) };
  };
  return parts.writer.inTurn(intent.identity, intent.kind, settings, (turn) =>
    guarded(turn, { read: () => readStored(turn, intent) }, (stored) => rehearse(turn, stored)),
  );
}
