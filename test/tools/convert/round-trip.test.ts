// @module-tag slow
import fc from "fast-check";
import { toJson } from "gen-applyconfig";
import { expect, onTestFinished, test } from "vitest";
import { Project } from "../../support/project.js";
import { compiledExports } from "../compile.js";
import { crd } from "../objects.js";

const FIELDS = ["spec", "default", "class", "a-b", "aB", "x.y/z", "__proto__", "$ref", "1st", "", "größe", "labels"];
const PIECES = ["\n", "\n", "\r\n", "`", "${", "\\", '"', "'", " ", "\t", "/*", "//", "/", "a", "\u2028", "\0", "😀"];

const name = fc.constantFrom(...FIELDS, "with", "merge", "await", "name");
const text = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 12 });
const integer = fc.oneof(fc.integer(), fc.constantFrom(2n ** 63n - 1n, -(2n ** 60n)));
const objectOf = (entries: (readonly [string, unknown])[]) => Object.fromEntries(entries);
const mapOf = (values: fc.Arbitrary<unknown>) => fc.array(fc.tuple(name, values), { maxLength: 2 }).map(objectOf);
const freeForm = mapOf(fc.oneof(text, integer, fc.constant(null), fc.array(mapOf(text), { maxLength: 2 })));

/** A schema, and the values that fit it. */
interface Shape {
  readonly schema: Record<string, unknown>;
  readonly values: fc.Arbitrary<unknown>;
}

const OPEN = { "x-kubernetes-preserve-unknown-fields": true };
const list = (type: string, items: object) => ({ type: "array", items, "x-kubernetes-list-type": type });

function objectShape(fields: [string, Shape][], open: boolean): Shape {
  const members = [...fields.map(([key, { values }]) => values.map((value) => [key, value] as const))];
  if (open) members.push(text.map((value) => ["beyond the schema", value] as const));
  const properties = objectOf(fields.map(([key, { schema }]) => [key, schema]));
  return {
    schema: { type: "object", properties, ...(open && OPEN) },
    values: fc.tuple(...members.map((it) => fc.option(it))).map((some) => objectOf(some.filter((it) => it !== null))),
  };
}

const leaves = fc.constantFrom<Shape>(
  { schema: { type: "string" }, values: text },
  { schema: { type: "string", nullable: true }, values: fc.option(text, { freq: 2 }) },
  { schema: { type: "integer", format: "int64" }, values: integer },
  { schema: { type: "number" }, values: fc.constantFrom(0, -1.5, 1e-7, 2 ** 40) },
  { schema: { type: "object", ...OPEN }, values: freeForm },
  { schema: list("set", { type: "string" }), values: fc.uniqueArray(text, { maxLength: 2 }) },
);

function shapes(depth: number): fc.Arbitrary<Shape> {
  if (depth === 0) return leaves;
  const inner = shapes(depth - 1);
  const keyed = ({ schema, values }: Shape): Shape => ({
    schema: {
      ...list("map", { type: "object", required: ["id"], properties: { id: { type: "string" }, value: schema } }),
      "x-kubernetes-list-map-keys": ["id"],
    },
    values: fc.array(values, { maxLength: 2 }).map((all) => all.map((value, index) => ({ id: `${index}`, value }))),
  });
  return fc.oneof(
    leaves,
    { arbitrary: objects(inner), weight: 3 },
    inner.map(keyed),
    inner.map(({ schema, values }) => ({ schema: list("atomic", schema), values: fc.array(values, { maxLength: 2 }) })),
    inner.map(({ schema, values }) => ({
      schema: { type: "object", additionalProperties: schema },
      values: mapOf(values),
    })),
  );
}

function objects(inner: fc.Arbitrary<Shape>): fc.Arbitrary<Shape> {
  const fields = fc.uniqueArray(fc.tuple(name, inner), { selector: ([key]) => key, minLength: 1, maxLength: 4 });
  return fc.tuple(fields, fc.nat(4)).map(([chosen, open]) => objectShape(chosen, open === 0));
}

/** JSON is YAML too. Some of its lines get a numbered comment above them, and some at their end. */
function commented(json: string): string {
  const lines = json.split("\n").map((line, at) => [line, `# note${at}.\n${line}`, `${line} # note${at}.`][at % 3]);
  return lines.join("\n");
}

const notesIn = (code: string) => code.match(/note\d+\./g)!.sort();

test("random objects of random CRDs convert to code that compiles, builds the same objects and has every comment", async () => {
  const seed = Number(process.env.SEED ?? 6);
  const undeclaredInt64 = objectShape([["big", { schema: { type: "integer" }, values: integer }]], false);
  const roots = [undeclaredInt64, ...fc.sample(objects(shapes(3)), { seed, numRuns: 25 })];
  const crds = roots.map(({ schema }, index) => crd("example.com", `Kind${index}`, {}, { root: schema }));
  const manifests = roots.flatMap(({ values }, index) =>
    fc.sample(values, { seed, numRuns: 6 }).map((fields, number) => ({
      apiVersion: "example.com/v1",
      kind: `Kind${index}`,
      metadata: { name: `n${number}`, ...(number > 0 && { namespace: "a" }), labels: { app: "web" } },
      ...(fields as object),
    })),
  );
  const project = new Project({ "crds.json": toJson(crds), "objects.yaml": commented(toJson(manifests)) });
  onTestFinished(() => project.remove());

  expect(await project.cli(["crds.json"])).toMatchObject({ code: 0 });
  const { stdout, ...rest } = await project.cli(["convert", "objects.yaml", "--schemas", "crds.json"]);
  expect(rest).toEqual({ code: 0, stderr: "" });
  for (const form of ["=>", "\\x20\n", ".from(", ".with(", '["with_', '["__proto__"]']) expect(stdout).toContain(form);
  expect(notesIn(stdout)).toEqual(notesIn(project.read("objects.yaml")));
  // Saving the file as an editor on Windows might must change no value.
  project.write({ "objects.ts": stdout.replace(/[ \t]*\n/g, "\r\n") });
  const built = Object.values(await compiledExports(project, "objects.ts"));
  expect(built.map((builder) => builder.toJSON())).toEqual(manifests);
});
