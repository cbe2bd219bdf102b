// The fields that Crossplane adds to the schema of a composite resource or a claim.
import type { JsonObject } from "../base/json.js";

const text = { type: "string" };
const time = { type: "string", format: "date-time" };
const textMap = { type: "object", additionalProperties: text };
const choice = (...values: string[]): JsonObject => ({ type: "string", enum: values });
const object = (properties: JsonObject, ...required: string[]): JsonObject => ({
  type: "object",
  properties,
  required,
});
const texts = (required: string[], ...optional: string[]): JsonObject =>
  object(Object.fromEntries([...required, ...optional].map((name) => [name, text])), ...required);

const composition = {
  compositionRef: texts(["name"]),
  compositionSelector: object({ matchLabels: textMap }, "matchLabels"),
  compositionRevisionRef: texts(["name"]),
  compositionRevisionSelector: object({ matchLabels: textMap }, "matchLabels"),
  compositionUpdatePolicy: choice("Automatic", "Manual"),
};

const publishConnectionDetailsTo = object(
  {
    name: text,
    configRef: { ...texts([], "name"), default: { name: "default" } },
    metadata: object({ labels: textMap, annotations: textMap, type: text }),
  },
  "name",
);

const resourceRefs = (...optional: string[]): JsonObject => ({
  type: "array",
  "x-kubernetes-list-type": "atomic",
  items: texts(["apiVersion", "kind"], "name", ...optional),
});

const conditions = {
  type: "array",
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["type"],
  items: object(
    {
      type: text,
      status: text,
      reason: text,
      message: text,
      lastTransitionTime: time,
      observedGeneration: { type: "integer", format: "int64" },
    },
    ...["type", "status", "reason", "lastTransitionTime"],
  ),
};

const legacyStatus = {
  conditions,
  connectionDetails: object({ lastPublishedTime: time }),
  claimConditionTypes: { type: "array", "x-kubernetes-list-type": "set", items: text },
};

/** The XRD's scope, or its claim. */
export type Role = "Namespaced" | "Cluster" | "LegacyCluster" | "Claim";

export type CrossplaneFields = Record<"spec" | "status", JsonObject>;

/** `xrdSpec` sets the defaults of two policies. */
export function crossplaneFields(role: Role, xrdSpec: JsonObject): CrossplaneFields {
  if (role === "Claim") {
    const deletePolicy = xrdSpec.defaultCompositeDeletePolicy ?? "Background";
    const spec = {
      ...composition,
      publishConnectionDetailsTo,
      compositeDeletePolicy: { ...choice("Background", "Foreground"), default: deletePolicy },
      resourceRef: texts(["apiVersion", "kind", "name"]),
      writeConnectionSecretToRef: texts(["name"]),
    };
    return { spec, status: legacyStatus };
  }
  const updatePolicy = xrdSpec.defaultCompositionUpdatePolicy ?? "Automatic";
  const composite = {
    ...composition,
    compositionUpdatePolicy: { ...composition.compositionUpdatePolicy, default: updatePolicy },
    resourceRefs: role === "Namespaced" ? resourceRefs() : resourceRefs("namespace"),
  };
  if (role !== "LegacyCluster") return { spec: { crossplane: object(composite) }, status: { conditions } };
  const spec = {
    ...composite,
    publishConnectionDetailsTo,
    claimRef: texts(["apiVersion", "kind", "namespace", "name"]),
    writeConnectionSecretToRef: texts(["name", "namespace"]),
  };
  return { spec, status: legacyStatus };
}
