// The step of a write in which a server overrules the request: in what it maintains, and in what a subresource owns.
import { randomUUID } from "node:crypto";
import { isObject, jsonEqual, member, withMember, type JsonObject } from "../../../base/json.js";
import type { Kind } from "../../../schema/kind.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { desiredState, initialStatus } from "./built-ins.js";
import { metaText, timestamp, withMetadata } from "./metadata.js";

export function prepareCreate(kind: Kind, object: JsonObject): JsonObject {
  const initial = kind.status ? withMember(object, "status", initialStatus(kind)) : object;
  return withMetadata(isBuiltIn(kind, "Namespace") ? { ...initial, spec: { finalizers: ["kubernetes"] } } : initial, {
    uid: randomUUID(),
    resourceVersion: undefined,
    generation: desiredState(kind, object) === undefined ? undefined : 1,
    creationTimestamp: timestamp(),
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
  });
}

export function prepareUpdate(kind: Kind, sent: JsonObject, old: JsonObject, subresource?: string): JsonObject {
  const stored = (key: string): JsonObject[string] | undefined => member(old.metadata, key);
  const object =
    subresource === "status" ? statusOnly(kind, sent, old) : withoutStatus(kind, withServerSpec(kind, sent, old), old);
  const changed = subresource !== "status" && !jsonEqual(desiredState(kind, object), desiredState(kind, old));
  return withMetadata(object, {
    uid: metaText(object, "uid") || stored("uid"),
    resourceVersion: stored("resourceVersion"),
    generation: changed ? Number(stored("generation") ?? 0) + 1 : stored("generation"),
    creationTimestamp: stored("creationTimestamp"),
    deletionTimestamp: stored("deletionTimestamp") ?? (metaText(object, "deletionTimestamp") || undefined),
    deletionGracePeriodSeconds: stored("deletionGracePeriodSeconds"),
  });
}

/** An update cannot change a namespace's own finalizers, nor take a Service's address away by leaving it out. */
function withServerSpec(kind: Kind, sent: JsonObject, old: JsonObject): JsonObject {
  if (isBuiltIn(kind, "Namespace")) return withMember(sent, "spec", old.spec);
  if (!isBuiltIn(kind, "Service") || !isObject(sent.spec) || sent.spec.type === "ExternalName") return sent;
  return { ...sent, spec: withMember(sent.spec, "clusterIP", sent.spec.clusterIP || member(old.spec, "clusterIP")) };
}

function withoutStatus(kind: Kind, sent: JsonObject, old: JsonObject): JsonObject {
  return kind.status ? withMember(sent, "status", old.status) : sent;
}

/** Built-in kinds let a write to the status change metadata too. */
function statusOnly(kind: Kind, sent: JsonObject, old: JsonObject): JsonObject {
  if (kind.custom) return withMember(old, "status", sent.status);
  const object = withMember(sent, "spec", old.spec);
  return isBuiltIn(kind, "Deployment") ? withMetadata(object, { labels: member(old.metadata, "labels") }) : object;
}
