import fc from "fast-check";
import { under, unionOf } from "../../src/fieldpath/field-set.js";
import { fieldStep, indexStep, keyStep, valueStep, type Path } from "../../src/fieldpath/path.js";

export const SEEDED = { seed: 1, numRuns: 300 };

const awkward = fc.constantFrom(
  "",
  ".",
  "a.b/c",
  "0",
  "__proto__",
  '"',
  "\\",
  "]",
  "[a=1]",
  ",",
  "=",
  "<&>",
  "\u2028",
  "\x1b",
  "e-7",
);
const text = fc.oneof(awkward, fc.string({ maxLength: 5 }), fc.string({ unit: "binary", maxLength: 3 }));
const scalar = fc.oneof(text, fc.integer(), fc.boolean(), fc.constantFrom(1.5, 1e-7, 1e21, 9007199254740993n));

const anyStep = fc.oneof(
  text.map(fieldStep),
  fc.array(fc.tuple(text, scalar), { minLength: 1, maxLength: 3 }).map((pairs) => keyStep(Object.fromEntries(pairs))),
  scalar.map(valueStep),
  fc.nat(20).map(indexStep),
);

export const anyPath = fc.array(anyStep, { minLength: 1, maxLength: 4 });

/** Paths over so few steps that two lists of them overlap, and hold one another's prefixes. */
export const crowdedPaths = fc.array(fc.array(fc.constantFrom("f:a", "f:b", 'v:"c"'), { minLength: 1, maxLength: 3 }));

export const setOf = (paths: readonly Path[]) => unionOf(paths.map((path) => under(path)));
