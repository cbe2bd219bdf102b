import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { lint } from "../../../src/tools/lint/lint.js";
import { RULES } from "../../../src/generator/config/lint-rules.js";
import type { LintSettings } from "../../../src/generator/config/options.js";
import { tempFiles } from "../../support/for-one-test.js";
import { everyShape, keyedList, object, sampleCrd, text } from "../../support/sample-crds.js";
import { yamlOf } from "../../support/test-project.js";
import { FIXABLE, LEFT, listOf, named } from "./lists.js";

async function findingsIn(crd: object, settings?: LintSettings) {
  return (await lint({ sources: [tempFiles({ crd: yamlOf(crd) })("crd")], lint: settings })).findings;
}

async function found(properties: object, settings?: LintSettings): Promise<string[]> {
  const findings = await findingsIn(sampleCrd("Widget", properties), settings);
  return findings.map(({ rule, path, key, reason }) => [rule, path, key, reason].filter(Boolean).join(" "));
}

const withSpec = (spec: object) => sampleCrd("Widget", {}, { root: object({ spec }) });
const atomic = { "x-kubernetes-map-type": "atomic" };
const defaulted = { ...text, default: "a" };
const set = { "x-kubernetes-list-type": "set" };
const outer = (inner: object) => object({ name: text, inner }, { required: ["name"] });

test.each(Object.entries(FIXABLE))("a list can be keyed with %s", async (_title, spec) => {
  const [finding] = await findingsIn(withSpec(spec));
  expect(finding).toMatchObject({
    path: "spec.ports",
    key: "name",
    kubebuilder: ["+listType=map", "+listMapKey=name"],
  });
  expect(finding!.reason).toBeUndefined();
});

test.each(Object.entries(LEFT))("a list is left with %s", async (_title, [spec, reason]) => {
  expect((await findingsIn(withSpec(spec)))[0]).toMatchObject({
    rule: "unkeyed-list",
    reason: expect.stringMatching(reason),
  });
});

test.each<[string, object, string[]]>([
  [
    "conditions",
    { conditions: listOf(object({ type: text, name: text }, { required: ["type"] })) },
    ["unkeyed-list spec.conditions type"],
  ],
  [
    "volume mounts",
    { a: listOf(object({ name: text, mountPath: text }, { required: ["name", "mountPath"] })) },
    ["unkeyed-list spec.a mountPath"],
  ],
  ["a type that is no key", { a: listOf(object({ type: text }, { required: ["type"] })) }, []],
  ["a list that is atomic by choice", { a: listOf(named, { "x-kubernetes-list-type": "atomic" }) }, []],
  ["a list of one", { a: listOf(named, { maxItems: 1 }) }, []],
  ["a list in an object that is atomic by choice", { a: object({ b: listOf(named) }, atomic) }, []],
  ["a list in a map", { a: { type: "object", additionalProperties: listOf(named) } }, ["unkeyed-list spec.a[*] name"]],
  [
    "a list in a fixable one",
    { a: listOf(outer(listOf(named))) },
    ["unkeyed-list spec.a name", "unkeyed-list spec.a[*].inner name"],
  ],
  [
    "a list in an unkeyable one",
    { a: listOf(object({ b: listOf(named) })) },
    ["unkeyed-list spec.a[*].b name it gains nothing while a, which holds it, is atomic"],
  ],
  [
    "a default in an atomic object",
    { a: object({ b: object({ c: defaulted }) }, atomic) },
    ["default-in-atomic spec.a.b.c"],
  ],
  ["a default in an atomic list", { a: listOf(object({ b: defaulted })) }, ["default-in-atomic spec.a[*].b"]],
  [
    "a default of an atomic value",
    { a: listOf(text, { default: ["a"] }), b: keyedList(object({ c: defaulted }), "c") },
    [],
  ],
  ["an optional key", { a: keyedList(named, "name", "port") }, ["optional-list-key spec.a[*].port"]],
  ["sets", { a: listOf({ ...named, ...atomic }, set), b: listOf(text, set) }, ["set-of-objects spec.a"]],
  [
    "a field with no type",
    { a: { description: "d" }, b: { type: "array" } },
    ["not-structural spec.a", "not-structural spec.b"],
  ],
  ["a set of lists", { a: listOf(listOf(text), set) }, ["set-of-objects spec.a"]],
])("%s", async (_title, properties, wanted) => {
  expect(await found(properties)).toEqual(wanted);
});

test("a status needs its subresource in each version", async () => {
  const versions = [{ subresources: { status: {} } }, { name: "v2" }];
  const crd = sampleCrd("Widget", {}, { root: object({ status: object({ a: text }) }), versions });
  expect(await findingsIn(crd)).toMatchObject([{ rule: "status-without-subresource", apiVersion: "example.com/v2" }]);
  expect(await findingsIn(everyShape)).toMatchObject([
    { path: "spec.ref.namespace", default: "home", atomic: "spec.ref" },
  ]);
});

test("an XRD is not blamed for Crossplane's fields, and an unpruned CRD is not fixed", async () => {
  const { spec } = sampleCrd("Widget", { ports: listOf(named) });
  const xrd = {
    apiVersion: "apiextensions.crossplane.io/v1",
    kind: "CompositeResourceDefinition",
    spec: { ...spec, scope: null },
  };
  expect((await findingsIn(xrd)).map(({ path }) => path)).toEqual(["spec.ports"]);
  const legacy = { apiVersion: "apiextensions.k8s.io/v1beta1", kind: "CustomResourceDefinition", spec };
  expect(await findingsIn(legacy)).toMatchObject([{ reason: expect.stringContaining("preserveUnknownFields: false") }]);
});

test.each<[LintSettings, string[]]>([
  [{ disable: ["unkeyed-list"] }, []],
  [{ ignore: [{ path: "spec.a" }] }, ["spec.ab"]],
  [{ ignore: [{ path: "spec.a[*].inner" }] }, ["spec.a", "spec.ab"]],
  [{ ignore: [{ path: "*.inner" }, { path: "spec.ab", kind: "wid*" }] }, ["spec.a"]],
  [
    { ignore: [{ kind: "Gadget" }, { path: "spec", rules: ["set-of-objects"] }] },
    ["spec.a", "spec.a[*].inner", "spec.ab"],
  ],
])("settings %j", async (settings, paths) => {
  const findings = await found({ a: listOf(outer(listOf(named))), ab: listOf(named) }, settings);
  expect(findings.map((each) => each.split(" ")[1])).toEqual(paths);
});

test("the config's schema names every rule", () => {
  const { disable, ignore } = JSON.parse(readFileSync("config.schema.json", "utf8")).properties.lint.properties;
  expect([disable.items.enum, ignore.items.properties.rules.items.enum]).toEqual([
    Object.keys(RULES),
    Object.keys(RULES),
  ]);
});
