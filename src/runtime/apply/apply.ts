import { objectPath } from "../../http/resource-path.js";
import type { JsonObject } from "../../base/json.js";
import type { Connection } from "../connection.js";
import { asLive, mismatch, withType } from "../live-object.js";
import type { ApplyOptions } from "../options.js";
import type { ObjectRef, Written } from "../../cluster/objects.js";
import { reasonToSkip, rememberFailure, rememberReply } from "../skip/skipping.js";
import type { Intent } from "../wire/intent.js";
import { maskSecretError } from "../wire/mask-secrets.js";
import { isSecret } from "../wire/rewrite.js";
import { targetOf, type ApplyRequest } from "./request.js";
import { applyServerSide } from "./server-side.js";
import { applyThreeWay } from "./three-way.js";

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

    const reason = live && reasonToSkip(request, live);
    if (live && reason) {
      connection.counts.skipped++;
      connection.api.report({ type: "skip", path: objectPath(target), reason });
      return { object: live, outcome: "skipped" };
    }

    try {
      const written = await connection.tracked(target, false, () => send(request));
      rememberReply(request, written);
      return outcomeOf(written);
    } catch (error) {
      rememberFailure(request);
      throw error;
    }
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

async function send(request: ApplyRequest): Promise<Written> {
  const { connection, intent } = request;
  connection.counts.sent++;
  try {
    return await (connection.settings.threeWay ? applyThreeWay(request) : applyServerSide(request));
  } catch (error) {
    throw isSecret(intent.body) ? maskSecretError(error, intent.body) : error;
  }
}
