import { beforeAll, expect, test } from "vitest";
import { diff } from "../../src/tools/diff/diff.js";
import { lint } from "../../src/tools/lint/lint.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { object, sampleCrd, text } from "../support/sample-crds.js";
import { testProject, yamlOf } from "../support/test-project.js";
import { waitFor } from "../support/wait-for.js";

const integer = { type: "integer" };
const open = { "x-kubernetes-preserve-unknown-fields": true };
const embedded = { "x-kubernetes-embedded-resource": true };
const mapOf = (values: object) => ({ type: "object", additionalProperties: values });
const listOf = (items: object) => ({ type: "array", items });
const [one, two] = [object({ x: text }), object({ x: text, z: text })];
const both = { x: "1", z: "2" };

/** A schema of `spec.a`, and a value that uses all of it. */
type Field = readonly [schema: object, value: unknown];

/** The served version v1, the stored version v2, and the findings. */
const CASES: Record<string, [Field, Field, ...string[]]> = {
  "equal schemas": [
    [two, both],
    [two, both],
  ],
  "a renamed field": [
    [one, { x: "1" }],
    [object({ z: text }), { z: "1" }],
    "not-stored spec.a.x",
    "erased-by-version spec.a.z",
  ],
  "a field that is not stored": [[listOf(two), [both]], [listOf(one), [{ x: "1" }]], "not-stored spec.a[*].z"],
  "a field that only is stored": [
    [mapOf(one), { k: { x: "1" } }],
    [mapOf(two), { k: both }],
    "erased-by-version spec.a[*].z",
  ],
  "other limits and formats": [
    [{ ...integer, format: "int32", maximum: 9 }, 1],
    [{ ...integer, format: "int64" }, 2],
  ],
  "fields that both keep unknown": [
    [object({ x: text }, open), both],
    [object({ z: text }, open), both],
  ],
  "unknown fields that are not stored": [[object({ x: text }, open), both], [one, { x: "1" }], "not-stored spec.a"],
  "a map that is stored as an object": [[mapOf(text), both], [one, { x: "1" }], "not-stored spec.a"],
  "an object that is stored as a map": [[one, { x: "1" }], [mapOf(text), both], "erased-by-version spec.a"],
  "another scalar": [[text, "1"], [integer, 1], "not-stored spec.a"],
  "an object for a list": [[one, { x: "1" }], [listOf(text), ["1"]], "not-stored spec.a"],
  "a wider stored type": [[integer, 1], [{ "x-kubernetes-int-or-string": true }, "a"], "erased-by-version spec.a"],
  "a free-form value": [[open, both], [one, { x: "1" }], "not-stored spec.a"],
  "a closed object among unknown fields": [
    [object({}, open), { k: both }],
    [object({ k: one }, open), { k: { x: "1" } }],
    "not-stored spec.a.k",
  ],
  "a map's entry that is stored as a closed object": [
    [mapOf(two), { k: both }],
    [object({ k: one }, open), { l: { y: "1" } }],
    "not-stored spec.a.k.z",
    "erased-by-version spec.a[*]",
  ],
  "unknown fields that are stored as a map": [
    [object({}, open), { k: both }],
    [mapOf(one), { k: { x: "1" } }],
    "not-stored spec.a[*]",
  ],
  "unknown fields that are stored as any additional properties": [
    [object({}, open), { k: both }],
    [{ type: "object", additionalProperties: true }, { k: "1" }],
    "not-stored spec.a[*]",
  ],
  "an embedded resource that is stored as an object": [
    [object({ x: text }, embedded), { apiVersion: "v1", kind: "A", metadata: { labels: { a: "1" } } }],
    [object({ apiVersion: text, kind: text, x: text, metadata: { type: "object" } }), { apiVersion: "v1", kind: "A" }],
    "not-stored spec.a.metadata",
  ],
  "a null": [[{ ...text, nullable: true }, null], [text, "1"], "not-stored spec.a"],
};

const version = (name: string, a: object, more = {}) => ({
  name,
  schema: { openAPIV3Schema: object({ spec: object({ a, other: text }) }) },
  ...more,
});
/** The first version is stored. */
const crdOf = (kind: string, ...versions: object[]) => sampleCrd(kind, {}, { versions });
const cases = Object.entries(CASES).map(([title, [served, stored, ...findings]], index) => ({
  ...{ title, served, stored, findings, kind: `Case${index}` },
  crd: crdOf(`Case${index}`, version("v2", stored[0]), version("v1", served[0])),
}));

async function findingsIn(crd: object, include?: string[]): Promise<string[]> {
  const { findings } = await lint({ sources: [testProject({ crd: yamlOf(crd) }).path("crd")], include });
  return findings.map(({ rule, path }) => `${rule} ${path}`).sort();
}

async function lostBetween(before: object, after: object): Promise<string[]> {
  const project = testProject({ before: yamlOf(before), after: yamlOf(after) });
  const { changes } = await diff(project.path("before"), project.path("after"), {});
  return changes.filter((change) => change.class === "data-lost").map(({ path }) => path);
}

const withWebhook = (crd: ReturnType<typeof crdOf>) => ({
  ...crd,
  spec: { ...crd.spec, conversion: { strategy: "Webhook" } },
});

test.each(cases)("lint and diff find the same: $title", async ({ kind, crd, served, findings }) => {
  expect(await findingsIn(crd)).toEqual(findings.toSorted());
  const before = crdOf(kind, version("v1", served[0]));
  expect(await lostBetween(before, crd)).toEqual(findings.map((finding) => finding.split(" ")[1]));
  expect([await findingsIn(withWebhook(crd)), await lostBetween(before, withWebhook(crd))]).toEqual([[], []]);
});

const [old, renamed] = [version("v1", one), version("v2", object({ z: text }))];
const lossy = crdOf("Widget", renamed, old);

test("the stored version counts even if it is not served or not chosen, and any other only if it is served", async () => {
  const expected = ["erased-by-version spec.a.z", "not-stored spec.a.x"];
  expect(await findingsIn(crdOf("Widget", { ...renamed, served: false }, old))).toEqual(expected);
  expect(await findingsIn(lossy, ["example.com/v1"])).toEqual(expected);
  expect(await findingsIn(crdOf("Widget", renamed, { ...old, served: false }))).toEqual([]);
});

test("diff reports only the losses that an upgrade brings", async () => {
  expect(await lostBetween(lossy, lossy)).toEqual([]);
  expect(await lostBetween(withWebhook(lossy), lossy)).toEqual(["spec.a.x", "spec.a.z"]);
  expect(await lostBetween(crdOf("Widget", old, renamed), lossy)).toEqual(["spec.a.x", "spec.a.z"]);
  expect(await lostBetween(crdOf("Widget", old), crdOf("Widget", renamed))).toEqual(["spec.a.x"]);
  expect(await lostBetween(lossy, crdOf("Widget", renamed))).toEqual([]);
});

test("diff reports a webhook that goes while objects may be stored in a version that is not served", async () => {
  const retired = crdOf("Widget", renamed, { ...old, served: false });
  expect(await lostBetween(withWebhook(retired), retired)).toEqual(["spec.a.x"]);
  expect(await lostBetween(retired, retired)).toEqual([]);
  expect(await lostBetween(withWebhook(retired), crdOf("Widget", renamed))).toEqual([]);
});

test("both commands exit 1, and name the field and its line", { tags: ["slow"] }, async () => {
  const project = testProject({ "old.yaml": yamlOf(crdOf("Widget", old)), "new.yaml": yamlOf(lossy) });
  const line =
    project
      .read("new.yaml")
      .split("\n")
      .findIndex((each) => each.trim().startsWith("x:")) + 1;
  for (const args of [["lint"], ["diff", "old.yaml"]]) {
    const { code, stdout } = await project.cli([...args, "new.yaml"]);
    expect(code).toBe(1);
    for (const part of ["spec.a.x", "is in v1, but the stored version v2 prunes it", `new.yaml:${line}:`]) {
      expect(stdout).toContain(part);
    }
  }
});

describeOnCluster("a server agrees", {}, (cluster) => {
  beforeAll(() => cluster().installCrds(cases.map(({ crd }) => crd)));
  const pathOf = (kind: string, at: string, name: string) =>
    `/apis/example.com/${at}/namespaces/default/${kind.toLowerCase()}s/${name}`;
  const apply = (kind: string, at: string, name: string, spec: object) =>
    cluster().request(
      "PATCH",
      `${pathOf(kind, at, name)}?fieldManager=${at}`,
      { apiVersion: `example.com/${at}`, kind, metadata: { name }, spec },
      "application/apply-patch+yaml",
    );
  const read = async (kind: string, at: string, name: string) =>
    (await cluster().request("GET", pathOf(kind, at, name))).body.spec;

  /** Whether a value outlives an unrelated apply through the other version, and that apply succeeds. */
  async function survives(kind: string, at: string, other: string, a: unknown): Promise<boolean> {
    expect((await apply(kind, at, at, { a })).status).toBe(201);
    const { status } = await apply(kind, other, at, { other: "x" });
    return status === 200 && JSON.stringify((await read(kind, at, at)).a) === JSON.stringify(a);
  }

  test.each(cases)("$title", async ({ kind, served, stored, findings }) => {
    const finds = (rule: string) => findings.some((finding) => finding.startsWith(rule));
    expect(await survives(kind, "v1", "v2", served[1])).toBe(!finds("not-stored"));
    const storedSurvives = await survives(kind, "v2", "v1", stored[1]);
    // Two types that share no value fail both ways, and are reported once.
    if (finds("erased") || !finds("not-stored")) expect(storedSurvives).toBe(!finds("erased"));
  });

  test("an object that was stored in a version loses the field once that version has gone", async () => {
    await cluster().installCrds([crdOf("Widget", old)]);
    await apply("Widget", "v1", "a", { a: { x: "1" } });
    await cluster().installCrds([crdOf("Widget", renamed, { ...old, served: false })]);
    await waitFor("v2 to be served", async () => (await read("Widget", "v2", "a")) !== undefined);
    expect(await read("Widget", "v2", "a")).toEqual({ a: {} });
  });
});
