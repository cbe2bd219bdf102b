import { expect, test } from "vitest";
import { readCrd } from "../../src/openapi/read-crd.js";
import { structuralFaults } from "../../src/openapi/structural.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { everyShape, keyedList, object, sampleCrd, text } from "../support/sample-crds.js";

const preserve = { "x-kubernetes-preserve-unknown-fields": true };
const embedded = { "x-kubernetes-embedded-resource": true };
const intOrString = { "x-kubernetes-int-or-string": true };
const integerOrString = [{ type: "integer" }, text];
const list = (items: object, more: object = {}) => ({ type: "array", items, ...more });
const some = (more: object) => object({ a: text }, more);

/** Sound and unsound alike: the server says which is which. */
const SCHEMAS: object[] = [
  ...[{}, text, { description: "d" }, { type: "object" }, { type: "array" }, { items: text }, preserve, intOrString],
  ...[{ properties: { a: text } }, object({ a: null }), object({ a: {} }), list({}), list(text), { required: ["a"] }],
  ...[true, false, text, {}].flatMap((additionalProperties) => [
    { type: "object", additionalProperties },
    { additionalProperties },
    some({ additionalProperties }),
    { type: "object", additionalProperties, ...embedded, ...preserve },
  ]),
  ...[embedded, { ...embedded, ...preserve }].flatMap((marks) => [marks, { type: "object", ...marks }, some(marks)]),
  ...[{ kind: text }, { kind: { type: "integer" } }, { apiVersion: preserve }, { metadata: text }].flatMap((fields) => [
    object(fields),
    object(fields, embedded),
  ]),
  ...[{ ...intOrString, ...preserve }, { ...intOrString, ...text }, { anyOf: integerOrString }],
  ...[{ anyOf: integerOrString }, { oneOf: integerOrString }, { anyOf: integerOrString.toReversed() }].flatMap(
    (each) => [
      { ...intOrString, ...each },
      { ...intOrString, allOf: [each, { minLength: 1 }] },
      { ...intOrString, allOf: [{ minLength: 1 }, each] },
    ],
  ),
  ...[
    { "x-kubernetes-preserve-unknown-fields": false },
    { "x-kubernetes-map-type": "atomic" },
    { "x-kubernetes-list-type": "atomic" },
    { "x-kubernetes-list-map-keys": ["a"] },
    { "x-kubernetes-list-map-keys": [] },
    { "x-kubernetes-validations": [] },
    ...[{ nullable: true }, { nullable: false }, { title: "t" }, { description: "" }, { description: "d" }],
    ...[{ uniqueItems: true }, { uniqueItems: false }, { id: "a" }, { $schema: "a" }, { additionalItems: false }],
    ...[{ definitions: { a: text } }, { definitions: {} }, { dependencies: {} }, { patternProperties: { a: text } }],
    ...[{ example: {} }, { minProperties: 0 }, { maxProperties: 9 }, { enum: [] }, { oneOf: [] }, { not: {} }],
  ].flatMap((keywords) => [keywords, some(keywords), list(some({}), keywords)]),
  ...[{ properties: { a: { minLength: 1 } } }, { properties: { b: {} } }, { properties: { metadata: {} } }].flatMap(
    (restriction) => [restriction, some({ oneOf: [restriction] }), some({ not: { allOf: [restriction] } })],
  ),
  ...[some({ anyOf: [{ items: {} }] }), { ...text, anyOf: [{ default: "a" }] }, { ...text, anyOf: [{ $ref: "#/a" }] }],
  ...[
    { ...text, default: "a" },
    object({ kind: { ...text, default: "A" } }),
    object({ metadata: some(embedded) }, embedded),
  ],
  some({ allOf: [{ "x-kubernetes-validations": [{ rule: "true" }] }] }),
  list({ ...text, nullable: true }, { "x-kubernetes-list-type": "set" }),
  ...[text, some({}), list(text), intOrString].map((a) => keyedList(object({ a }, { required: ["a"] }), "a")),
  keyedList(some({ required: ["a"], nullable: true }), "a"),
  ...["^(?!a)", "(?<=a)b", "(a)\\1", "\\u0041", "(?P<a>b)(?:c)", "\\(?!", "[(?!]", "\\\\1", "\\12", "\\Q(?!\\E"].map(
    (pattern) => ({ ...text, pattern }),
  ),
];

const withRoot = (root: object, version: object = {}) => sampleCrd("Sample", {}, { root, versions: [version] });

const PLACES: Record<string, (schema: object) => object> = {
  "a field": (schema) => sampleCrd("Sample", { field: schema }),
  "the items of a list": (schema) => sampleCrd("Sample", { field: list(schema) }),
  "the values of a map": (schema) => sampleCrd("Sample", { field: { type: "object", additionalProperties: schema } }),
  "a combinator": (schema) => sampleCrd("Sample", { field: some({ anyOf: [{ required: ["a"] }, schema] }) }),
  "the root": (schema) => withRoot(schema),
  "the root, with a status subresource": (schema) => withRoot(schema, { subresources: { status: {} } }),
  metadata: (schema) => withRoot(object({ metadata: schema })),
  "metadata.name": (schema) => withRoot(object({ metadata: object({ name: schema }) })),
};

/** The reader itself refuses what it cannot generate from. */
function isFaulted(crd: object): boolean {
  const problems: unknown[] = [];
  const kinds = readCrd(crd, { report: (problem) => problems.push(problem) });
  return problems.length > 0 || kinds.flatMap(structuralFaults).length > 0;
}

describeOnCluster("the check for a structural schema", {}, (cluster) => {
  test.each(Object.entries(PLACES))("agrees with a server on %s", async (_place, crdWith) => {
    const disagreements: string[] = [];
    const statuses = new Set<number>();
    for (const schema of SCHEMAS) {
      const crd = crdWith(schema);
      const reply = await cluster().request(
        "POST",
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All",
        crd,
      );
      statuses.add(reply.status);
      if (isFaulted(crd) !== (reply.status !== 201)) {
        disagreements.push(`${JSON.stringify(schema)}: ${reply.body.message ?? "accepted"}`);
      }
    }
    expect(disagreements).toEqual([]);
    expect([...statuses].sort()).toEqual([201, 422]);
  });
});

test("a fault has its path in the CRD, its field and a message", () => {
  const [kind] = readCrd(sampleCrd("Sample", { ports: { type: "array" } }));
  expect(structuralFaults(kind!)).toEqual([
    {
      path: ["spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "spec", "properties", "ports"],
      field: "spec.ports",
      complaint: "is an array with no items",
      message: "spec.ports is an array with no items. (in example.com/v1 Sample)",
    },
  ]);
  expect(readCrd(everyShape).flatMap(structuralFaults)).toEqual([]);
});

test("a v1beta1 CRD must be structural only if it prunes", () => {
  const { spec } = sampleCrd("Sample", { untyped: {} });
  const legacy = (more: object) => ({ apiVersion: "apiextensions.k8s.io/v1beta1", spec: { ...spec, ...more } });
  expect([isFaulted(legacy({})), isFaulted(legacy({ preserveUnknownFields: false }))]).toEqual([false, true]);
});
