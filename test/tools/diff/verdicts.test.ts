import { beforeAll, expect, test } from "vitest";
import { IS_BREAKING } from "../../../src/tools/diff/change.js";
import { diff } from "../../../src/tools/diff/diff.js";
import type { Cluster } from "../../support/cluster.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { object, sampleCrd, text } from "../../support/sample-crds.js";
import { generateIn, testProject, yamlOf } from "../../support/test-project.js";
import { CASES } from "./cases.js";

type Side = "before" | "after";

const SIDES = ["before", "after"] as const;
const cases = CASES.map((each, index) => ({
  ...each,
  kind: `Case${index}`,
  breaking: each.classes.some((name) => IS_BREAKING[name]),
}));

function crdsOf(side: Side, chosen: typeof cases, group = "example.com"): object[] {
  return chosen.flatMap((each) => (each[side] ? sampleCrd(each.kind, undefined, { ...each[side], group }) : []));
}

test("every class has a case, and every case a witness", () => {
  const covered = new Set([
    ...CASES.flatMap(({ classes }) => classes),
    "data-lost",
    "plural-changed",
    "selector-removed",
    "selector-added",
  ]);
  expect([...covered].sort()).toEqual(Object.keys(IS_BREAKING).sort());
  expect(CASES.filter(({ applies, gains, code }) => !applies && !gains && !code)).toEqual([]);
});

test.each(cases)("diff: $title", async (each) => {
  const project = testProject(
    Object.fromEntries(SIDES.map((side) => [side, yamlOf(sampleCrd("Other"), ...crdsOf(side, [each]))])),
  );
  const { changes } = await diff(project.path("before"), project.path("after"), {});
  expect(changes.map((change) => change.class)).toEqual(each.classes);
});

async function changesBetween(before: object, after: object): Promise<string[]> {
  const project = testProject({ before: yamlOf(before), after: yamlOf(after) });
  const { changes } = await diff(project.path("before"), project.path("after"), {});
  return changes.map((change) => `${change.class} ${change.path}`.trim());
}

// Servers check these formats from 1.36, so the one that these tests run cannot be the judge.
test.each([
  [{ type: "integer" }, "int32", ["bound-narrowed spec.a"], ["validation-relaxed spec.a"]],
  [{ type: "integer", minimum: 0, maximum: 9 }, "int32", [], ["validation-relaxed spec.a"]],
  [{ type: "integer", format: "int64" }, "int32", ["type-changed spec.a"], ["type-widened spec.a"]],
  [{ type: "number", format: "double" }, "float", ["bound-narrowed spec.a"], ["validation-relaxed spec.a"]],
  [{ type: "number" }, "double", [], []],
])("%j gains the format %s, and loses it", async (a, format, gained, lost) => {
  const [wide, narrow] = [sampleCrd("Widget", { a }), sampleCrd("Widget", { a: { ...a, format } })];
  expect([await changesBetween(wide, narrow), await changesBetween(narrow, wide)]).toEqual([gained, lost]);
});

test("the selector of scale comes and goes", async () => {
  const scale = { specReplicasPath: ".spec.a", statusReplicasPath: ".status.a" };
  const [without, labelled] = [scale, { ...scale, labelSelectorPath: ".status.b" }].map((each) =>
    sampleCrd("Widget", undefined, { versions: [{ subresources: { scale: each } }] }),
  );
  expect(await changesBetween(without!, labelled!)).toEqual(["scale-added"]);
  expect(await changesBetween(labelled!, without!)).toEqual(["subresource-changed"]);
});

function xrd({ root = {}, spec = {}, name = {}, referenceable = "v1", more = {} }) {
  const schema = { openAPIV3Schema: object({ metadata: object({ name }), spec: object({ a: text }, spec) }, root) };
  const versions = ["v1", "v2"].map((each) => ({
    name: each,
    served: each === "v1",
    referenceable: each === referenceable,
    schema,
  }));
  return {
    apiVersion: "apiextensions.crossplane.io/v2",
    kind: "CompositeResourceDefinition",
    spec: { group: "example.com", names: { kind: "Widget", plural: "widgets" }, versions, ...more },
  };
}

test.each([
  [{ root: { "x-kubernetes-validations": [{ rule: "has(self.spec.a)" }] } }, ["validation-added"]],
  [{ name: { maxLength: 20 } }, ["bound-narrowed metadata.name"]],
  [{ referenceable: "v2" }, ["storage-changed"]],
  [{ more: { defaultCompositionUpdatePolicy: "Manual" } }, ["default-changed spec.crossplane.compositionUpdatePolicy"]],
  [{ spec: { required: ["a"] } }, ["field-required spec.a"]],
  [{ name: { maxLength: 64, pattern: "^a" }, root: { required: ["status"] } }, []],
  [{ spec: { default: {}, "x-kubernetes-map-type": "atomic", anyOf: [{ required: ["a"] }] } }, []],
])("an XRD is compared as the CRD that Crossplane makes of it: %j", async (edit, changes) => {
  expect(await changesBetween(xrd({}), xrd(edit))).toEqual(changes);
});

test("tsc refuses the old code after each breaking change, and only then", async () => {
  const chosen = cases.filter(({ code }) => code);
  const project = testProject();
  for (const side of SIDES) {
    project.write({ [`${side}.yaml`]: yamlOf(...crdsOf(side, chosen)) });
    await generateIn(project, { sources: [`${side}.yaml`], out: `${side}/generated` });
    for (const { kind, code } of chosen) {
      const module = `import * as nested from "./generated/example.com/v1/kinds/${kind}.js";`;
      project.write({ [`${side}/${kind}.ts`]: `${module}\nexport const Kind = nested.${kind};\n${code};\n` });
    }
  }
  const failed = new Set((await project.tsc(["before/*.ts", "after/*.ts"])).match(/^[^\s(]+/gm));
  const wanted = chosen.filter(({ breaking }) => breaking).map(({ kind }) => `after/${kind}.ts`);
  expect([...failed].sort()).toEqual(wanted.sort());
});

/** What is stored after the applies, with the replicas that `/scale` shows if `withScale`. */
async function outcome(
  cluster: Cluster,
  side: Side,
  kind: string,
  name: string,
  bodies: readonly object[],
  withScale = false,
) {
  const apiVersion = `${side}.example.com/v1`;
  const path = `/apis/${apiVersion}/namespaces/default/${kind.toLowerCase()}s/${name}`;
  for (const [index, body] of bodies.entries()) {
    const manifest = { apiVersion, kind, metadata: { name }, ...body };
    const query = `?fieldManager=m${index}&force=true`;
    const reply = await cluster.request("PATCH", path + query, manifest, "application/apply-patch+yaml");
    if (reply.status >= 300) return "refused";
  }
  const { spec, status } = (await cluster.request("GET", path)).body;
  return { spec, status, scale: withScale && (await cluster.request("GET", `${path}/scale`)).body.spec };
}

// Each side has a group of its own, so that no test has to wait for a server to notice an upgrade.
describeOnCluster("a server agrees", {}, (cluster) => {
  const chosen = cases.filter(({ applies, gains }) => applies ?? gains);
  beforeAll(() => cluster().installCrds(SIDES.flatMap((side) => crdsOf(side, chosen, `${side}.example.com`))));

  test.each(chosen)("$title", async ({ kind, applies, gains, breaking, before: old }) => {
    const onBoth = (name: string, bodies: readonly object[]) =>
      Promise.all(
        SIDES.map((side) =>
          outcome(cluster(), side, kind, name, bodies, JSON.stringify(old ?? {}).includes('"scale"')),
        ),
      );
    if (applies) {
      const [before, after] = await onBoth("usual", applies);
      expect(before).not.toBe("refused");
      if (breaking) expect(after).not.toEqual(before);
      else expect(after).toEqual(before);
    }
    if (gains) expect(await onBoth("gained", [gains])).toEqual(["refused", expect.objectContaining(gains)]);
  });

  test("another plural is another CRD, whose objects the old URL does not reach", async () => {
    const before = sampleCrd("Mouse", undefined, { group: "before.example.com" });
    const renamed = (group: string) => ({
      ...before,
      metadata: { name: `mice.${group}` },
      spec: { ...before.spec, group, names: { kind: "Mouse", plural: "mice" } },
    });
    await cluster().installCrds([before, renamed("after.example.com")]);
    const outcomes = await Promise.all(SIDES.map((side) => outcome(cluster(), side, "Mouse", "a", [{}])));
    expect(outcomes.map((each) => each === "refused")).toEqual([false, true]);
    expect(await changesBetween(before, renamed("before.example.com"))).toEqual(["plural-changed"]);
  });

  test("a list can select only by the fields that the CRD names", async () => {
    const versions = [{ selectableFields: [{ jsonPath: ".spec.a" }] }];
    await cluster().installCrds([sampleCrd("Selectable", undefined, { versions }), sampleCrd("Plain")]);
    const statusOf = async (plural: string) =>
      (await cluster().request("GET", `/apis/example.com/v1/${plural}?fieldSelector=spec.a%3Dx`)).status;
    expect([await statusOf("selectables"), await statusOf("plains")]).toEqual([200, 400]);
    const [selectable, plain] = [sampleCrd("Widget", undefined, { versions }), sampleCrd("Widget")];
    expect(await changesBetween(selectable, plain)).toEqual(["selector-removed"]);
    expect(await changesBetween(plain, selectable)).toEqual(["selector-added"]);
  });

  test("a change of scope is refused as an upgrade", async () => {
    await cluster().installCrds([sampleCrd("Scoped")]);
    await expect(cluster().installCrds([sampleCrd("Scoped", undefined, { scope: "Cluster" })])).rejects.toThrow(
      /immutable/,
    );
  });
});
