const [string, integer] = [{ type: "string" }, { type: "integer" }];
const struct = (properties: object, rest = {}) => ({ type: "object", properties, ...rest });

/** The CRD of a kind in `checked.example.com/v1`, which has a status subresource. */
export function crdOf(kind: string, properties: object, rest = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const version = { name: "v1", served: true, storage: true, subresources: { status: {} } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.checked.example.com` },
    spec: {
      group: "checked.example.com",
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ ...version, schema: { openAPIV3Schema: struct(properties, rest) } }],
    },
  };
}

/** Every keyword that a server checks, but for formats, with a value that passes. */
const FIELDS: Record<string, [schema: object, value: unknown]> = {
  mode: [{ ...string, enum: ["fast", "other"] }, "fast"],
  level: [{ ...integer, enum: [0, 1] }, 1],
  word: [{ ...string, minLength: 2, maxLength: 5, pattern: "^[a-z]+$" }, "ab"],
  size: [{ ...integer, minimum: 0, maximum: 70_000 }, 1],
  open: [{ type: "number", minimum: 0, maximum: 70_000, exclusiveMinimum: true, exclusiveMaximum: true }, 0.5],
  even: [{ ...integer, multipleOf: 7 }, 7],
  step: [{ type: "number", multipleOf: 0.2 }, 0.6],
  small: [{ ...integer, format: "int32" }, 1],
  large: [{ ...integer, format: "int64" }, 1],
  port: [{ "x-kubernetes-int-or-string": true, anyOf: [integer, string], pattern: "^o" }, 80],
  maybe: [{ ...string, nullable: true, minLength: 1 }, null],
  filled: [{ ...string, default: "a", minLength: 1 }, "b"],
  list: [{ type: "array", items: string, minItems: 1, maxItems: 1 }, ["a"]],
  tags: [{ type: "array", items: string, "x-kubernetes-list-type": "set" }, ["a", "other"]],
  ports: [
    {
      type: "array",
      items: struct({ name: string, port: { ...integer, minimum: 1 } }, { required: ["name"] }),
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
    },
    [{ name: "a", port: 1 }, { name: "other" }],
  ],
  limits: [
    { type: "object", additionalProperties: { ...integer, minimum: 0 }, minProperties: 1, maxProperties: 1 },
    { a: 1 },
  ],
  one: [
    struct({ a: string, b: integer }, { oneOf: [{ required: ["a"] }, { properties: { b: { maximum: 0 } } }] }),
    { a: "a", b: 1 },
  ],
  any: [struct({ a: string, b: string }, { anyOf: [{ required: ["a"] }, { required: ["b"] }] }), { a: "a" }],
  all: [{ ...string, allOf: [{ minLength: 1 }, { pattern: "^[^A-Z]*$" }] }, "a"],
  none: [{ ...string, not: { enum: ["other"] } }, "a"],
  free: [struct({ a: { ...integer, minimum: 0 } }, { "x-kubernetes-preserve-unknown-fields": true }), { a: 1, b: [1] }],
};

const column = (index: number) => Object.fromEntries(Object.entries(FIELDS).map(([name, row]) => [name, row[index]]));

export const constrainedCrd = crdOf(
  "Constrained",
  {
    metadata: struct({ name: { ...string, pattern: "^[a-z]" } }),
    spec: struct(column(0), { required: ["mode", "filled"] }),
  },
  { required: ["spec"] },
);

export const constrainedSpec = column(1);
