import { randomUUID } from "node:crypto";
import type { Owned } from "../../../merge/ownership.js";
import { isObject, jsonEqual, member, type JsonObject } from "../../../base/json.js";
import { blankObject } from "../objects/built-ins.js";
import { metaText, withManagedFields, withMetadata } from "../objects/metadata.js";
import { fromScale, SCALE, toScale } from "../objects/scale.js";
import { goIdentity } from "../objects/field-manager.js";
import {
  badRequest,
  failedPrecondition,
  internalError,
  invalid,
  invalidValue,
  notFound,
  subjectOf,
} from "../refusal.js";
import type { Store } from "../store/store.js";
import type { Call } from "./call.js";
import { commit } from "./commit.js";
import { requestedObject, type Warn } from "./requested-object.js";
import type { ServerState } from "./state.js";
import { writerOf } from "./write-options.js";

export interface Written {
  readonly created: boolean;
  readonly body: JsonObject;
}

/** A create, an update, a patch or an apply. */
export function writeObject(state: ServerState, given: Call, warn: Warn): Written {
  const writer = writerOf(given);
  const call = given.verb === "create" ? withNameFromBody(state.store, given) : given;
  const { kind, name, verb } = call;
  const live = verb === "create" ? undefined : state.store.get(call);
  if (!live && verb !== "create" && (verb !== "apply" || call.subresource)) throw notFound(subjectOf(kind, name));
  if (live && verb === "update") checkReplacement(call, live.object);

  if (live && call.subresource === "scale") {
    const scale = toScale(kind, live);
    const tracking = { kind: SCALE, live: scale, writer, converts: () => true };
    const next = inRequestNamespace(call, requestedObject(call, tracking, warn));
    checkScale(call, scale, next.object);
    return { created: false, body: toScale(kind, commit(state, call, live, fromScale(kind, live, next))).object };
  }

  const converts = (apiVersion: string): boolean =>
    !kind.custom || state.catalog.resourceOf(kind)?.apiVersions.includes(apiVersion) === true;
  const next = inRequestNamespace(call, requestedObject(call, { kind, live, writer, converts }, warn));
  if (!live) checkCreation(call, next.object);
  return { created: !live, body: withManagedFields(commit(state, call, live, next)) };
}

function withNameFromBody(store: Store, call: Call): Call {
  const name = metaText(call.body, "name") || generatedName(store, call);
  return { ...call, name, body: isObject(call.body) ? withMetadata(call.body, { name }) : call.body };
}

/** Empty if the body asks for none. */
function generatedName(store: Store, call: Call): string {
  const prefix = metaText(call.body, "generateName").slice(0, 58);
  if (prefix === "") return "";
  const name = prefix + randomUUID().slice(0, 5);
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
  const cause = `to proper version: request to convert CR to an invalid group/version: ${SCALE.apiVersion}`;
  if (before.entries.length === 0) {
    const blank = goIdentity(blankObject(SCALE));
    throw internalError(
      `failed to create manager for existing fields: failed to convert live object ${blank} ${cause}`,
    );
  }
  // A Scale does not write out 0, so sending 0 always counts as a change.
  if (!jsonEqual(before.object.spec, after.spec) || member(member(body, "spec"), "replicas") === 0) {
    throw internalError(`failed to convert new object ${goIdentity(after)} ${cause}`);
  }
}
