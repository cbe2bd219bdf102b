// What the code of built-in kinds does beyond their schemas, as far as it changes what an apply leads to.
import { isObject, member, withMember, type Json, type JsonObject } from "../../../base/json.js";
import type { Kind } from "../../../schema/kind.js";
import type { ObjectSchema } from "../../../schema/schema.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { metaMap, metaText, withMetadata } from "./metadata.js";

/** Fields that the Go types of built-in kinds have even when nothing was written to them. */
const ALWAYS_PRESENT = ["metadata", "spec", "status", "template", "jobTemplate"];

/** An object before anything is written to it. Nobody comes to own these containers by creating the object. */
export function blankObject(kind: Kind): JsonObject {
  return { apiVersion: kind.apiVersion, kind: kind.kind, metadata: {}, ...(!kind.custom && zeroValue(kind.schema)) };
}

function zeroValue(schema: ObjectSchema): JsonObject {
  const zero: Record<string, Json> = schema.fields().has("containers") ? { containers: null } : {};
  for (const name of ALWAYS_PRESENT) {
    const field = schema.fields().get(name);
    if (field?.type === "object") zero[name] = zeroValue(field);
  }
  return zero;
}

export function withBuiltInDefaults(kind: Kind, decoded: JsonObject): JsonObject {
  const absent = Object.keys(blankObject(kind)).filter((name) => !Object.hasOwn(decoded, name));
  const object: JsonObject = { ...decoded, ...Object.fromEntries(absent.map((name) => [name, {}])) };
  if (kind.scale && isObject(object.spec)) return { ...object, spec: { replicas: 1, ...object.spec } };
  if (isBuiltIn(kind, "Secret")) return { type: "Opaque", ...foldStringData(object) };
  if (!isBuiltIn(kind, "Namespace")) return object;
  const labels = { ...metaMap(object, "labels"), "kubernetes.io/metadata.name": metaText(object, "name") };
  return withMetadata(object, { labels });
}

function foldStringData(secret: JsonObject): JsonObject {
  const { stringData, data = {} } = secret;
  if (!isObject(stringData) || !isObject(data)) return secret;
  const encode = (text: Json): Json => (typeof text === "string" ? Buffer.from(text).toString("base64") : text);
  const encoded = Object.fromEntries(Object.entries(stringData).map(([key, text]) => [key, encode(text)]));
  return { ...withMember(secret, "stringData", undefined), data: { ...data, ...encoded } };
}

/** What a new object's `status` is, whatever the request said. */
export function initialStatus(kind: Kind): Json | undefined {
  return isBuiltIn(kind, "Namespace") ? { phase: "Active" } : blankObject(kind).status;
}

/** What an object's `generation` counts the changes of; undefined if the kind has no generation. */
export function desiredState(kind: Kind, object: JsonObject): Json | undefined {
  const { metadata, ...content } = object;
  if (kind.custom) return kind.status ? withMember(content, "status", undefined) : content;
  const counts = kind.apiVersion === "v1" ? isBuiltIn(kind, "Pod", "ReplicationController") : !isBuiltIn(kind, "Lease");
  if (!counts || content.spec === undefined) return undefined;
  // Annotations count because they are copied to the ReplicaSets.
  return isBuiltIn(kind, "Deployment") ? [content.spec, member(metadata, "annotations") ?? null] : content.spec;
}
