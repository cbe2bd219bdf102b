import { readCrd } from "../../../openapi/read-crd.js";
import { structuralFaults } from "../../../openapi/structural.js";
import { isObject, listMember, member, textMember, type JsonObject } from "../../../base/json.js";
import type { Kind } from "../../../schema/kind.js";
import { invalid, invalidValue, notModelled, subjectOf, type Cause } from "../refusal.js";
import type { Resource } from "./catalog.js";
import { CRD, isBuiltIn } from "./standard-kinds.js";

/** The parts of a CRD that `readCrd` has vouched for. */
interface Spec {
  readonly group: string;
  readonly names: { readonly kind: string; readonly plural: string };
  readonly versions: readonly { readonly name: string; readonly storage?: boolean }[];
}

/** By a CRD's `spec`, which is never changed in place. */
const definitions = new WeakMap<object, Resource>();

/** Checks a CRD, and gives it the status that it would have a moment later. Any other object is returned as it is. */
export function established(kind: Kind, object: JsonObject): JsonObject {
  if (!isBuiltIn(kind, CRD.kind)) return object;
  readDefinition(object);
  const { names, versions } = object.spec as unknown as Spec;
  const since = { status: "True", lastTransitionTime: member(object.metadata, "creationTimestamp") ?? null };
  const status = {
    acceptedNames: { singular: names.kind.toLowerCase(), listKind: `${names.kind}List`, ...names },
    conditions: [
      { type: "NamesAccepted", reason: "NoConflicts", message: "no conflicts found", ...since },
      {
        type: "Established",
        reason: "InitialNamesAccepted",
        message: "the initial names have been accepted",
        ...since,
      },
    ],
    storedVersions: versions.filter((version) => version.storage).map((version) => version.name),
  };
  return { ...object, status };
}

/** Checks a CustomResourceDefinition, and gives what it defines. */
export function readDefinition(crd: JsonObject): Resource {
  const spec = isObject(crd.spec) ? crd.spec : {};
  const definition = definitions.get(spec) ?? define(crd);
  definitions.set(spec, definition);
  return definition;
}

function define(crd: JsonObject): Resource {
  const subject = subjectOf(CRD, textMember(crd.metadata, "name"), "kind");
  const causes: Cause[] = [];
  const served = readCrd(crd, {
    report: ({ path, message }) => causes.push({ reason: "FieldValueInvalid", message, field: path.join(".") }),
  });
  for (const { path, message } of served.flatMap(structuralFaults)) {
    causes.push({ reason: "FieldValueInvalid", message, field: path.join(".") });
  }
  if (causes.length > 0) throw invalid(subject, causes);
  const { group, names, versions } = crd.spec as unknown as Spec;
  if (subject.name !== `${names.plural}.${group}`) {
    const rule = 'must be spec.names.plural+"."+spec.group';
    throw invalid(subject, [invalidValue("metadata.name", JSON.stringify(subject.name), rule)]);
  }
  if (versions.length > 1 && member(member(crd.spec, "conversion"), "strategy") === "Webhook") {
    throw notModelled("conversion webhooks");
  }

  const selectableFields = new Map(
    versions.map((version) => [
      `${group}/${version.name}`,
      listMember(version, "selectableFields").map((field) => textMember(field, "jsonPath").slice(1)),
    ]),
  );
  const stored = versions.filter((version) => version.storage).map((version) => ({ ...version, served: true }));
  if (stored.length !== 1) {
    const rule = "must have exactly one version marked as storage version";
    throw invalid(subject, [invalidValue("spec.versions", String(stored.length), rule)]);
  }
  const storage =
    served.find(({ apiVersion }) => apiVersion === `${group}/${stored[0]?.name}`) ??
    readCrd({ ...crd, spec: { ...(crd.spec as JsonObject), versions: stored } }, { report: () => undefined })[0];
  return { served, storage, apiVersions: [...selectableFields.keys()], selectableFields };
}
