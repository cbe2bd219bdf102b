import { isObject, jsonEqual, member, type Json, type JsonObject } from "../../../base/json.js";
import type { Owned, Writer } from "../../../merge/ownership.js";
import type { Kind } from "../../../schema/kind.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { blankObject } from "../objects/built-ins.js";
import { decode } from "../objects/decode.js";
import { goIdentity, trackApply, trackUpdate, type Tracking } from "../objects/field-manager.js";
import { metaText, timestamp, withDistinctOwners, withManagedFields, withMetadata } from "../objects/metadata.js";
import { jsonPatch, mergePatch } from "../objects/patches.js";
import { fromScale, SCALE, toScale } from "../objects/scale.js";
import {
  badRequest,
  failedPrecondition,
  forbiddenChange,
  internalError,
  invalid,
  invalidValue,
  notFound,
  notModelled,
  Refusal,
  required,
  subjectOf,
  tooLong,
  type Cause,
} from "../refusal.js";
import type { Store } from "../store/store.js";
import { decodingFaults } from "../validation/values.js";
import { isSet, type Call } from "./call.js";
import { commit } from "./commit.js";
import type { ServerState } from "./state.js";

const NO_SCALE_CONVERSION = `to proper version: request to convert CR to an invalid group/version: ${SCALE.apiVersion}`;

/** A create, an update, a patch or an apply. */
export function writeObject(state: ServerState, given: Call, warn: Warn): { created: boolean; body: JsonObject } {
  const writer = writerOf(given, timestamp(state.store.environment));
  const call = given.verb === "create" ? withNameFromBody(state.store, given) : given;
  const { kind, name, verb } = call;
  const live = verb === "create" ? undefined : state.store.get(call);
  if (!live && !mayCreate(call)) throw notFound(subjectOf(kind, name));
  if (live && verb === "update") checkReplacement(call, live.object);

  if (live && call.subresource === "scale") {
    const scale = toScale(kind, live);
    if (kind.custom && verb === "apply" && scale.entries.length === 0) {
      const blank = goIdentity(blankObject(SCALE));
      throw internalError(
        `failed to create manager for existing fields: failed to convert live object ${blank} ${NO_SCALE_CONVERSION}`,
      );
    }
    const tracking = { kind: SCALE, live: scale, writer, converts: () => true };
    const next = inRequestNamespace(call, requestedObject(call, tracking, warn));
    checkScale(call, scale, next.object);
    return { created: false, body: toScale(kind, commit(state, call, live, fromScale(kind, live, next))).object };
  }

  const converts = (apiVersion: string): boolean =>
    !kind.custom || state.catalog.resourceOf(kind)?.apiVersions.includes(apiVersion) === true;
  const next = inRequestNamespace(call, requestedObject(call, { kind, live, writer, converts }, warn));
  if (!live) checkCreation(call, next.object);
  const write = live ? call : { ...call, subresource: undefined };
  return { created: !live, body: withManagedFields(commit(state, write, live, next)) };
}

/** A server takes even an apply to the status of an absent Service for a create. */
function mayCreate({ verb, kind, subresource }: Call): boolean {
  return verb === "create" || (verb === "apply" && (!subresource || isBuiltIn(kind, "Service")));
}

function withNameFromBody(store: Store, call: Call): Call {
  const name = metaText(call.body, "name") || generatedName(store, call);
  return { ...call, name, body: isObject(call.body) ? withMetadata(call.body, { name }) : call.body };
}

/** Empty if the body asks for none. */
function generatedName(store: Store, call: Call): string {
  const prefix = metaText(call.body, "generateName").slice(0, 58);
  if (prefix === "") return "";
  const suffix = Math.floor(store.environment.random.fraction() * 16 ** 5);
  const name = prefix + suffix.toString(16).padStart(5, "0");
  return store.find({ ...call, name }) ? generatedName(store, call) : name;
}

/** The object in the namespace of the URL, which its own name and namespace must not contradict. */
function inRequestNamespace({ name, namespace }: Call, { object, entries }: Owned): Owned {
  const [ownName, ownNamespace] = [metaText(object, "name"), metaText(object, "namespace")];
  if (namespace && ownNamespace && ownNamespace !== namespace) {
    throw badRequest("the namespace of the provided object does not match the namespace sent on the request");
  }
  if (ownName !== name) {
    throw badRequest(`the name of the object (${ownName}) does not match the name on the URL (${name})`);
  }
  return { object: withMetadata(object, { namespace: namespace || undefined }), entries };
}

function checkCreation(call: Call, object: JsonObject): void {
  const [subject, uid] = [subjectOf(call.kind, call.name), metaText(object, "uid")];
  if (call.verb === "apply") {
    const problem = `uid mismatch: the provided object specified uid ${uid}, and no existing object was found`;
    if (uid) throw failedPrecondition(subject, problem);
  } else if (metaText(object, "resourceVersion") && !call.dryRun) {
    throw internalError("resourceVersion should not be set on objects to be created");
  }
}

/** Only a PUT has its `uid` checked before all else, and only that of a CR must name a resource version. */
function checkReplacement({ kind, name, body, subresource }: Call, live: JsonObject): void {
  checkUid(kind, name, body, live);
  if (kind.custom && subresource !== "scale" && !metaText(body, "resourceVersion")) {
    const cause = invalidValue("metadata.resourceVersion", "0", "must be specified for an update");
    throw invalid(subjectOf(kind, name), [cause]);
  }
}

function checkUid(kind: Call["kind"], name: string, body: Call["body"], live: JsonObject): void {
  const [uid, actual] = [metaText(body, "uid"), metaText(live, "uid")];
  if (!uid || uid === actual) return;
  const problem = `Precondition failed: UID in precondition: ${uid}, UID in object meta: ${actual}`;
  throw failedPrecondition(subjectOf(kind, name), problem);
}

/** A server cannot convert the Scale of a CR, so an apply gets through only if it shares a value that has an owner. */
function checkScale({ kind, name, verb, body }: Call, before: Owned, after: JsonObject): void {
  if (!kind.custom) return checkUid(kind, name, after, before.object);
  if (verb !== "apply") return;
  // A Scale does not write out 0, so sending 0 always counts as a change.
  if (!jsonEqual(before.object.spec, after.spec) || member(member(body, "spec"), "replicas") === 0) {
    throw internalError(`failed to convert new object ${goIdentity(after)} ${NO_SCALE_CONVERSION}`);
  }
}

const OPTIONS: Partial<Record<Call["verb"], string>> = { create: "CreateOptions", update: "UpdateOptions" };

/** Who makes this write. Refuses the options that a server refuses. */
function writerOf({ verb, query, subresource }: Call, time: string): Writer {
  const manager = query.get("fieldManager") ?? "";
  const causes: Cause[] = [];
  if (verb === "apply" && !manager) causes.push(required("fieldManager", "is required for apply patch"));
  if (verb === "patch" && query.has("force")) {
    causes.push(forbiddenChange("force", "may not be specified for non-apply patch"));
  }
  if (Buffer.byteLength(manager) > 128) causes.push(tooLong("fieldManager", 128));
  for (const { 0: character, index } of manager.matchAll(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu)) {
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    const problem = `invalid character U+${code} (at position ${Buffer.byteLength(manager.slice(0, index))})`;
    causes.push(invalidValue("fieldManager", JSON.stringify(manager), problem));
  }
  if (causes.length > 0) throw invalid({ group: "meta.k8s.io", kind: OPTIONS[verb] ?? "PatchOptions" }, causes);
  return { manager: manager || "unknown", subresource, time };
}

/** Receives a warning for the reply. */
type Warn = (warning: string) => void;

/** The object and owners that a write asks for. The kind of `tracking` may be the Scale of the call's kind. */
function requestedObject(call: Call, tracking: Tracking, warn: Warn): Owned {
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
  const [fault] = kind.custom ? [] : decodingFaults(kind, object);
  if (!fault) return object;
  const problem = `${fault.field}: ${fault.message}`;
  if (verb === "apply") {
    throw internalError(`failed to convert new object ${goIdentity(sent)} to proper version: ${problem}`);
  }
  if (verb === "patch") throw invalid({ kind: "" }, [invalidValue("patch", '""', problem)]);
  throw badRequest(`${kind.kind} in version "${kind.apiVersion}" cannot be handled as a ${kind.kind}: ${problem}`);
}
