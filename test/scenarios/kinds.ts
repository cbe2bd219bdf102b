import { kindConstructor } from "../../src/builder/kind-constructor.js";
import type { UntypedKind } from "../../src/index.js";
import { readCrd } from "../../src/openapi/read-crd.js";

export const GROUP = "scenarios.example.com";

const string = { type: "string" };
const integer = { type: "integer" };
export const object = (properties: object, more: object = {}) => ({ type: "object", properties, ...more });
const keyed = (key: string, properties: object) => ({
  type: "array",
  items: object({ [key]: string, ...properties }, { required: [key] }),
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": [key],
});

export function crdOf(kind: string, properties: object, subresources?: object, versions = ["v1"]) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: object(properties) };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: "Namespaced",
      names: { kind, plural },
      versions: versions.map((name, index) => ({ name, served: true, storage: index === 0, schema, subresources })),
    },
  };
}

export function constructorOf(crd: object, version = 0): UntypedKind {
  return kindConstructor(readCrd(JSON.parse(JSON.stringify(crd)))[version]!);
}

const condition = { status: string, reason: string, message: string, observedGeneration: integer };
const conditions = keyed("type", { ...condition, lastTransitionTime: { type: "string", format: "date-time" } });

const trait = crdOf(
  "Trait",
  {
    spec: object({
      auto: { type: "boolean" },
      rules: { type: "array", items: string },
      others: string,
      replicas: integer,
      big: { type: "integer", format: "int64" },
      items: keyed("name", { value: string }),
      tags: { type: "object", additionalProperties: string },
      g: object({ a: integer, b: integer }),
      defaulted: object({ a: { type: "integer", default: 1 } }),
      maybe: object({ a: integer }, { nullable: true }),
      free: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
    }),
    status: object({ phase: string, replicas: integer, conditions }),
  },
  { status: {}, scale: { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" } },
);

const reference = { name: string, namespace: { type: "string", default: "default-namespace" } };
const machine = crdOf(
  "Machine",
  {
    spec: object({ infrastructureRef: object(reference, { "x-kubernetes-map-type": "atomic" }), size: string }),
    status: object({ conditions: { type: "array", items: conditions.items } }),
  },
  { status: {} },
);

export const crds = [trait, machine];
export const Trait = constructorOf(trait);
export const Machine = constructorOf(machine);
