import { atomic, boolean, freeForm, keyed, list, map, object, string, time } from "../../builder/table.js";
import type { Kind } from "../../schema/kind.js";
import { resourceFields } from "../../schema/object-meta.js";
import type { ObjectSchema, Schema } from "../../schema/schema.js";

function resource(fields: Readonly<Record<string, Schema>>): ObjectSchema {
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

/** The kinds that the applier itself needs, so that every fake cluster serves them. */
export const STANDARD_KINDS: readonly Kind[] = [
  {
    apiVersion: "v1",
    kind: "Namespace",
    plural: "namespaces",
    namespaced: false,
    status: true,
    schema: resource({
      spec: object(() => ({ finalizers: list(string) })),
      status: object(() => ({ conditions: keyed(condition, "type"), phase: string })),
    }),
  },
  {
    apiVersion: "v1",
    kind: "Secret",
    plural: "secrets",
    namespaced: true,
    schema: resource({ data: map(string), immutable: boolean, stringData: map(string), type: string }),
  },
  {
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
  },
];

/** Whether this is the built-in kind of that name; a CRD may use any name too. */
export function isBuiltIn(kind: Kind, ...kindNames: string[]): boolean {
  return !kind.custom && kindNames.includes(kind.kind);
}
