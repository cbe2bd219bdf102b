import { isObject, member, textMember, type JsonObject } from "../../base/json.js";
import { tryParseJson } from "../../base/json-text.js";
import { withType } from "../../cluster/identity.js";
import { nameSelector, type ObjectRef } from "../../cluster/objects.js";
import { hasStatus } from "../../cluster/refusals.js";
import type { WatchApi } from "../../cluster/watch.js";
import { readLines } from "../../http/read-stream.js";
import { refusalIn } from "../../http/reply.js";
import { collectionPath } from "../../http/resource-path.js";

/**
 * An object as it was when it was deleted, from the server's history after `resourceVersion`. A Job with a TTL can go
 * before anyone looks, and its absence does not tell success from failure. Undefined if that history cannot be had.
 */
export async function lastState(
  api: WatchApi,
  ref: ObjectRef,
  resourceVersion: string,
  signal: AbortSignal,
): Promise<JsonObject | undefined> {
  if (!api.canStream) return undefined;
  const path = collectionPath(ref);
  const label = `GET ${path}`;
  // What is past comes at once. Nothing comes if the write of that version was itself what ended the object.
  const query = { watch: "true", timeoutSeconds: "5", resourceVersion, fieldSelector: nameSelector(ref.name) };
  try {
    for await (const lines of readLines(label, await api.stream({ method: "GET", path, query, signal }))) {
      for (const event of lines.map((line) => tryParseJson(line))) {
        const object = member(event, "object");
        if (!isObject(object)) continue;
        if (textMember(event, "type") === "ERROR") throw refusalIn(label, object);
        if (textMember(event, "type") === "DELETED") return withType(object, ref);
      }
    }
  } catch (error) {
    if (!hasStatus(error, 410)) throw error;
  }
  return undefined;
}
