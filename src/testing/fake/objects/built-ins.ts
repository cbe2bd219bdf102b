// What the code of built-in kinds does to an object as it reads it, beyond what their schemas say.
import { isList, isObject, listMember, member, withMember, type Json, type JsonObject } from "../../../base/json.js";
import type { GoType } from "../../../built-ins/field.js";
import { goTypeOf, storedStruct } from "../../../built-ins/stored-form.js";
import { fillDefaults } from "../../../merge/defaults.js";
import { valueAt } from "../../../openapi/place.js";
import type { Kind } from "../../../schema/kind.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { metaMap, metaText, withMetadata } from "./metadata.js";

/** The release of Kubernetes that the fake follows. */
const MINOR = 34;

export const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

const blanks = new WeakMap<Kind, JsonObject>();

function typeOf({ custom, apiVersion, kind }: Kind): GoType | undefined {
  return custom ? undefined : goTypeOf({ apiVersion, kind });
}

/** An object before anything is written to it. Nobody comes to own these containers by creating the object. */
export function blankObject(kind: Kind): JsonObject {
  let blank = blanks.get(kind);
  if (!blank) {
    const type = typeOf(kind);
    // A kind that is not stable is not in the table, but its Go type has these too.
    const parts = kind.custom
      ? []
      : ["spec", "status"].filter((name) => kind.schema.fields().get(name)?.type === "object");
    const content = type ? zeroValue(type) : Object.fromEntries(parts.map((name) => [name, {}]));
    blanks.set(kind, (blank = { apiVersion: kind.apiVersion, kind: kind.kind, metadata: {}, ...content }));
  }
  return blank;
}

function zeroValue(type: GoType): JsonObject {
  const zero: Record<string, Json> = "containers" in type ? { containers: null } : {};
  for (const [name, field] of Object.entries(type)) {
    if (field.kept) zero[name] = field.type ? zeroValue(field.type) : (field.zero ?? null);
  }
  return zero;
}

/** The defaults that a whole kind has, where the table has only those of its parts. */
const KIND_DEFAULTS = new Map<string, (object: JsonObject) => JsonObject>([
  [
    "DaemonSet",
    (set) => withMetadata(set, { annotations: { [TEMPLATE_GENERATION]: "0", ...metaMap(set, "annotations") } }),
  ],
  ["Job", withTemplateLabels],
  ["Namespace", withNameLabel],
  ["Pod", (pod) => changeSpec(pod, podDefaults)],
  ["ReplicationController", (controller) => changeSpec(withTemplateLabels(controller), selectTemplate)],
  ["Secret", foldStringData],
  ["Service", (service) => changeSpec(service, serviceDefaults)],
]);

/** Of a built-in kind whose Go type is unknown, only the defaults in its schema are known. Decoding drops their zeros. */
export function withSchemaDefaults(kind: Kind, object: JsonObject): JsonObject {
  return kind.custom || typeOf(kind) ? object : (fillDefaults(kind.schema, object) as JsonObject);
}

export function withBuiltInDefaults(kind: Kind, decoded: JsonObject): JsonObject {
  const type = typeOf(kind);
  if (!type) return { ...blankObject(kind), ...decoded };
  const object = storedStruct(type, decoded, MINOR);
  return KIND_DEFAULTS.get(kind.kind)?.(object) ?? object;
}

export function changeSpec(object: JsonObject, change: (spec: JsonObject) => JsonObject): JsonObject {
  return isObject(object.spec) ? { ...object, spec: change(object.spec) } : object;
}

function withNameLabel(namespace: JsonObject): JsonObject {
  const labels = { ...metaMap(namespace, "labels"), "kubernetes.io/metadata.name": metaText(namespace, "name") };
  return withMetadata(namespace, { labels });
}

/** An object with no labels takes those of its Pods. */
export function withTemplateLabels(object: JsonObject): JsonObject {
  if (member(object.metadata, "labels") !== undefined) return object;
  return withMetadata(object, { labels: valueAt(object.spec, ["template", "metadata", "labels"]) });
}

function selectTemplate(spec: JsonObject): JsonObject {
  return withMember(spec, "selector", spec.selector ?? valueAt(spec, ["template", "metadata", "labels"]));
}

/** A Pod gets these, and a template does not. */
function podDefaults(spec: JsonObject): JsonObject {
  const onHost = (port: Json): Json => (isObject(port) ? { hostPort: port.containerPort ?? 0, ...port } : port);
  const complete = (container: Json): Json => {
    if (!isObject(container) || !isObject(container.resources)) return container;
    const { limits, requests = {} } = container.resources;
    const hasLimits = isObject(limits) && isObject(requests);
    return {
      ...container,
      ...(hasLimits && { resources: { ...container.resources, requests: { ...limits, ...requests } } }),
      ...(spec.hostNetwork === true && isList(container.ports) && { ports: container.ports.map(onHost) }),
    };
  };
  const lists = ["containers", "initContainers"].filter((name) => isList(spec[name]));
  const completed = lists.map((name) => [name, listMember(spec, name).map(complete)] as const);
  return { enableServiceLinks: true, ...spec, ...Object.fromEntries(completed) };
}

function serviceDefaults(given: JsonObject): JsonObject {
  let spec = given.sessionAffinity === "None" ? withMember(given, "sessionAffinityConfig", undefined) : given;
  const aimed = (port: Json): Json =>
    isObject(port) && port.targetPort === "" ? { ...port, targetPort: port.port ?? 0 } : port;
  if (isList(spec.ports)) spec = { ...spec, ports: spec.ports.map(aimed) };
  return spec.type === "ClusterIP" && spec.externalIPs ? { externalTrafficPolicy: "Cluster", ...spec } : spec;
}

function foldStringData(secret: JsonObject): JsonObject {
  const { stringData, data = {} } = secret;
  if (!isObject(stringData) || !isObject(data)) return secret;
  const encode = (text: Json): Json => (typeof text === "string" ? Buffer.from(text).toString("base64") : text);
  const encoded = Object.fromEntries(Object.entries(stringData).map(([key, text]) => [key, encode(text)]));
  return { ...withMember(secret, "stringData", undefined), data: { ...data, ...encoded } };
}

/** The kinds that have a generation and no spec, or a spec and no generation. */
const WITHOUT_SPEC = [
  "EndpointSlice",
  "MutatingWebhookConfiguration",
  "PodTemplate",
  "PriorityClass",
  "ValidatingWebhookConfiguration",
];
const UNCOUNTED = ["CertificateSigningRequest", "HorizontalPodAutoscaler", "Lease"];

/** What an object's `generation` counts the changes of; undefined if the kind has no generation. */
export function desiredState(kind: Kind, object: JsonObject): Json | undefined {
  const { metadata, ...content } = object;
  if (kind.custom) return kind.status ? withMember(content, "status", undefined) : content;
  if (isBuiltIn(kind, ...WITHOUT_SPEC)) return kind.kind === "PriorityClass" ? null : content;
  const counts =
    kind.apiVersion === "v1" ? isBuiltIn(kind, "Pod", "ReplicationController") : !isBuiltIn(kind, ...UNCOUNTED);
  if (!counts || content.spec === undefined) return undefined;
  // Annotations count because they are copied to the ReplicaSets.
  return isBuiltIn(kind, "Deployment") ? [content.spec, member(metadata, "annotations") ?? null] : content.spec;
}
