import { isObject, listMember, member, type Json, type JsonObject } from "../base/json.js";
import { valueAt } from "./place.js";
import { readCrd } from "./read-crd.js";
import { throwProblem, type ReadOptions, type Report } from "./schema-problem.js";
import type { SourceKind } from "./source-schema.js";

/** The keywords that Crossplane copies, beside the fields of `spec` and `status`. See `genCrdVersion` in its source. */
const KEPT = {
  root: ["description", "x-kubernetes-validations"],
  spec: ["description", "x-kubernetes-validations", "required", "oneOf", "x-kubernetes-preserve-unknown-fields"],
  status: ["description", "x-kubernetes-validations", "required", "oneOf"],
};

/** Crossplane uses the name as a label's value. */
const LONGEST_NAME = 63;

export function isXrd(document: unknown): boolean {
  return member(document, "kind") === "CompositeResourceDefinition";
}

/** The kinds that Crossplane makes of a CompositeResourceDefinition: the composite, and the claim if it offers one. */
export function readXrd(xrd: JsonObject, options: ReadOptions = {}): SourceKind[] {
  const { report = throwProblem } = options;
  const spec = objectOr(xrd.spec);
  const scope = spec.scope ?? (xrd.apiVersion === "apiextensions.crossplane.io/v2" ? "Namespaced" : "LegacyCluster");
  if (scope !== "Namespaced" && scope !== "Cluster" && scope !== "LegacyCluster") {
    report({ path: ["spec", "scope"], message: "spec.scope: must be Namespaced, Cluster or LegacyCluster." });
    return [];
  }
  // The CRD keeps the XRD's layout, so the path of a fault in one is its path in the other.
  const read = (role: Role, names: Json | undefined, reportTo: Report): SourceKind[] => {
    const added = crossplaneFields(role, spec);
    const versions = listMember(spec, "versions").map((version) => crdVersion(objectOr(version), added));
    const namespaced = role === "Namespaced" || role === "Claim";
    const crd = {
      metadata: xrd.metadata,
      spec: { ...spec, names, versions, scope: namespaced ? "Namespaced" : "Cluster" },
    };
    return readCrd(crd, { ...options, report: reportTo }).map((kind) => ({ ...kind, crd: xrd }));
  };
  const reported = new Set<string>();
  const composites = read(scope, spec.names, (problem) => {
    reported.add(problem.path.join());
    report(problem);
  });
  if (!spec.claimNames) return composites;
  const claims = read("Claim", spec.claimNames, ({ path, message }) => {
    if (path[1] === "names") {
      report({ path: path.with(1, "claimNames"), message: message.replace("names", "claimNames") });
    } else if (!reported.has(path.join())) {
      report({ path, message });
    }
  });
  return [...composites, ...claims];
}

/** A version as it stands in the CRD that Crossplane makes. Crossplane's own fields win. */
function crdVersion(version: JsonObject, added: CrossplaneFields): JsonObject {
  const root = objectOr(member(version.schema, "openAPIV3Schema"));
  const part = (name: "spec" | "status"): JsonObject => {
    const own = objectOr(member(root.properties, name));
    return { ...pick(own, KEPT[name]), type: "object", properties: { ...objectOr(own.properties), ...added[name] } };
  };
  const ownLimit = valueAt(root, ["properties", "metadata", "properties", "name", "maxLength"]);
  const maxLength = typeof ownLimit === "number" ? Math.min(ownLimit, LONGEST_NAME) : LONGEST_NAME;
  const metadata = { type: "object", properties: { name: { type: "string", maxLength } } };
  const properties = { metadata, spec: part("spec"), status: part("status") };
  return {
    ...version,
    subresources: { ...objectOr(version.subresources), status: {} },
    schema: { openAPIV3Schema: { ...pick(root, KEPT.root), type: "object", required: ["spec"], properties } },
  };
}

function pick(schema: JsonObject, keywords: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => keywords.includes(keyword)));
}

function objectOr(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

// The fields that Crossplane adds to the schema of a composite resource or a claim.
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
type Role = "Namespaced" | "Cluster" | "LegacyCluster" | "Claim";

type CrossplaneFields = Record<"spec" | "status", JsonObject>;

/** `xrdSpec` sets the defaults of two policies. */
function crossplaneFields(role: Role, xrdSpec: JsonObject): CrossplaneFields {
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
