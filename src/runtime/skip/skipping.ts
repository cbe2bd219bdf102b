import type { SkipEvent } from "../../http/events.js";
import type { JsonObject } from "../../base/json.js";
import { parseJson } from "../../base/json-text.js";
import { hasLostEmpty } from "../apply/lost-empties.js";
import type { ApplyRequest } from "../apply/request.js";
import { hasFieldsToAdopt } from "../apply/former-managers.js";
import { threeWayChangesNothing } from "../apply/three-way.js";
import { objectKey } from "../connection.js";
import type { Written } from "../../cluster/objects.js";
import type { Intent } from "../wire/intent.js";
import { isSecret } from "../wire/rewrite.js";
import { proofOfNoOp } from "./can-skip.js";
import { digestOf, footprint } from "./footprint.js";
import type { LastApply } from "./memory.js";

function memoryKey({ ref, intent, options }: ApplyRequest): string {
  return `${objectKey(ref)}/${intent.subresource ?? ""}/${options.fieldManager}`;
}

/** What proves the request needless, if anything does. */
export function reasonToSkip(request: ApplyRequest, live: JsonObject): SkipEvent["reason"] | undefined {
  const { connection, intent, options } = request;
  if (connection.settings.threeWay) return threeWayChangesNothing(request, live) ? "schema" : undefined;
  if (hasFieldsToAdopt(request, live)) return undefined;
  const [key, manager] = [memoryKey(request), options.fieldManager];
  const reason = proofOfNoOp({ intent, manager, live, last: connection.memory.recall(key) });
  // Comparing footprints is much cheaper than merging, so the next reconcile does that.
  if (reason === "schema") connection.memory.remember(key, digests(intent, manager, live, false));
  return reason;
}

export function rememberReply(request: ApplyRequest, { object, created, text }: Written): void {
  const { connection, intent, options } = request;
  if (connection.settings.threeWay || intent.subresource === "scale") return;
  const [key, manager] = [memoryKey(request), options.fieldManager];
  // A Secret's values are not held on to.
  if (text === undefined || isSecret(intent.body))
    connection.memory.remember(key, digests(intent, manager, object, created));
  else connection.memory.rememberLater(key, text.length, digestsLater(intent, manager, text, created));
}

/** A request that failed may still have been stored, so nothing is skipped until one has gone well. */
export function rememberFailure(request: ApplyRequest): void {
  request.connection.memory.remember(memoryKey(request), { intent: undefined, footprint: undefined });
}

/** From the text, since the caller is free to change the object that it was given. */
function digestsLater(intent: Intent, manager: string, text: string, created: boolean): () => LastApply {
  return () => digests(intent, manager, parseJson(text) as JsonObject, created);
}

/** A reply proves a repeat needless only if a repeat would leave it alone. */
function digests(intent: Intent, manager: string, reply: JsonObject, created: boolean): LastApply {
  // With a schema, such a container has already been sent again. Without one, nobody knows whether it can be stored.
  const unsettled = !intent.kind && !created && hasLostEmpty(intent.schema, intent.body, reply, () => true);
  return { intent: digestOf(intent), footprint: unsettled ? undefined : footprint(intent, manager, reply) };
}
