import { readCrd } from "../../../openapi/read-crd.js";
import { listMember, member, textMember, type JsonObject } from "../../../base/json.js";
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

export interface Definition extends Resource {
  /** What a server's own controllers write a moment after the CRD arrives. */
  readonly status: JsonObject;
}

/** Checks a CRD, and gives it the status that it would have a moment later. Any other object is returned as it is. */
export function established(kind: Kind, object: JsonObject): JsonObject {
  return isBuiltIn(kind, CRD.kind) ? { ...object, status: readDefinition(object).status } : object;
}

/** Checks a CustomResourceDefinition, and gives what it defines. */
export function readDefinition(crd: JsonObject): Definition {
  const subject = subjectOf(CRD, textMember(crd.metadata, "name"), "kind");
  const causes: Cause[] = [];
  const served = readCrd(crd, {
    report: ({ path, message }) => causes.push({ reason: "FieldValueInvalid", message, field: path.join(".") }),
  });
  if (causes.length > 0) throw invalid(subject, causes);
  const { group, names, versions } = crd.spec as unknown as Spec;
  if (subject.name !== `${names.plural}.${group}`) {
    const rule = 'must be spec.names.plural+"."+spec.group';
    throw invalid(subject, [invalidValue("metadata.name", JSON.stringify(subject.name), rule)]);
  }
  if (versions.length > 1 && member(member(crd.spec, "conversion"), "strategy") === "Webhook") {
    throw notModelled("conversion webhooks");
  }

  const since = { status: "True", lastTransitionTime: member(crd.metadata, "creationTimestamp") ?? null };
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
  const selectableFields = new Map(
    versions.map((version) => [
      `${group}/${version.name}`,
      listMember(version, "selectableFields").map((field) => textMember(field, "jsonPath").slice(1)),
    ]),
  );
  return { served, apiVersions: [...selectableFields.keys()], selectableFields, status };
}
