import type { Owned } from "../../../merge/ownership.js";
import { isObject, member, type Json, type JsonObject } from "../../../base/json.js";
import type { Kind } from "../../../schema/kind.js";
import { valueFaults } from "../objects/check-values.js";
import { decode } from "../objects/decode.js";
import { withDistinctOwners, withManagedFields } from "../objects/metadata.js";
import { jsonPatch, mergePatch } from "../objects/patches.js";
import { goIdentity, trackApply, trackUpdate, type Tracking } from "../objects/field-manager.js";
import { badRequest, internalError, invalid, invalidValue, notModelled, Refusal } from "../refusal.js";
import { isSet, type Call } from "./call.js";

/** Receives a warning for the reply. */
export type Warn = (warning: string) => void;

/** The object and owners that a write asks for. The kind of `tracking` may be the Scale of the call's kind. */
export function requestedObject(call: Call, tracking: Tracking, warn: Warn): Owned {
  const { kind, live } = tracking;
  if (call.verb === "apply") {
    const { object, entries } = trackApply(tracking, asObject(call.body), isSet(call.query, "force"));
    // A CR is judged as it was merged, so a `null` that pruning left is refused.
    return { object: kind.custom ? object : decodeChecked(call, kind, object), entries };
  }
  const sent = asObject(call.verb === "patch" && live ? patched(call, withManagedFields(live)) : call.body);
  const unknown: string[] = [];
  const object = decodeChecked(call, kind, { apiVersion: kind.apiVersion, kind: kind.kind, ...sent }, unknown);
  const validation = call.query.get("fieldValidation") ?? "Warn";
  if (validation === "Strict" && unknown.length > 0) throw badRequest(`strict decoding error: ${unknown.join(", ")}`);
  if (validation === "Warn") unknown.forEach(warn);
  if (object.apiVersion !== kind.apiVersion || object.kind !== kind.kind) {
    throw badRequest(`the type in the data does not match the expected type (${kind.apiVersion}, Kind=${kind.kind})`);
  }
  // The owners of a patch are worked out before its repeated references are dropped.
  const tracked = call.verb === "patch" ? object : withDistinctOwners(object);
  const result = trackUpdate(tracking, tracked, member(sent.metadata, "managedFields"));
  return { ...result, object: withDistinctOwners(result.object) };
}

function asObject(body: Json | undefined): JsonObject {
  if (!isObject(body)) throw badRequest("the body of the request must be a JSON object");
  return body;
}

function patched({ kind, contentType, body = null }: Call, object: JsonObject): Json {
  if (contentType === "application/merge-patch+json") return mergePatch(object, body);
  if (contentType === "application/json-patch+json") return jsonPatch(object, body);
  if (contentType === "application/strategic-merge-patch+json" && !kind.custom) {
    throw notModelled("strategic merge patches");
  }
  const accepted = "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml";
  const message = `the body of the request was in an unknown format - accepted media types include: ${accepted}`;
  throw new Refusal(415, "UnsupportedMediaType", message);
}

/** A built-in object of the wrong shape fails here, as it does not fit its Go type. A CR is validated later. */
function decodeChecked({ verb }: Call, kind: Kind, sent: JsonObject, unknown: string[] = []): JsonObject {
  const object = decode(kind, sent, (path) => unknown.push(`unknown field ${JSON.stringify(path)}`));
  const [fault] = kind.custom ? [] : valueFaults(kind.schema, object, false);
  if (!fault) return object;
  const problem = `${fault.field}: ${fault.message}`;
  if (verb === "apply") {
    throw internalError(`failed to convert new object ${goIdentity(sent)} to proper version: ${problem}`);
  }
  if (verb === "patch") throw invalid({ kind: "" }, [invalidValue("patch", '""', problem)]);
  throw badRequest(`${kind.kind} in version "${kind.apiVersion}" cannot be handled as a ${kind.kind}: ${problem}`);
}
