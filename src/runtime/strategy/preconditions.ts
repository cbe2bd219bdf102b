import { member, type JsonObject } from "../../base/json.js";
import { metaText } from "../../cluster/identity.js";
import type { Preconditions } from "../../cluster/objects.js";
import { absent, changedSince, hasStatus } from "../../cluster/refusals.js";
import { failedPrecondition, type Intent } from "../intent/intent.js";
import type { Turn } from "../writer/turn.js";

/**
 * Whether only the uid stands between a write to a subresource and a namesake. A server ignores it there for custom
 * resources and some built-in kinds, so the write must name a version in which that uid was seen.
 */
export function restsOnUid({ uid, resourceVersion }: Preconditions): boolean {
  return uid !== undefined && resourceVersion === undefined;
}

/** Whether a copy's version can guard a write. A copy that cannot may be out of date, so only a fresh one can refuse. */
export function canGuard(copy: JsonObject | undefined, preconditions: Preconditions): copy is JsonObject {
  return !!copy && metaText(copy, "resourceVersion") !== undefined && !failedPrecondition(preconditions, copy);
}

/** Reads the object that an intent is for, or its Scale. */
export async function readStored(turn: Turn, { subresource }: Intent): Promise<JsonObject | undefined> {
  if (subresource !== "scale") return turn.read();
  try {
    return await turn.read({ subresource });
  } catch (error) {
    // A custom resource that has no replica count yet can be scaled, but its Scale cannot be read.
    if (!hasStatus(error, 500) || !error.message.includes("the spec replicas field")) throw error;
    const { metadata } = (await turn.read()) ?? {};
    const [uid, resourceVersion] = [member(metadata, "uid") ?? "", member(metadata, "resourceVersion") ?? ""];
    return metadata === undefined ? undefined : { metadata: { uid, resourceVersion } };
  }
}

/** Reads what is about to be written, and throws if it fails a precondition. Undefined if it can be created. */
export async function readChecked(
  turn: Turn,
  intent: Intent,
  preconditions = intent.preconditions,
): Promise<JsonObject | undefined> {
  const stored = await readStored(turn, intent);
  if (!stored && intent.subresource) throw absent(turn.ref);
  const failed = stored ? failedPrecondition(preconditions, stored) : preconditions.uid !== undefined && "uid";
  if (failed) throw changedSince(turn.ref, failed);
  return stored;
}
