import fc from "fast-check";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { toJson, toYaml, unstructured } from "../../src/index.js";
import { parseJson } from "../../src/base/json-text.js";
import { Trait } from "../scenarios/kinds.js";
import { describeOnCluster } from "../support/describe-cluster.js";

const awkward = [
  "y",
  "No",
  "null",
  "~",
  "0755",
  "1e3",
  "1:30",
  "a: b",
  "a #b",
  "- a",
  "a:",
  "",
  " a",
  "\u0085",
  "k".repeat(1100),
  "2026-01-01",
  "/a",
  "_1",
];
const lines = fc
  .array(fc.constantFrom("a", "", " b", "c ", "# d", "- e", "\t", "é", "---"), { maxLength: 4 })
  .map((parts) => parts.join("\n"));
const text = fc.oneof(fc.constantFrom(...awkward), lines, fc.string({ unit: "binary", maxLength: 5 }));
const scalar = fc.oneof(text, fc.constantFrom(null, true, 0, -1.5, 1e-7, 1.5e300, 9007199254740993n, -(2n ** 63n)));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    scalar,
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(text, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const values = fc.sample(value, { seed: 1, numRuns: 1500 });
const config = unstructured({ apiVersion: "example.com/v1", kind: "Sample", metadata: { name: "s" }, values });

test("toJson writes every value exactly", () => {
  expect(parseJson(toJson(config))).toEqual(config.toJSON());
  expect(toJson(Trait("t", "prod").withSpec({ big: 9007199254740993n }))).toContain('\n    "big": 9007199254740993\n');
});

test("toYaml writes what a person would", () => {
  expect(
    toYaml(ConfigMap("a", "prod").withData({ image: "web:1", on: "1", page: "one\n\ntwo\n" }), { list: [{ a: [] }] }),
  ).toBe(
    'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: prod\ndata:\n  image: web:1\n  "on": "1"\n  page: |\n    one\n\n    two\n---\nlist:\n- a: []\n',
  );
});

describeOnCluster("kubectl", {}, (cluster) => {
  test("reads toYaml's output back to the same values", async () => {
    const command = ["label", "--local", "-f", "-", "-o", "json", "read=yes"];
    const { stdout, stderr } = await cluster().kubectl(command, { input: toYaml(config) });
    expect(stderr).toBe("");
    expect(parseJson(stdout)).toEqual(config.withLabels({ read: "yes" }).toJSON());
  });
});
