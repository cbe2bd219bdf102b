import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { member, textMember, type JsonObject } from "../../base/json.js";
import { describeObject, isCrd, metaText, withType } from "../../cluster/identity.js";
import type { Written } from "../../cluster/objects.js";
import { objectPath } from "../../http/resource-path.js";
import { intentAt, withMetadata, type Intent } from "../intent/intent.js";
import { asLive, mismatch, type LiveObject } from "../intent/live-object.js";
import type { ApplyOptions, WriteSettings } from "../intent/options.js";
import { checkController, checkOwnerScope, controllerOf, ownerReferencesOf } from "../intent/owner-references.js";
import { keepEntriesCurrent } from "../migration/move-entries.js";
import { ApplyConflictError } from "../ownership/conflicts.js";
import { stringDataConflicts } from "../ownership/secret-keys.js";
import { readStored } from "../strategy/read-stored.js";
import type { ApplyRequest } from "../strategy/strategy.js";
import { guarded, preconditionsOf } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";
import type { Parts } from "./parts.js";
import { recreate, type RecreateParts } from "./recreate.js";

/** What an apply did. */
export interface ApplyResult<Result> {
  /** The object as the server returned it, or `live` if the apply was skipped. */
  readonly object: Result;
  /** `skipped` means that no apply was sent. `applied` does not mean that anything changed. */
  readonly outcome: "created" | "applied" | "skipped";
  /** With `recreate`: the object was deleted, and this is its replacement. */
  readonly recreated?: true;
}

export type ApplyParts = Parts<"writer" | "strategy" | "discovery" | "tables" | "counts" | "api" | "warn" | "done"> &
  RecreateParts;

export interface ApplySettings extends WriteSettings, Pick<ApplyOptions, "createOnly" | "recreate"> {
  /** `null` if the object is thought to be absent. */
  readonly live?: LiveObject | null | undefined;
  /** Gets the object, if there is one, and throws if it may not be applied to. The apply is guarded by that state. */
  readonly claim?: ((stored: JsonObject | undefined) => Promise<Claim>) | undefined;
}

/** How an object is to be applied to. */
export interface Claim {
  /** Fields of `metadata` that take the place of the intent's. */
  readonly metadata?: JsonObject | undefined;
  /** In place of the call's. */
  readonly force?: boolean | undefined;
  /** The object is not ours, so it is never recreated. */
  readonly shared?: boolean | undefined;
  /**
   * How many tries name the object's version. Later ones name only its uid, so that an object which changes faster than a
   * write arrives is still applied to. `Infinity` if somebody else's change could void the claim.
   */
  readonly versionedTries: number;
  /** A write to an object that exists, ahead of the apply. It gives the object as it then is. A dry run leaves it out. */
  readonly prepare?: ((turn: Turn, stored: JsonObject) => Promise<JsonObject>) | undefined;
  /** With `createOnly`: gets the object that exists, and gives it back as it then is. */
  readonly onExisting?: ((turn: Turn, stored: JsonObject) => Promise<JsonObject>) | undefined;
}

/** For an object that is ours already, or that anyone may apply to. */
export const PLAIN_CLAIM: Claim = { versionedTries: 3 };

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
  const live = settings.live && usableCopy(turn, intent, settings.live);
  const { force } = settings;
  if (!needsGuard(intent, settings)) return applyTo(parts, turn, { intent, live: live ?? undefined, force }, settings);

  const guard = { known: live, preconditions: intent.preconditions, read: () => readStored(turn, intent) };
  return guarded(turn, guard, async (found, lostRaces) => {
    checkController(turn.ref, intent.body, found);
    const claim = (await settings.claim?.(found)) ?? PLAIN_CLAIM;
    const stored = found && claim.prepare && !turn.dryRun ? await claim.prepare(turn, found) : found;
    const isEstablished = stored && !intent.subresource && (!controllerOf(intent.body) || controllerOf(stored));
    const byUid =
      isEstablished && lostRaces >= claim.versionedTries && intent.preconditions.resourceVersion === undefined;
    const preconditions = byUid ? { uid: metaText(stored, "uid") } : preconditionsOf(stored);
    const body = claim.metadata ? withMetadata(intent.body, claim.metadata) : intent.body;
    const request = {
      intent: { ...intent, body, preconditions },
      live: stored,
      force: claim.force ?? force,
      shared: claim.shared,
    };
    return applyTo(parts, turn, request, settings, claim.onExisting);
  });
}

/** A server checks neither an object's controller nor, on a subresource, its uid. So the apply names a version instead. */
function needsGuard({ subresource, preconditions, body }: Intent, { claim, createOnly }: ApplySettings): boolean {
  if (claim || createOnly) return true;
  if (!subresource) return controllerOf(body) !== undefined;
  return preconditions.uid !== undefined && preconditions.resourceVersion === undefined;
}

function usableCopy(turn: Turn, { subresource }: Intent, given: unknown): JsonObject | undefined {
  const live = turn.saw(asLive(given));
  if (!live || mismatch(live, turn.ref) || turn.mayBeOutdated(live, subresource)) return undefined;
  return withType(live, turn.ref);
}

async function applyTo(
  parts: ApplyParts,
  turn: Turn,
  request: ApplyRequest,
  settings: ApplySettings,
  onExisting?: Claim["onExisting"],
): Promise<Applied> {
  const { live } = request;
  if (live && settings.createOnly) {
    parts.counts.skipped++;
    const object = (await onExisting?.(turn, live)) ?? live;
    return finished(parts, turn, request, { object, outcome: "skipped" });
  }
  turn.cannotSkip(live ? "The config differs from the object." : "There was no current copy of the object.");
  const skipped = live && !turn.dryRun && (await trySkipping(parts, turn, request, live));
  if (skipped) return skipped;

  parts.counts.sent++;
  let written: Written & Pick<Applied, "recreated">;
  try {
    if (live && request.shared && !request.force) {
      const conflicts = stringDataConflicts(request.intent.body, live, [turn.manager, ...turn.formerManagers]);
      if (conflicts.length > 0) throw new ApplyConflictError(turn.ref, conflicts);
    }
    written = await parts.strategy.apply(turn, request);
  } catch (error) {
    if (request.shared && error instanceof ApplyConflictError) {
      const cure =
        "The set did not create this object. Leave them out of the config, or make it the set's own with prune: { adopt: true }.";
      throw new ApplyConflictError(turn.ref, error.conflicts, error, cure);
    }
    if (!settings.recreate) throw error;
    written = await recreate(parts, turn, request, error);
  }
  const result = { object: written.object, outcome: written.created ? "created" : "applied" } as const;
  return finished(parts, turn, request, written.recreated ? { ...result, recreated: true } : result);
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
async function finished(
  parts: ApplyParts,
  turn: Turn,
  { intent, live }: ApplyRequest,
  result: Applied,
): Promise<Applied> {
  const { tables, warn } = parts;
  const { ref, dryRun } = turn;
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
  if (outcome === "created") return result;
  return { ...result, object: await keepEntriesCurrent(parts, turn, object) };
}
