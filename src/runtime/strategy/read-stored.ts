import { member, type JsonObject } from "../../base/json.js";
import { absent, hasStatus } from "../../cluster/refusals.js";
import type { Intent } from "../intent/intent.js";
import { meeting } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";

/** Reads the object that an intent is for, or its Scale. Undefined if it can be created. */
export async function readStored(turn: Turn, { subresource }: Intent): Promise<JsonObject | undefined> {
  const stored = await (subresource === "scale" ? readScale(turn) : turn.read());
  if (!stored && subresource) throw absent(turn.ref);
  return stored;
}

/** As `readStored`, but throws if that fails the intent's preconditions. */
export async function readChecked(turn: Turn, intent: Intent): Promise<JsonObject | undefined> {
  return meeting(turn, intent.preconditions, await readStored(turn, intent));
}

async function readScale(turn: Turn): Promise<JsonObject | undefined> {
  try {
    return await turn.read({ subresource: "scale" });
  } catch (error) {
    // A custom resource that has no replica count yet can be scaled, but its Scale cannot be read.
    if (!hasStatus(error, 500) || !error.message.includes("the spec replicas field")) throw error;
    const { metadata } = (await turn.read()) ?? {};
    const [uid, resourceVersion] = [member(metadata, "uid") ?? "", member(metadata, "resourceVersion") ?? ""];
    return metadata === undefined ? undefined : { metadata: { uid, resourceVersion } };
  }
}
