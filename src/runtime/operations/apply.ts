import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { member, textMember, type JsonObject } from "../../base/json.js";
import { describeObject, isCrd, metaText, withType } from "../../cluster/identity.js";
import type { Written } from "../../cluster/objects.js";
import { objectPath } from "../../http/resource-path.js";
import { intentAt, type Intent } from "../intent/intent.js";
import { asLive, mismatch } from "../intent/live-object.js";
import type { ApplyOptions, WriteSettings } from "../intent/options.js";
import { checkOwnerScope, ownerReferencesOf } from "../intent/owner-references.js";
import type { ApplyRequest } from "../strategy/strategy.js";
import type { Turn } from "../writer/turn.js";
import { createOnly } from "./create-only.js";
import type { Parts } from "./parts.js";
import { recreate } from "./recreate.js";

/** What an apply did. */
export interface ApplyResult<Result> {
  /** The object as the server returned it, or `live` if the apply was skipped. */
  readonly object: Result;
  /** `skipped` means that no apply was sent. `applied` does not mean that anything changed. */
  readonly outcome: "created" | "applied" | "skipped";
  /** With `recreate`: the object was deleted, and this is its replacement. */
  readonly recreated?: true;
}

export type ApplyParts = Parts<"writer" | "strategy" | "discovery" | "tables" | "counts" | "api" | "warn">;
export type ApplySettings = WriteSettings & Pick<ApplyOptions, "live" | "createOnly" | "recreate">;

type Applied = ApplyResult<JsonObject>;

/** Applies an intent once the earlier calls for its object have ended. */
export function apply(parts: ApplyParts, intent: Intent, settings: ApplySettings): Promise<Applied> {
  return parts.writer.inTurn(intent.identity, intent.kind, settings, (turn) =>
    applyInTurn(parts, turn, intent, settings),
  );
}

export async function applyInTurn(
  parts: ApplyParts,
  turn: Turn,
  given: Intent,
  settings: ApplySettings,
): Promise<Applied> {
  const intent = intentAt(given, turn.ref);
  if (intent.subresource && settings.createOnly) {
    throw new InvalidConfigError("createOnly", `a ${intent.subresource} cannot be created.`);
  }
  for (const owner of ownerReferencesOf(intent.body)) await checkOwnerScope(parts, turn.ref, owner, turn.signal);
  const { force, migrateFrom } = settings;
  const live = settings.live && usableCopy(turn, intent, settings.live);
  const request: ApplyRequest = { intent, live, force, migrateFrom };
  if (settings.createOnly) return createIfAbsent(parts, turn, request);
  const skipped = live && !turn.dryRun && (await trySkipping(parts, turn, request, live));
  if (skipped) return skipped;

  parts.counts.sent++;
  let written: Written & Pick<Applied, "recreated">;
  try {
    written = await parts.strategy.apply(turn, request);
  } catch (error) {
    if (!settings.recreate) throw error;
    written = await recreate(parts, turn, request, error);
  }
  const result = { object: written.object, outcome: written.created ? "created" : "applied" } as const;
  return finished(parts, turn, request, written.recreated ? { ...result, recreated: true } : result);
}

function usableCopy(turn: Turn, { subresource }: Intent, given: unknown): JsonObject | undefined {
  const live = turn.saw(asLive(given));
  if (!live || mismatch(live, turn.ref) || turn.mayBeOutdated(live, subresource)) return undefined;
  return withType(live, turn.ref);
}

async function createIfAbsent(parts: ApplyParts, turn: Turn, request: ApplyRequest): Promise<Applied> {
  const { object, created } = await createOnly(parts.strategy, turn, request);
  parts.counts[created ? "sent" : "skipped"]++;
  return finished(parts, turn, request, { object, outcome: created ? "created" : "skipped" });
}

async function trySkipping(
  parts: ApplyParts,
  turn: Turn,
  request: ApplyRequest,
  live: JsonObject,
): Promise<Applied | undefined> {
  const reason = await parts.strategy.reasonToSkip(turn, request, live);
  if (!reason) return undefined;
  const { subresource } = request.intent;
  parts.counts.skipped++;
  parts.api.report({ type: "skip", path: objectPath(subresource ? { ...turn.ref, subresource } : turn.ref), reason });
  return finished(parts, turn, request, { object: live, outcome: "skipped" });
}

/** Acts on what an apply's result shows. */
function finished(
  { tables, warn }: ApplyParts,
  { ref, dryRun }: Turn,
  { intent, live }: ApplyRequest,
  result: Applied,
): Applied {
  const { object, outcome } = result;
  // A status is rightly written while an object is being finalized.
  if (!intent.subresource && metaText(object, "deletionTimestamp")) {
    warn(`${describeObject(ref)} is being deleted, so what is applied to it will go with it.`);
  }
  if (outcome === "applied" && !dryRun && isCrd(ref)) {
    const generation = member(object.metadata, "generation");
    const kind = textMember(member(object.spec, "names"), "kind");
    const mayHaveChanged = generation !== 1 && generation !== member(live?.metadata, "generation");
    if (mayHaveChanged) tables.changed({ apiVersion: `${textMember(object.spec, "group")}/*`, kind });
  }
  return result;
}
