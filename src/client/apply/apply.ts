import type { SkipEvent } from "../../http/events.js";
import { resourcePath } from "../../http/resource-path.js";
import type { JsonObject } from "../../schema/json.js";
import { objectKey, type Connection } from "../connection.js";
import { asLive, mismatch, withType } from "../live-object.js";
import type { ApplyOptions } from "../options.js";
import type { ObjectRef, Written } from "../server/objects.js";
import { proofOfNoOp } from "../skip/can-skip.js";
import { digestOf, footprint } from "../skip/footprint.js";
import type { Intent } from "../wire/intent.js";
import { maskSecretError } from "../wire/mask-secrets.js";
import { isSecret } from "../wire/rewrite.js";
import { hasLostEmpty } from "./lost-empties.js";
import { targetOf, type ApplyRequest } from "./request.js";
import { applyServerSide, hasFieldsToAdopt } from "./server-side.js";
import { applyThreeWay, threeWayChangesNothing } from "./three-way.js";

/** What an apply did. */
export interface ApplyResult<Result> {
  /** The object as the server returned it, or `live` if the apply was skipped. */
  readonly object: Result;
  /** `skipped` means that no request was sent. `applied` does not mean that anything changed. */
  readonly outcome: "created" | "applied" | "skipped";
}

/** Applies an intent in its turn, unless the caller's copy proves that it would change nothing. */
export function apply(connection: Connection, intent: Intent, options: ApplyOptions): Promise<ApplyResult<JsonObject>> {
  const { force = connection.settings.force } = options;
  const writeOptions = connection.writeOptions(options);
  return connection.inTurn(intent.identity, intent.kind, options.signal, async (ref) => {
    const target = targetOf({ ref, intent });
    const live = usableCopy(connection, target, options.live);
    const request = { connection, intent, ref, force, options: writeOptions, live };
    if (options.dryRun) return outcomeOf(await send(request));

    const key = `${objectKey(ref)}/${intent.subresource ?? ""}/${writeOptions.fieldManager}`;
    const intentDigest = digestOf(intent);
    const reason = live && reasonToSkip(request, live, key, intentDigest);
    if (live && reason) {
      connection.counts.skipped++;
      connection.api.report({ type: "skip", path: resourcePath(target), reason });
      return { object: live, outcome: "skipped" };
    }

    // Recorded first, since a request that fails may still have been stored.
    connection.memory.applies.set(key, { intent: intentDigest, footprint: undefined });
    const written = await connection.tracked(target, false, () => send(request));
    connection.memory.applies.set(key, { intent: intentDigest, footprint: provenFootprint(request, written) });
    return outcomeOf(written);
  });
}

function outcomeOf({ object, created }: Written): ApplyResult<JsonObject> {
  return { object, outcome: created ? "created" : "applied" };
}

function usableCopy(connection: Connection, ref: ObjectRef, given: unknown): JsonObject | undefined {
  const live = asLive(given);
  if (!live || mismatch(live, ref) || connection.mayBeOutdated(ref, live)) return undefined;
  return withType(live, ref);
}

function reasonToSkip(
  request: ApplyRequest,
  live: JsonObject,
  key: string,
  intentDigest: string,
): SkipEvent["reason"] | undefined {
  const { connection, intent, options } = request;
  const { applies } = connection.memory;
  if (connection.settings.threeWay) return threeWayChangesNothing(request, live) ? "schema" : undefined;
  if (hasFieldsToAdopt(request, live)) return undefined;
  const manager = options.fieldManager;
  const reason = proofOfNoOp({ intent, intentDigest, manager, live, last: applies.get(key) });
  // Comparing footprints is much cheaper than merging, so the next reconcile does that.
  if (reason === "schema") applies.set(key, { intent: intentDigest, footprint: footprint(intent, manager, live) });
  return reason;
}

/** A reply proves a repeat needless only if a repeat would leave it alone. */
function provenFootprint(
  { connection, intent, options }: ApplyRequest,
  { object, created }: Written,
): string | undefined {
  if (connection.settings.threeWay || intent.subresource === "scale") return undefined;
  // With a schema, such a container has already been sent again. Without one, nobody knows whether it can be stored.
  if (!intent.kind && !created && hasLostEmpty(intent.schema, intent.body, object, () => true)) return undefined;
  return footprint(intent, options.fieldManager, object);
}

async function send(request: ApplyRequest): Promise<Written> {
  const { connection, intent } = request;
  connection.counts.sent++;
  try {
    return await (connection.settings.threeWay ? applyThreeWay(request) : applyServerSide(request));
  } catch (error) {
    throw isSecret(intent.body) ? maskSecretError(error, intent.body) : error;
  }
}
