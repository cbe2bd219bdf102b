// The step of a write in which a server overrules the request: in what it maintains, and in what a subresource owns.
import type { Environment } from "../../../base/environment.js";
import { jsonEqual, member, withMember, type Json, type JsonObject } from "../../../base/json.js";
import type { Kind } from "../../../schema/kind.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { desiredState, withBuiltInDefaults } from "./built-ins.js";
import { metaText, timestamp, withMetadata } from "./metadata.js";
import { withServerFields } from "./strategies.js";

/** `past` is the metadata that a seeded object brings along. */
export function prepareCreate(
  kind: Kind,
  object: JsonObject,
  environment: Environment,
  past?: Readonly<Record<string, Json | undefined>>,
): JsonObject {
  const status = kind.custom ? undefined : withBuiltInDefaults(kind, { status: {} }).status;
  const created = withMetadata(kind.status ? withMember(object, "status", status) : object, {
    uid: environment.random.uuid(),
    resourceVersion: undefined,
    generation: desiredState(kind, object) === undefined ? undefined : 1,
    creationTimestamp: timestamp(environment),
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
    ...past,
  });
  return withServerFields(kind, created);
}

export function prepareUpdate(kind: Kind, sent: JsonObject, old: JsonObject, subresource?: string): JsonObject {
  const stored = (key: string): JsonObject[string] | undefined => member(old.metadata, key);
  let object = subresource === "status" ? statusOnly(kind, sent, old) : withServerFields(kind, sent, old);
  if (subresource !== "status" && kind.status) object = withMember(object, "status", old.status);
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

/** Built-in kinds let a write to the status change metadata too. */
function statusOnly(kind: Kind, sent: JsonObject, old: JsonObject): JsonObject {
  if (kind.custom) return withMember(old, "status", sent.status);
  const object = withMember(sent, "spec", old.spec);
  return isBuiltIn(kind, "Deployment") ? withMetadata(object, { labels: member(old.metadata, "labels") }) : object;
}
