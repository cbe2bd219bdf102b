import fc from "fast-check";
import { expect, test } from "vitest";
import { at, cut, difference, intersection, isEmptySet, leavesOf } from "../../src/fieldpath/field-set.js";
import { pathsOf, setsEqual, union, type FieldSet } from "../../src/fieldpath/field-set.js";
import type { Path } from "../../src/fieldpath/path.js";
import { crowdedPaths, SEEDED, setOf } from "./arbitraries.js";

const spell = (paths: Iterable<Path>) => [...new Set(Array.from(paths, (path) => path.join(" ")))].sort();
const startsWith = (path: Path, prefix: Path) => prefix.every((step, index) => path[index] === step);
const has = (paths: Path[], path: Path) => paths.some((other) => other.join(" ") === path.join(" "));

/** The set holds these paths, and no branch that leads to none. */
function expectPaths(set: FieldSet, paths: Path[]): void {
  expect(spell(pathsOf(set))).toEqual(spell(paths));
  expect(setsEqual(set, setOf(paths))).toBe(true);
  expect(isEmptySet(set)).toBe(paths.length === 0);
}

test("set operations agree with those on plain lists of paths", () => {
  const property = fc.property(crowdedPaths, crowdedPaths, (a, b) => {
    expectPaths(union(setOf(a), setOf(b)), [...a, ...b]);
    expectPaths(
      intersection(setOf(a), setOf(b)),
      a.filter((path) => has(b, path)),
    );
    expectPaths(
      difference(setOf(a), setOf(b)),
      a.filter((path) => !has(b, path)),
    );
    expect(setsEqual(setOf(a), setOf(b))).toBe(spell(a).join() === spell(b).join());
  });
  fc.assert(property, SEEDED);
});

test("`at` and `cut` split a set at a path", () => {
  const property = fc.property(crowdedPaths, crowdedPaths, (paths, [prefix = ["f:a"]]) => {
    const below = paths.filter((path) => startsWith(path, prefix));
    expectPaths(
      at(setOf(paths), prefix),
      below.map((path) => path.slice(prefix.length)),
    );
    expectPaths(
      cut(setOf(paths), prefix),
      paths.filter((path) => !below.includes(path)),
    );
  });
  fc.assert(property, SEEDED);
});

test("the leaves are the members that have none below them", () => {
  const property = fc.property(crowdedPaths, (paths) => {
    const isLeaf = (path: Path) => !paths.some((other) => other.length > path.length && startsWith(other, path));
    expectPaths(leavesOf(setOf(paths)), paths.filter(isLeaf));
  });
  fc.assert(property, SEEDED);
});
