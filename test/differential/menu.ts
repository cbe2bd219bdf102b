/** An OpenAPI schema. It defines a CRD, and also says which values to try, so no code of the product shapes them. */
export interface Menu {
  readonly type?: string;
  readonly properties?: Record<string, Menu>;
  readonly additionalProperties?: Menu;
  readonly items?: Menu;
  readonly required?: readonly string[];
  readonly enum?: readonly unknown[];
  readonly default?: unknown;
  readonly nullable?: boolean;
  readonly "x-kubernetes-list-type"?: string;
  readonly "x-kubernetes-list-map-keys"?: readonly string[];
  readonly "x-kubernetes-map-type"?: string;
  readonly "x-kubernetes-int-or-string"?: boolean;
  readonly "x-kubernetes-preserve-unknown-fields"?: boolean;
  readonly "x-kubernetes-embedded-resource"?: boolean;
}

export const string: Menu = { type: "string" };
export const integer: Menu = { type: "integer" };
export const boolean: Menu = { type: "boolean" };
export const number: Menu = { type: "number" };
export const intOrString: Menu = { "x-kubernetes-int-or-string": true };
export const anything: Menu = { "x-kubernetes-preserve-unknown-fields": true };

export const oneOf = (...values: unknown[]): Menu => ({ enum: values });
export const map = (values: Menu): Menu => ({ type: "object", additionalProperties: values });
export const list = (items: Menu): Menu => ({ type: "array", items });
export const set = (items: Menu): Menu => ({ ...list(items), "x-kubernetes-list-type": "set" });
export const atomic = (menu: Menu): Menu => ({ ...menu, "x-kubernetes-map-type": "atomic" });
export const open = (menu: Menu): Menu => ({ ...menu, ...anything });

export function struct(properties: Record<string, Menu>, ...required: string[]): Menu {
  return { type: "object", properties, ...(required.length > 0 && { required }) };
}

export function keyed(items: Menu, ...keys: string[]): Menu {
  const needed = keys.filter((key) => items.properties![key]!.default === undefined);
  return {
    ...list({ ...items, required: [...needed, ...(items.required ?? [])] }),
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": keys,
  };
}

const reference = (uid: string, extra = {}) => ({ apiVersion: "v1", kind: "Node", name: uid, uid, ...extra });
const owners = [
  reference("a"),
  reference("a", { controller: true }),
  reference("b"),
  reference("c", { controller: true }),
];

export const labels = map(oneOf("x", "y"));
export const metadata = struct({
  labels,
  annotations: map(oneOf("x", "")),
  finalizers: set(oneOf("example.com/a", "example.com/b", "example.com/c")),
  ownerReferences: { ...list(oneOf(...owners)), "x-kubernetes-list-map-keys": ["uid"] },
});
