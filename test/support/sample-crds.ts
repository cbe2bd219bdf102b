export const text = { type: "string" };

export function object(properties: object, more: object = {}): object {
  return { type: "object", properties, ...more };
}

export function keyedList(items: object, ...keys: string[]): object {
  return { type: "array", items, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys };
}

export interface SampleOptions {
  readonly group?: string;
  readonly scope?: string;
  /** In place of a root that holds only `spec`. */
  readonly root?: object;
  /** Each is laid over a served version named v1. */
  readonly versions?: readonly object[];
}

/** A CRD whose `spec` has these properties. */
export function sampleCrd(kind: string, properties: object = { a: text }, options: SampleOptions = {}) {
  const {
    group = "example.com",
    scope = "Namespaced",
    root = object({ spec: object(properties) }),
    versions = [{}],
  } = options;
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: versions.map((version, index) => ({
        name: "v1",
        served: true,
        storage: index === 0,
        schema: { openAPIV3Schema: root },
        ...version,
      })),
    },
  };
}

const condition = object({ type: text, status: text }, { required: ["type"] });

/** One of every shape that a structural schema can have. */
export const everyShape = sampleCrd(
  "Gadget",
  {},
  {
    versions: [
      { subresources: { status: {}, scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" } } },
    ],
    root: object(
      {
        spec: object(
          {
            size: { type: "integer", format: "int32", default: 1, description: "How many.\n\nAt length." },
            big: { type: "integer", format: "int64" },
            ratio: { type: "number" },
            mode: { type: "string", enum: ["fast", "safe"] },
            port: { "x-kubernetes-int-or-string": true },
            since: { type: "string", format: "date-time" },
            note: { type: "string", nullable: true },
            args: { type: "array", items: text },
            tags: { type: "array", items: text, "x-kubernetes-list-type": "set", nullable: true },
            ports: keyedList(
              object({ port: { type: "integer" }, protocol: { ...text, default: "TCP" } }, { required: ["port"] }),
              "port",
              "protocol",
            ),
            env: { type: "object", additionalProperties: text },
            selector: { type: "object", additionalProperties: text, "x-kubernetes-map-type": "atomic" },
            ref: object({ name: text, namespace: { ...text, default: "home" } }, { "x-kubernetes-map-type": "atomic" }),
            values: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
            loose: object({ known: text }, { "x-kubernetes-preserve-unknown-fields": true }),
            anything: { "x-kubernetes-preserve-unknown-fields": true },
            nothing: { type: "object" },
            template: object({ labels: text }, { "x-kubernetes-embedded-resource": true }),
            step: object({ when: text, merge: text }),
          },
          { required: ["mode"] },
        ),
        status: object({ size: { type: "integer" }, conditions: keyedList(condition, "type") }),
      },
      { description: "A gadget." },
    ),
  },
);
