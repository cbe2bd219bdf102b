import {
  atomic,
  boolean,
  freeForm,
  int32,
  keyed,
  list,
  map,
  microTime,
  object,
  string,
  time,
} from "../../../builder/table.js";
import type { Kind } from "../../../schema/kind.js";
import { resourceFields } from "../../../schema/object-meta.js";
import type { ObjectSchema, Schema } from "../../../schema/schema.js";

export function resource(fields: Readonly<Record<string, Schema>>): ObjectSchema {
  return object(() => ({ ...Object.fromEntries(resourceFields()), ...fields }));
}

const condition = object(() => ({
  lastTransitionTime: time,
  message: string,
  reason: string,
  status: string,
  type: string,
}));

const names = object(() => ({
  categories: list(string),
  kind: string,
  listKind: string,
  plural: string,
  shortNames: list(string),
  singular: string,
}));

const reference = atomic(
  object(() => ({
    apiVersion: string,
    fieldPath: string,
    kind: string,
    name: string,
    namespace: string,
    resourceVersion: string,
    uid: string,
  })),
);

const eventSource = object(() => ({ component: string, host: string }));

/** What both groups of Events call by the same name. */
const eventFields = {
  action: string,
  eventTime: microTime,
  reason: string,
  related: reference,
  reportingInstance: string,
  series: object(() => ({ count: int32, lastObservedTime: microTime })),
  type: string,
};

export const NAMESPACE: Kind = {
  apiVersion: "v1",
  kind: "Namespace",
  plural: "namespaces",
  namespaced: false,
  status: true,
  schema: resource({
    spec: object(() => ({ finalizers: list(string) })),
    status: object(() => ({ conditions: keyed(condition, "type"), phase: string })),
  }),
};

export const CRD: Kind = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
  namespaced: false,
  status: true,
  schema: resource({
    spec: object(() => ({
      conversion: object(() => ({ strategy: string, webhook: freeForm })),
      group: string,
      names,
      preserveUnknownFields: boolean,
      scope: string,
      versions: list(atomic(freeForm)),
    })),
    status: object(() => ({
      acceptedNames: names,
      conditions: keyed(condition, "type"),
      storedVersions: list(string),
    })),
  }),
};

/** The kinds that an applier or an operator itself needs, so that every fake cluster serves them. */
export const STANDARD_KINDS: readonly Kind[] = [
  NAMESPACE,
  CRD,
  {
    apiVersion: "v1",
    kind: "Secret",
    plural: "secrets",
    namespaced: true,
    schema: resource({ data: map(string), immutable: boolean, stringData: map(string), type: string }),
  },
  {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    plural: "leases",
    namespaced: true,
    schema: resource({
      spec: object(() => ({
        acquireTime: microTime,
        holderIdentity: string,
        leaseDurationSeconds: int32,
        leaseTransitions: int32,
        preferredHolder: string,
        renewTime: microTime,
        strategy: string,
      })),
    }),
  },
  {
    apiVersion: "v1",
    kind: "Event",
    plural: "events",
    namespaced: true,
    schema: resource({
      ...eventFields,
      count: int32,
      firstTimestamp: time,
      involvedObject: reference,
      lastTimestamp: time,
      message: string,
      reportingComponent: { ...string, default: "" },
      reportingInstance: { ...string, default: "" },
      source: eventSource,
    }),
  },
  {
    apiVersion: "events.k8s.io/v1",
    kind: "Event",
    plural: "events",
    namespaced: true,
    schema: resource({
      ...eventFields,
      deprecatedCount: int32,
      deprecatedFirstTimestamp: time,
      deprecatedLastTimestamp: time,
      deprecatedSource: eventSource,
      note: string,
      regarding: reference,
      reportingController: string,
    }),
  },
];

/** Whether this is the built-in kind of that name; a CRD may use any name too. */
export function isBuiltIn(kind: Kind, ...kindNames: string[]): boolean {
  return !kind.custom && kindNames.includes(kind.kind);
}
