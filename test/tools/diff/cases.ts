import type { ChangeClass } from "../../../src/tools/diff/change.js";
import { keyedList, object, text, type SampleOptions } from "../../support/sample-crds.js";

/** An upgrade, the classes that `diff` must give it, and what a user did before it. */
export interface Case {
  readonly title: string;
  readonly classes: readonly ChangeClass[];
  /** The options of each CRD; `undefined` if there is none. */
  readonly before: SampleOptions | undefined;
  readonly after: SampleOptions | undefined;
  /** Applied in turn, each by a manager of its own. A breaking change must alter what comes of them. */
  readonly applies?: readonly object[];
  /** A body that only the new CRD accepts. */
  readonly gains?: object;
  /** Where `Kind` is the constructor and `nested` its module. A breaking change must stop it compiling. */
  readonly code?: string;
}

const integer = { type: "integer" };
const list = (items: object, more: object = {}) => ({ type: "array", items, ...more });
const port = object({ name: text, port: integer }, { required: ["name", "port"] });
const atomic = { "x-kubernetes-map-type": "atomic" };
const open = { "x-kubernetes-preserve-unknown-fields": true };
const map = { type: "object", additionalProperties: text };
const rule = (code: string) => ({ ...integer, "x-kubernetes-validations": [{ rule: code }] });
const transition = (optionalOldSelf: boolean) => ({
  ...integer,
  "x-kubernetes-validations": [{ rule: "oldSelf == oldSelf && self > 1", optionalOldSelf }],
});
const embedded = { "x-kubernetes-embedded-resource": true };
const root = object({ spec: object({ a: integer, b: integer }), status: object({ a: integer, b: integer }) });
const status = { root, versions: [{ subresources: { status: {} } }] };
const scale = (path: string) => ({
  root,
  versions: [{ subresources: { scale: { specReplicasPath: path, statusReplicasPath: ".status.a" } } }],
});

/** `spec.a` changes its schema. */
function field(
  title: string,
  name: ChangeClass | undefined,
  from: object,
  to: object,
  value: unknown,
  gained?: unknown,
): Case {
  const [before, after] = [from, to].map((a) => ({ root: object({ spec: object({ a }) }) }));
  const gains = gained === undefined ? {} : { gains: { spec: { a: gained } } };
  return { title, classes: name ? [name] : [], before, after, applies: [{ spec: { a: value } }], ...gains };
}

function merging(title: string, from: object, to: object, ...values: unknown[]): Case {
  return { ...field(title, "merge-changed", from, to, 0), applies: values.map((a) => ({ spec: { a } })) };
}

function compiled({ applies, ...rest }: Case, code: string): Case {
  return { ...rest, code };
}

const [web, admin, webAgain] = [
  { name: "web", port: 1 },
  { name: "admin", port: 2 },
  { name: "web", port: 3 },
];
const required = (properties: object, ...names: string[]) => object(properties, { required: names });
const whole = (
  title: string,
  classes: ChangeClass[],
  before: Case["before"],
  after: Case["after"],
  rest: object,
): Case => ({
  ...{ title, classes, before, after },
  ...rest,
});
const plain = { applies: [{ spec: { a: "x" } }] };
const counted = { applies: [{ spec: { a: 1, b: 2 } }] };

export const CASES: readonly Case[] = [
  merging("an atomic list gains keys", list(port), keyedList(port, "name"), [web], [admin]),
  merging("a keyed list turns atomic", keyedList(port, "name"), list(port), [web], [admin]),
  merging("a list's keys change", keyedList(port, "name"), keyedList(port, "name", "port"), [web], [webAgain]),
  merging("a set turns atomic", list(text, { "x-kubernetes-list-type": "set" }), list(text), ["x"], ["y"]),
  merging("a map turns atomic", map, { ...map, ...atomic }, { x: "1" }, { y: "2" }),
  merging(
    "an object turns granular",
    object({ x: text, y: text }, atomic),
    object({ x: text, y: text }),
    { x: "1" },
    { y: "2" },
  ),

  whole("a kind goes", ["kind-removed"], {}, undefined, plain),
  whole("a kind comes", ["kind-added"], undefined, {}, { gains: { spec: { a: "x" } } }),
  whole(
    "a version is no longer served",
    ["version-removed"],
    { versions: [{ name: "v2" }, {}] },
    { versions: [{ name: "v2" }, { served: false }] },
    plain,
  ),
  whole("a version comes", ["version-added"], {}, { versions: [{}, { name: "v2" }] }, plain),
  whole("a version is deprecated", ["version-deprecated"], {}, { versions: [{ deprecated: true }] }, plain),
  whole(
    "storage moves",
    ["storage-changed"],
    { versions: [{}, { name: "v2" }] },
    { versions: [{ name: "v2" }, {}] },
    plain,
  ),
  whole("the scope changes", ["scope-changed"], {}, { scope: "Cluster" }, { ...plain, code: 'Kind("a", "ns")' }),
  whole("status becomes a subresource", ["subresource-changed"], { root }, status, {
    applies: [{ status: { a: 1 } }],
    code: 'Kind("a", "ns").withStatus({ a: 1 })',
  }),
  whole("the status subresource goes", ["subresource-changed"], status, { root }, { code: 'Kind.status("a", "ns")' }),
  whole("scale goes", ["subresource-changed"], scale(".spec.a"), { root }, { code: 'Kind.scale("a", "ns")' }),
  whole("scale counts another field", ["subresource-changed"], scale(".spec.a"), scale(".spec.b"), counted),
  whole("scale comes", ["scale-added"], { root }, scale(".spec.a"), counted),
  whole(
    "a status field goes",
    ["field-removed"],
    status,
    { ...status, root: object({ spec: object({ a: integer, b: integer }), status: object({ a: integer }) }) },
    {
      code: 'Kind.status("a", "ns").withStatus({ b: 1 })',
    },
  ),

  field("a field goes", "field-removed", object({ x: text, y: text }), object({ x: text }), { y: "1" }),
  field("a field comes", "field-added", object({ x: text }), object({ x: text, y: text }), { x: "1" }, { y: "1" }),
  field("a field is now required", "field-required", object({ x: text }), required({ x: text }, "x"), {}),
  field("a new field is required", "field-required", object({ x: text }), required({ x: text, y: text }, "y"), {
    x: "1",
  }),
  field("a field is now optional", "field-optional", required({ x: text }, "x"), object({ x: text }), { x: "1" }, {}),
  field("a default comes", "default-changed", object({ x: text }), object({ x: { ...text, default: "d" } }), {}),
  field("a default goes", "default-changed", object({ x: { ...text, default: "d" } }), object({ x: text }), {}),

  field("a string becomes an integer", "type-changed", text, integer, "x"),
  field("a list's items change type", "type-changed", list(text), list(integer), ["x"]),
  field("a number becomes an integer", "type-changed", { type: "number" }, integer, 0.5),
  field("a string becomes a date-time", "type-changed", text, { ...text, format: "date-time" }, "x"),
  compiled(
    field("a date-time becomes a string", "type-changed", { ...text, format: "date-time" }, text, 0),
    'Kind("a", "ns").withSpec({ a: new Date() })',
  ),
  compiled(
    field("an int64 loses its format", "type-changed", { ...integer, format: "int64" }, integer, 0),
    'Kind("a", "ns").withSpec({ a: 1n })',
  ),
  field("null is no longer allowed", "type-changed", { ...text, nullable: true }, text, null),
  field("unknown fields are pruned", "type-changed", object({ x: text }, open), object({ x: text }), { y: 1 }),
  field(
    "a free-form field is declared",
    "type-changed",
    object({ x: text }, open),
    object({ x: text, y: text }, open),
    { y: 1 },
  ),
  field("an integer becomes a number", "type-widened", integer, { type: "number" }, 1, 0.5),
  {
    ...field("a string becomes int-or-string", "type-widened", text, { "x-kubernetes-int-or-string": true }, "x", 1),
    code: 'Kind("a", "ns").withSpec({ a: "x" })',
  },
  field("null is allowed", "type-widened", text, { ...text, nullable: true }, "x", null),

  {
    ...field("an enum loses a value", "enum-narrowed", { ...text, enum: ["x", "y"] }, { ...text, enum: ["x"] }, "y"),
    code: 'Kind("a", "ns").withSpec({ a: "y" })',
  },
  field("a string becomes an enum", "enum-narrowed", text, { ...text, enum: ["x"] }, "y"),
  field(
    "an enum gains a value",
    "validation-relaxed",
    { ...text, enum: ["x"] },
    { ...text, enum: ["y", "x"] },
    "x",
    "y",
  ),
  field("a minimum rises", "bound-narrowed", { ...integer, minimum: 1 }, { ...integer, minimum: 2 }, 1),
  field(
    "a maximum turns exclusive",
    "bound-narrowed",
    { type: "number", maximum: 1 },
    { type: "number", maximum: 1, exclusiveMaximum: true },
    1,
  ),
  field("a maxLength comes", "bound-narrowed", text, { ...text, maxLength: 1 }, "xy"),
  field("a minItems comes", "bound-narrowed", list(text), list(text, { minItems: 2 }), ["x"]),
  field("a step grows", "bound-narrowed", { ...integer, multipleOf: 2 }, { ...integer, multipleOf: 4 }, 2),
  field("a step shrinks", "validation-relaxed", { ...integer, multipleOf: 4 }, { ...integer, multipleOf: 2 }, 4, 2),
  field("a maximum rises", "validation-relaxed", { ...integer, maximum: 1 }, { ...integer, maximum: 2 }, 1, 2),
  field(
    "a pattern changes",
    "pattern-narrowed",
    { ...text, pattern: "^[a-z]+$" },
    { ...text, pattern: "^[a-c]+$" },
    "x",
  ),
  field("a checked format comes", "pattern-narrowed", text, { ...text, format: "ipv4" }, "x"),
  field("a pattern goes", "validation-relaxed", { ...text, pattern: "^x$" }, text, "x", "y"),
  field("a CEL rule comes", "validation-added", integer, rule("self > 1"), 1),
  field(
    "a oneOf comes",
    "validation-added",
    object({ x: text, y: text }),
    object({ x: text, y: text }, { oneOf: [{ required: ["x"] }, { required: ["y"] }] }),
    { x: "1", y: "2" },
  ),
  field("a rule now runs on creation", "validation-added", transition(false), transition(true), 1),
  field("a rule no longer runs on creation", "validation-relaxed", transition(true), transition(false), 2, 1),
  field(
    "an embedded resource allows fewer kinds",
    "enum-narrowed",
    object({ kind: text }, embedded),
    object({ kind: { ...text, enum: ["Pod"] } }, embedded),
    { apiVersion: "v1", kind: "Secret" },
  ),
  field("a CEL rule goes", "validation-relaxed", rule("self > 1"), integer, 2, 1),
  whole(
    "names must be shorter",
    ["bound-narrowed"],
    { root },
    {
      root: {
        ...root,
        properties: {
          ...(root as { properties: object }).properties,
          metadata: object({ name: { ...text, maxLength: 2 } }),
        },
      },
    },
    counted,
  ),

  {
    ...compiled(
      field(
        "a new field clashes with a setter",
        "name-changed",
        object({ fooBar: text }),
        object({ fooBar: text, foo_bar: text }),
        0,
      ),
      'nested.A().withFooBar("x")',
    ),
    classes: ["name-changed", "field-added"],
  },
  {
    ...compiled(
      field(
        "a new object takes a type's name",
        "name-changed",
        object({ tls: object({ x: text }) }),
        object({ tls: object({ x: text }), z: object({ tls: object({ y: text }) }) }),
        0,
      ),
      'nested.Tls().withX("x")',
    ),
    classes: ["name-changed", "field-added"],
  },
  {
    ...compiled(
      field(
        "a new object takes the name that a field has for a shared type",
        "name-changed",
        object({ ca: object({ x: text }), tls: object({ x: text }) }),
        object({ ca: object({ x: text }), tls: object({ x: text }), z: object({ tls: object({ y: text }) }) }),
        0,
      ),
      'nested.Tls().withX("x")',
    ),
    classes: ["name-changed", "field-added"],
  },
  compiled(
    field(
      "two objects come to share a type",
      "field-added",
      object({ ca: object({ x: text, y: text }), tls: object({ x: text }) }),
      object({ ca: object({ x: text, y: text }), tls: object({ x: text, y: text }) }),
      0,
    ),
    'nested.Tls().withX("x")',
  ),
  whole(
    "a field takes a shortcut's name",
    ["name-changed", "field-added"],
    { root: object({ spec: text }) },
    { root: object({ spec: text, labels: text }) },
    {
      code: 'Kind("a", "ns").withLabels({ a: "b" })',
    },
  ),

  field("an unchecked format comes", undefined, text, { ...text, format: "colour" }, "x"),
  field(
    "a bound is respelt",
    undefined,
    { ...integer, minimum: 1 },
    { ...integer, minimum: 0, exclusiveMinimum: true },
    1,
  ),
  field(
    "a defaulted field is now required",
    undefined,
    object({ x: { ...text, default: "d" } }),
    required({ x: { ...text, default: "d" } }, "x"),
    {},
  ),
  {
    ...merging(
      "a list is marked as what it was",
      list(port),
      list(port, { "x-kubernetes-list-type": "atomic" }),
      [web],
      [admin],
    ),
    classes: [],
  },
  {
    ...merging(
      "keys change their order",
      keyedList(port, "name", "port"),
      keyedList(port, "port", "name"),
      [web],
      [webAgain],
    ),
    classes: [],
  },
  {
    ...merging(
      "a map in an atomic list turns atomic",
      list(map),
      list({ ...map, ...atomic }),
      [{ x: "1" }],
      [{ y: "2" }],
    ),
    classes: [],
  },
];
