import { describe, expect, test } from "vitest";
import { readCrd } from "../../src/openapi/read-crd.js";
import { readOpenApiDocument } from "../../src/openapi/read-document.js";
import { readXrd } from "../../src/openapi/read-xrd.js";
import type { SourceObject } from "../../src/openapi/source-schema.js";
import { memberSchema, type Schema } from "../../src/schema/schema.js";
import { keyedList, object, sampleCrd, text } from "../support/sample-crds.js";

const at = (schema: Schema, ...path: string[]) =>
  path.reduce<Schema | undefined>((parent, key) => parent && memberSchema(parent, key), schema);
const field = (schema: unknown) => at(readCrd(sampleCrd("A", { field: schema }))[0]!.schema, "spec", "field");

describe("a CRD", () => {
  test.each([
    [
      { type: "integer", format: "int64" },
      { type: "integer", int64: true },
    ],
    [{ type: "integer", format: "int32" }, { type: "integer" }],
    [{ anyOf: [{ type: "integer" }, text] }, { type: "intOrString" }],
    [
      { ...text, enum: ["a", "a", null, 1], nullable: true },
      { enum: ["a"], nullable: true },
    ],
    [{ type: "boolean", default: false }, { default: false }],
    [
      { type: "object", additionalProperties: true },
      { type: "map", values: { type: "any" } },
    ],
    [
      { type: "array", items: { type: "object" }, "x-kubernetes-preserve-unknown-fields": true },
      { items: { open: true } },
    ],
    [{ ...text, description: null, required: null }, { type: "string" }],
  ])("reads %j", (given, wanted) => expect(field(given)).toMatchObject(wanted));

  test("ignores patch strategies, which a server drops from it", () => {
    const list = {
      type: "array",
      items: object({ name: text }),
      "x-kubernetes-patch-strategy": "merge",
      "x-kubernetes-patch-merge-key": "name",
    };
    expect(field(list)).toMatchObject({ type: "list", keys: undefined });
  });

  test.each([
    [keyedList(object({ a: text })), /spec\.field has list type "map" but no x-kubernetes-list-map-keys/],
    [keyedList(object({ a: text }), "b"), /has the key "b", which its items do not declare/],
    [keyedList(text, "a"), /its items are not objects/],
    [{ type: "strnig" }, /invalid type "strnig"/],
    [{ type: "array", items: [text] }, /invalid items/],
    [{ $ref: "#/definitions/A" }, /a CRD cannot use \$ref/],
    ["string", /is not a schema/],
    [
      Array.from({ length: 101 }).reduce<object>((items) => ({ type: "array", items }), text),
      /nested more than 100 deep/,
    ],
  ])("refuses a bad field: %#", (given, message) => expect(() => field(given)).toThrow(message));

  test("gives only served versions, with their deprecation", () => {
    const versions = [
      {},
      { name: "v2", served: false },
      { name: "v3", deprecated: true, deprecationWarning: "Use v1." },
    ];
    const kinds = readCrd(sampleCrd("A", {}, { versions }));
    expect(kinds.map(({ apiVersion, deprecated }) => [apiVersion, deprecated])).toEqual([
      ["example.com/v1", undefined],
      ["example.com/v3", "Use v1."],
    ]);
  });

  test("of v1beta1 takes the shared schema and subresources, and prunes only if told to", () => {
    const spec = {
      group: "example.com",
      version: "v1",
      names: { kind: "A", plural: "as" },
      subresources: { status: {} },
      validation: { openAPIV3Schema: { properties: { spec: object({ a: text }) } } },
    };
    const read = (more: object) =>
      readCrd({ apiVersion: "apiextensions.k8s.io/v1beta1", spec: { ...spec, ...more } })[0]!;
    expect(read({})).toMatchObject({ apiVersion: "example.com/v1", namespaced: true, status: true });
    expect(at(read({}).schema, "spec", "other")).toMatchObject({ type: "any" });
    expect(at(read({ preserveUnknownFields: false }).schema, "spec", "other")).toBeUndefined();
    expect(read({ validation: undefined }).schema.open).toBe(true);
  });
});

describe("an XRD", () => {
  const { scope, ...spec } = sampleCrd("XDatabase").spec;
  const xrd = (version: string, more: object) =>
    JSON.parse(JSON.stringify({ apiVersion: `apiextensions.crossplane.io/${version}`, spec: { ...spec, ...more } }));

  test("of v1 gives a cluster-scoped composite and a namespaced claim", () => {
    const [composite, claim] = readXrd(xrd("v1", { claimNames: { kind: "Database", plural: "databases" } }));
    expect([composite, claim]).toMatchObject([
      { kind: "XDatabase", namespaced: false, status: true },
      { kind: "Database", namespaced: true },
    ]);
    expect(at(composite!.schema, "spec", "claimRef", "name")).toBeDefined();
    expect(at(claim!.schema, "spec", "claimRef")).toBeUndefined();
    expect(at(claim!.schema, "spec", "a")).toBeDefined();
    expect(at(claim!.schema, "status", "conditions")).toMatchObject({ keys: ["type"] });
  });

  test("of v2 is namespaced, with Crossplane's fields under spec.crossplane", () => {
    const [composite] = readXrd(xrd("v2", {}));
    expect(composite!.namespaced).toBe(true);
    expect(at(composite!.schema, "spec", "crossplane", "compositionRef")).toBeDefined();
  });

  test("loses the keywords that Crossplane does not copy", () => {
    const marks = {
      "x-kubernetes-preserve-unknown-fields": true,
      "x-kubernetes-map-type": "atomic",
      nullable: true,
      default: {},
    };
    const part = object({ a: text }, { ...marks, required: ["a"] });
    const { versions } = sampleCrd(
      "XDatabase",
      {},
      { root: object({ spec: part, status: part, other: text }, marks) },
    ).spec;
    const { schema } = readXrd(xrd("v2", { versions }))[0]!;
    const traits = (part?: Schema) => {
      const { open, atomic, nullable, required, default: value } = part as SourceObject;
      return { open, atomic, nullable, required, value };
    };
    expect([schema, at(schema, "spec"), at(schema, "status")].map(traits)).toEqual([
      { required: ["spec"] },
      { required: ["a"], open: true },
      { required: ["a"] },
    ]);
    expect(schema.fields().has("other")).toBe(false);
  });

  test("names a fault in its claim's names", () => {
    expect(() => readXrd(xrd("v1", { claimNames: { kind: "../x", plural: "xs" } }))).toThrow(/spec\.claimNames\.kind/);
  });
});

describe("an OpenAPI document", () => {
  const gvk = { group: "example.com", version: "v1", kind: "A" };
  const ref = (name: string) => ({ $ref: `#/definitions/${name}` });
  const read = (spec: object, definitions: object) =>
    readOpenApiDocument({
      swagger: "2.0",
      paths: { "/apis/example.com/v1/as/{name}": { patch: { "x-kubernetes-group-version-kind": gvk } } },
      definitions: { "pkg.A": object({ spec }, { "x-kubernetes-group-version-kind": [gvk] }), ...definitions },
    })[0]!.schema;

  test("may be recursive", () => {
    const schema = read(ref("Tree"), {
      Tree: object({ next: ref("Tree"), nest: ref("Nest") }),
      Nest: { type: "array", items: ref("Nest") },
    });
    expect(at(schema, "spec", "next", "next", "nest")).toMatchObject({ type: "list", items: { type: "any" } });
  });

  test("may chain references far beyond the nesting limit", () => {
    const chain = Array.from({ length: 20_000 }, (_, n) => [`T${n}`, object({ next: ref(`T${(n + 1) % 20_000}`) })]);
    expect(at(read(ref("T0"), Object.fromEntries(chain)), "spec", "next")).toMatchObject({ name: "T1" });
  });

  test("falls back on the patch strategy, unless there is a list type", () => {
    const merged = {
      type: "array",
      items: ref("Item"),
      "x-kubernetes-patch-strategy": "merge,retainKeys",
      "x-kubernetes-patch-merge-key": "name",
    };
    const strings = { type: "array", items: text, "x-kubernetes-patch-strategy": "merge" };
    const schema = read(object({ merged, strings, typed: { ...merged, "x-kubernetes-list-type": "atomic" } }), {
      Item: object({ name: text }),
    });
    expect(at(schema, "spec", "merged")).toMatchObject({ keys: ["name"] });
    expect(at(schema, "spec", "strings")).toMatchObject({ set: true });
    expect(at(schema, "spec", "typed")).toMatchObject({ type: "list", keys: undefined });
  });

  test.each(["#/definitions/Gone", "#/definitions/constructor", "other.json#/A"])("refuses the dangling %s", ($ref) => {
    expect(() => read({ $ref }, {})).toThrow(/spec refers to ".*", which this document does not define/);
  });
});
