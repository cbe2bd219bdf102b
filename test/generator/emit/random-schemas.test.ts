// @module-tag slow
import fc from "fast-check";
import { expect, test } from "vitest";
import { setterNames } from "../../../src/schema/setter-names.js";
import { keyedList, object, sampleCrd } from "../../support/sample-crds.js";
import { generateIn, testProject } from "../../support/test-project.js";

/** A schema, a value that fits it, and how its setter takes that value. */
interface Shape {
  readonly schema: object;
  readonly value: unknown;
  readonly spread?: boolean;
}

const AWKWARD = [
  ...[
    "a",
    "A",
    "a_b",
    "aB",
    "a-b",
    "a.b",
    "",
    " ",
    "1",
    "01",
    "$",
    "$ref",
    "_",
    "class",
    "default",
    "new",
    "get",
    "名",
    "😀",
  ],
  ...[
    "constructor",
    "toString",
    "valueOf",
    "__proto__",
    "toJSON",
    "then",
    "length",
    "with",
    "without",
    "when",
    "merge",
    "withA",
  ],
  ...[
    "spec",
    "Spec",
    "specBuilder",
    "metadata",
    "object",
    "date",
    "*/",
    "`${x}`",
    '"',
    "'",
    "\\",
    "\n",
    "\u2028",
    "\u202e",
    "\x1b[2J",
  ],
  ...["// @ts-nocheck", "@internal", "*/ throw 1; /*", "../../x"],
];
const word = fc.oneof(
  { arbitrary: fc.constantFrom(...AWKWARD), weight: 4 },
  fc.string({ unit: "grapheme", maxLength: 4 }),
);
const leaf = (schema: object, value: fc.Arbitrary<unknown>) => value.map((each): Shape => ({ schema, value: each }));

function structOf(fields: [string, Shape][], more: object = {}): Shape {
  const pick = (part: "schema" | "value") => Object.fromEntries(fields.map(([name, shape]) => [name, shape[part]]));
  return { schema: object(pick("schema"), more), value: pick("value") };
}

const { fields } = fc.letrec<{ shape: Shape; fields: [string, Shape][] }>((tie) => ({
  fields: fc.uniqueArray(fc.tuple(word, tie("shape")), { selector: ([name]) => name, maxLength: 5 }),
  shape: fc
    .tuple(
      fc.oneof(
        { maxDepth: 3 },
        fc.oneof(
          leaf({ type: "string" }, word),
          leaf({ type: "boolean" }, fc.boolean()),
          leaf({ type: "integer", format: "int64" }, fc.integer()),
          leaf({ "x-kubernetes-int-or-string": true }, fc.oneof(word, fc.nat())),
          leaf({ "x-kubernetes-preserve-unknown-fields": true }, fc.tuple(word, fc.nat())),
          fc.tuple(word, word).map((values) => ({ schema: { type: "string", enum: values }, value: values[0] })),
          word.map((value) => ({
            schema: { type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" },
            value: [value],
            spread: true,
          })),
        ),
        tie("fields").map((each) => structOf(each)),
        tie("fields").map((each) =>
          structOf(each, { "x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-map-type": "atomic" }),
        ),
        tie("shape").map(({ schema, value }) => ({ schema: { type: "array", items: schema }, value: [value] })),
        fc.tuple(word, tie("shape")).map(([key, { schema, value }]) => ({
          schema: { type: "object", additionalProperties: schema },
          value: { [key]: value },
        })),
        fc.tuple(word, tie("fields")).map(([key, rest]) => {
          const item = structOf([...rest, [key, { schema: { type: "string" }, value: "k" }]], { required: [key] });
          return { schema: keyedList(item.schema, key), value: [item.value], spread: true };
        }),
      ),
      fc.record({ description: word, nullable: fc.boolean(), defaulted: fc.boolean() }),
    )
    .map(([shape, { defaulted, ...more }]) => ({
      ...shape,
      schema: { ...shape.schema, ...more, ...(defaulted && { default: shape.value }) },
    })),
}));

/** Without `as const`, the compiler widens a literal under a computed key. */
const code = (value: unknown) => `${JSON.stringify(value).replaceAll('"__proto__":', '["__proto__"]:')} as const`;

test("random schemas with awkward names give code that compiles, and values that round-trip", async () => {
  const samples = fc.sample(fields, { seed: Number(process.env.SEED ?? 20), numRuns: 80 });
  const project = testProject();
  const lines = samples.map((sample, index) => {
    const { schema, value } = structOf(sample);
    project.write({
      [`crds/${index}.json`]: JSON.stringify(sampleCrd(`K${index}`, {}, { root: object({ spec: schema }) })),
    });
    const methods = setterNames(sample.map(([name]) => name));
    const calls = sample.map(
      ([name, shape]) =>
        `[${JSON.stringify(methods.get(name))}](${code(shape.spread ? (shape.value as unknown[])[0] : shape.value)})`,
    );
    const start = `v1.K${index}("a", "b")`;
    return `[${start}.withSpec(${code(value)}), ${start}.withSpec((spec) => spec${calls.join("")}), v1.K${index}.from({ metadata: { name: "a" }, spec: ${code(value)} })],`;
  });
  project.write({
    "use.ts": `import * as v1 from "./generated/example.com/v1/index.js";\nexport const built: { toJSON(): { spec?: unknown } }[][] = [\n${lines.join("\n")}\n];\n`,
  });
  await generateIn(project);

  expect(await project.tsc(["generated", "use.ts"])).toBe("");
  const { built } = await import(project.path("use.ts"));
  for (const [index, sample] of samples.entries()) {
    const wanted = JSON.stringify(structOf(sample).value);
    for (const builder of built[index]) expect(JSON.stringify(builder.toJSON().spec ?? {})).toBe(wanted);
  }
  expect(Object.values(project.snapshot()).join("")).not.toMatch(/[^\P{Cc}\n]|[\u2028\u202e]/u);
});
