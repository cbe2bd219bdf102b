import { unionOf } from "../../fieldpath/field-set.js";
import { fillDefaults } from "../../merge/defaults.js";
import { readEntries } from "../../merge/managed-fields.js";
import { mergeThreeWay } from "../../merge/three-way.js";
import { jsonEqual, type JsonObject } from "../../base/json.js";
import type { Kind } from "../../schema/kind.js";
import { needsOwnership } from "../options.js";
import type { Written } from "../../cluster/objects.js";
import { isRace, replaceIfUnchanged, retryRaces } from "../server/races.js";
import { isAbsent } from "../../cluster/refusals.js";
import { UnsupportedServerError } from "../server/unsupported-server-error.js";
import { failedPrecondition } from "../wire/intent.js";
import { checkController } from "./controller-guard.js";
import { LastApplied } from "./last-applied.js";
import { readChecked } from "./preconditions.js";
import { withoutStrayRollingUpdate } from "./rolling-update.js";
import type { ApplyRequest } from "./request.js";
import { scaleByPatch } from "./scale.js";

/** Applies without the server's help: reads, merges on the client, and writes the difference if nothing has changed since. */
export async function applyThreeWay(request: ApplyRequest): Promise<Written> {
  const { connection, intent, ref, force, options } = request;
  const { objects } = connection;
  if (!force) throw needsOwnership("force");
  // Nothing can be extracted for a manager that never applied, so this config would remove all of the last intent.
  if (intent.blind) throw needsOwnership("extract");
  if (intent.subresource === "scale") return scaleByPatch(request);
  if (intent.subresource === "status") {
    const { text } = await connection.support.version(options.signal);
    const reason = "a status write cannot keep the annotation that tells what to remove";
    throw new UnsupportedServerError(text, `cannot take a status apply by the three-way strategy: ${reason}.`);
  }

  const attempt = async (): Promise<Written> => {
    const stored = await readChecked(request, intent.preconditions);
    if (!stored) return objects.create(ref, lastApplied(request, undefined).record(intent.body, intent.body), options);
    checkController(ref, intent.body, stored);
    const desired = merged(request, await connection.kindOf(intent, options.signal), stored);
    const object = jsonEqual(stored, desired)
      ? stored
      : await replaceIfUnchanged(objects, ref, stored, desired, options);
    return { object, created: false };
  };
  const deletedMeanwhile = (error: unknown): boolean => isAbsent(error) && error.details.kind === ref.plural;
  return retryRaces(options.signal, attempt, (error) => isRace(error) || deletedMeanwhile(error));
}

/** Whether the caller's copy already is what the apply would make of it. */
export function threeWayChangesNothing(request: ApplyRequest, live: JsonObject): boolean {
  const { kind, subresource, preconditions, blind } = request.intent;
  if (!kind || subresource || blind || !request.force || failedPrecondition(preconditions, live)) return false;
  try {
    return jsonEqual(live, merged(request, kind, live));
  } catch {
    // A copy that cannot be understood proves nothing. The stored object decides.
    return false;
  }
}

function lastApplied({ connection, options }: ApplyRequest, stored: JsonObject | undefined): LastApplied {
  return new LastApplied(stored, connection.settings.lastAppliedAnnotation, options.fieldManager);
}

function merged(request: ApplyRequest, kind: Kind, live: JsonObject): JsonObject {
  const intent = request.intent.body;
  const annotations = lastApplied(request, live);
  const foreign = readEntries(live).filter((entry) => entry.manager !== request.options.fieldManager);
  const object = mergeThreeWay(kind.schema, {
    ...{ live, intent, last: annotations.ours(), others: annotations.others() },
    foreign: unionOf(foreign.map((entry) => entry.fields)),
  });
  const complete = kind.custom
    ? (fillDefaults(kind.schema, object) as JsonObject)
    : withoutStrayRollingUpdate(object, intent);
  return annotations.record(complete, intent);
}
