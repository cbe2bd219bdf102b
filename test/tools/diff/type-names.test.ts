import fc from "fast-check";
import { expect, test } from "vitest";
import { readCrd } from "../../../src/openapi/read-crd.js";
import { compareKinds } from "../../../src/tools/diff/compare-kinds.js";
import { compareTypeNames } from "../../../src/tools/diff/compare-names.js";
import { compareSchemas } from "../../../src/tools/diff/compare-schemas.js";
import { object, sampleCrd, text } from "../../support/sample-crds.js";

// Few names and few leaves, so that objects are often equal and their names often clash.
const name = fc.constantFrom("a", "b", "c");
const { schema } = fc.letrec<{ schema: object }>((tie) => ({
  schema: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom<object>(text, { ...text, description: "Other." }, object({ a: text }), object({ b: text })),
    fc.constant({ type: "object", "x-kubernetes-preserve-unknown-fields": true }),
    tie("schema").map((items) => ({ type: "array", items })),
    fc.dictionary(name, tie("schema")).map((properties) => object(properties)),
  ),
}));

test("diff finds every renamed type that naming both sides in full does", () => {
  let renames = 0;
  const agrees = fc.property(fc.dictionary(name, schema), name, schema, schema, (rest, field, was, is) => {
    const read = (edited: object) => readCrd(sampleCrd("A", { ...rest, [field]: edited }))[0]!;
    const [before, after] = [read(was), read(is)];
    const { objects } = compareSchemas(before.schema, after.schema, { lossy: undefined, inline: true });
    const wanted = compareTypeNames(before, after, objects);
    renames += wanted.length;
    expect(compareKinds(before, after).filter(({ verdict }) => verdict[0] === "name-changed")).toEqual(wanted);
  });
  fc.assert(agrees, { seed: 1, numRuns: 2000 });
  expect(renames).toBeGreaterThan(20);
});
