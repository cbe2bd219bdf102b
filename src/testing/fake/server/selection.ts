import type { JsonObject } from "../../../base/json.js";
import { readLabelSelector, type LabelMatcher } from "../../../base/label-selector.js";
import { valueAt } from "../../../openapi/place.js";
import type { Kind } from "../../../schema/kind.js";
import { resourceName, type Catalog } from "../catalog/catalog.js";
import { metaMap } from "../objects/metadata.js";
import { badRequest, notModelled } from "../refusal.js";
import { readAs, sorted, type Address, type Store, type Stored } from "../store/store.js";
import type { Call } from "./call.js";

/** The objects that a list or a watch is about. */
export interface Selection {
  /** An empty namespace or name stands for all. */
  readonly scope: Address;
  /** Of an object within the scope. */
  matches(stored: Stored): boolean;
}

interface FieldRequirement {
  readonly field: string;
  readonly equals: boolean;
  readonly value: string;
}

const REFERENCE = ["kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"];

/** Beside the name and the namespace, which every kind has. */
const BUILT_IN_FIELDS = new Map<string, readonly string[]>([
  ["v1 Event", ["reason", "type", "reportingComponent", ...REFERENCE.map((key) => `involvedObject.${key}`)]],
  ["events.k8s.io/v1 Event", ["reason", "type", "reportingController", ...REFERENCE.map((key) => `regarding.${key}`)]],
  ["v1 Namespace", ["status.phase"]],
  [
    "v1 Pod",
    [
      ...["spec.nodeName", "spec.restartPolicy", "spec.schedulerName", "spec.serviceAccountName"],
      ...["status.phase", "status.podIP", "status.nominatedNodeName"],
    ],
  ],
  ["v1 Secret", ["type"]],
  ["v1 Service", ["spec.clusterIP", "spec.type"]],
  ["certificates.k8s.io/v1 CertificateSigningRequest", ["spec.signerName"]],
]);

/** Built-in kinds that have selectable fields beyond the table's, which are not simply paths. */
const PARTLY_MODELLED = ["Event", "Job", "Node", "Pod", "ReplicaSet", "ReplicationController"];

const TERM = /(?:\\.|[^,])+/gs;
const REQUIREMENT = /^(.*?)(!=|==|=)(.*)$/s;

export function readSelection(catalog: Catalog, { kind, namespace, query }: Call): Selection {
  const matchesLabels = readLabels(query.get("labelSelector") ?? "");
  const fields = readFieldSelector(catalog, kind, query.get("fieldSelector") ?? "");
  const name = fields.find(({ field, equals }) => equals && field === "metadata.name")?.value ?? "";
  const matchesFields = (object: JsonObject): boolean => fields.every((field) => meetsRequirement(object, field));
  return {
    scope: { kind, namespace, name },
    matches: (stored) =>
      matchesLabels(metaMap(stored.object, "labels")) &&
      (fields.length === 0 || matchesFields(readAs(kind, stored).object)),
  };
}

function readLabels(selector: string): LabelMatcher {
  try {
    return readLabelSelector(selector, "");
  } catch (error) {
    throw badRequest((error as Error).message);
  }
}

/** Reads a selector such as `metadata.name=web,type!=Opaque`. */
function readFieldSelector(catalog: Catalog, kind: Kind, selector: string): FieldRequirement[] {
  return (selector.match(TERM) ?? []).map((term) => {
    const [, field, operator, value = ""] = REQUIREMENT.exec(term) ?? [];
    if (field === undefined) throw badRequest(`invalid selector: '${selector}'; can't understand '${term}'`);
    checkSelectable(catalog, kind, field);
    return { field, equals: operator !== "!=", value: value.replace(/\\(.)/gs, "$1") };
  });
}

function meetsRequirement(object: JsonObject, { field, equals, value }: FieldRequirement): boolean {
  const actual = valueAt(object, field.split(".")) ?? "";
  return (typeof actual !== "object" && String(actual) === value) === equals;
}

function checkSelectable(catalog: Catalog, kind: Kind, field: string): void {
  if (field === "metadata.name" || field === "metadata.namespace") return;
  const fields = kind.custom
    ? catalog.resourceOf(kind)?.selectableFields?.get(kind.apiVersion)
    : BUILT_IN_FIELDS.get(`${kind.apiVersion} ${kind.kind}`);
  if (fields?.includes(field)) return;
  if (kind.custom && !fields)
    throw notModelled(`selecting ${kind.kind} objects by ${field} unless their CRD is applied`);
  if (!kind.custom && PARTLY_MODELLED.includes(kind.kind))
    throw notModelled(`selecting ${kind.kind} objects by ${field}`);
  throw badRequest(`field label not supported: ${field}`);
}

/** In the order of a list. */
export function select(store: Store, selection: Selection): Stored[] {
  const { kind, namespace, name } = selection.scope;
  const isOneObject = name !== "" && (namespace !== "" || !kind.namespaced);
  const candidates = isOneObject
    ? [store.find(selection.scope)]
    : [...store.objects(resourceName(kind), namespace || undefined)];
  return sorted(candidates.filter((stored): stored is Stored => stored !== undefined && selection.matches(stored)));
}
