import type { JsonObject } from "../../base/json.js";
import { metaText } from "../../cluster/identity.js";
import { changedSince } from "../../cluster/refusals.js";
import type { Owned } from "../../merge/ownership.js";
import type { Intent } from "../intent/intent.js";
import type { ApplyOptions } from "../intent/options.js";
import { ApplyConflictError, type Conflict } from "../ownership/conflicts.js";
import { changesBetween } from "../plan/changes.js";
import { planResult, type Plan } from "../plan/plan-result.js";
import { readStored } from "../strategy/preconditions.js";
import { retryRaces } from "../writer/races.js";
import type { Turn } from "../writer/turn.js";
import { applyInTurn, type ApplyParts, type ApplyResult, type ApplySettings } from "./apply.js";

/** What `diff` takes. */
export type DiffOptions = Pick<ApplyOptions, "fieldManager" | "force" | "signal" | "createOnly" | "recreate">;

/** An apply's dry run, and how its result differs from what is stored. */
export interface Rehearsal extends ApplyResult<JsonObject> {
  readonly plan: Plan;
}

/** Compares an object with the reply to a dry run. `applyOne` is how a set applies its member. */
export function diff<Used extends ApplyParts>(
  parts: Used,
  intent: Intent,
  given: ApplySettings,
  applyOne: (
    parts: Used,
    turn: Turn,
    intent: Intent,
    settings: ApplySettings,
  ) => Promise<ApplyResult<JsonObject>> = applyInTurn,
): Promise<Rehearsal> {
  const settings = { ...given, dryRun: true };
  let raced = false;
  const attempt = async (turn: Turn): Promise<Rehearsal> => {
    raced = false;
    const stored = await readStored(turn, intent);
    const dryRun = (force: boolean): Promise<ApplyResult<JsonObject>> =>
      applyOne(parts, turn, intent, { ...settings, force, live: stored });
    let conflicts: readonly Conflict[] = [];
    const result = await dryRun(settings.force).catch((error: unknown) => {
      if (!(error instanceof ApplyConflictError)) throw error;
      conflicts = error.conflicts;
      return dryRun(true);
    });
    // A dry run returns the version that it started from. If that is not the one we read, a foreign write would show as ours.
    raced = stored !== undefined && metaText(stored, "resourceVersion") !== metaText(result.object, "resourceVersion");
    if (raced) throw changedSince(turn.ref, "resourceVersion");

    const { schema } = intent.subresource === "scale" ? intent : await parts.tables.require(intent, turn.signal);
    const owned = (object: JsonObject = {}): Owned => ({ object, entries: parts.strategy.entriesOf(object) });
    const changes = changesBetween(schema, owned(stored), owned(result.object));
    const findings = { creates: !stored, ...(result.recreated && { recreates: result.recreated }), changes, conflicts };
    return { ...result, plan: planResult(turn.ref, findings) };
  };
  return parts.writer.inTurn(intent.identity, intent.kind, settings, (turn) =>
    retryRaces(
      turn.signal,
      () => attempt(turn),
      () => raced,
    ),
  );
}
