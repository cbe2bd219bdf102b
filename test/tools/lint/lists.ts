import { object, text } from "../../support/sample-crds.js";

export const named = object({ name: text, port: { type: "integer" } }, { required: ["name"] });

export function listOf(items: object, more: object = {}): object {
  return { type: "array", items, ...more };
}

const withRule = (rule: string) => ({ "x-kubernetes-validations": [{ rule, message: "refused" }] });
const withName = (name: object) => object({ name }, { required: ["name"] });
const bounded = (more: object = {}) => listOf(withName({ ...text, maxLength: 9 }), { maxItems: 9, ...more });
const twice = [{ name: "a" }, { name: "a" }];

/** Schemas of `spec`, each with a list `ports` that `--fix` keys. */
export const FIXABLE: Record<string, object> = {
  "a required name": object({ ports: listOf(named) }),
  "a defaulted name": object({ ports: listOf(object({ name: { ...text, default: "" } })) }),
  "an int-or-string name": object({ ports: listOf(withName({ "x-kubernetes-int-or-string": true })) }),
  "atomic items": object({ ports: listOf({ ...named, "x-kubernetes-map-type": "atomic" }) }),
  "a nullable list": object({ ports: listOf(named, { nullable: true }) }),
  "a default with distinct names": object({ ports: listOf(named, { default: [{ name: "a" }, { name: "b" }] }) }),
  "a rule on the items": object({ ports: bounded(withRule("self.all(p, p.name != 'self' && size(self) == 2)")) }),
  "a rule on the size": object({ ports: bounded() }, withRule("has(self.ports) == (self.ports.size() != 3)")),
};

/** The same with a list that `--fix` leaves: why, and whether a server would refuse the markers. */
export const LEFT: Record<string, [spec: object, reason: RegExp, invalid?: true]> = {
  "an optional name": [object({ ports: listOf(object({ name: text })) }), /required or defaulted/, true],
  "a nullable name": [object({ ports: listOf(withName({ ...text, nullable: true })) }), /key cannot be nullable/, true],
  "an object as the name": [object({ ports: listOf(withName(object({ a: text }))) }), /must be a scalar/, true],
  "nullable items": [object({ ports: listOf({ ...named, nullable: true }) }), /items .* cannot be nullable/, true],
  references: [
    object({ ports: listOf(object({ name: text, namespace: text }, { required: ["name"] })) }),
    /differ in namespace/,
  ],
  "a default with a name twice": [object({ ports: listOf(named, { default: twice }) }), /default has two items/],
  "such a default on the parent": [object({ ports: listOf(named) }, { default: { ports: twice } }), /default has two/],
  "a default that leaves the name to its default": [
    object({ ports: listOf(object({ name: { ...text, default: "a" } }), { default: [{}, { name: "a" }] }) }),
    /default has two/,
  ],
  "an immutable list": [object({ ports: bounded(withRule("self == oldSelf")) }), /CEL rule/],
  "an immutable parent": [object({ ports: bounded() }, withRule("oldSelf\n== self")), /CEL rule/],
  "a parent's rule on the list": [object({ ports: bounded() }, withRule("self.?ports == oldSelf.?ports")), /CEL rule/],
};
