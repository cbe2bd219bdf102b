// Runs with no fault differ in passwords, times and generated names. A template is what they have in common.
import type { Path, Step } from "../../../fieldpath/path.js";
import { ANY_STEP } from "./ignored.js";
import { BEHIND, type Branch, type Tree } from "./tree.js";

export type Template = string | Varying | Shape;

/** A leaf that may hold anything. */
export interface Varying {
  readonly samples: readonly string[];
}

export interface Shape {
  readonly named: ReadonlyMap<Step, Template>;
  /** Parts whose step varies, each with the one that it had in the first run. */
  readonly unnamed: readonly (readonly [Step, Template])[];
}

/** `ANY_STEP` in a path stands for a step that varies, but the first step is always an object's own. */
export type Difference = { readonly path: Path } & (
  | { readonly type: "missing" | "extra" }
  | { readonly type: "value"; readonly actual: Tree; readonly expected: Template }
  | { readonly type: "unequal"; readonly other: Path }
);

/** The runs differ in more than values and names. */
export class Unrepeatable extends Error {
  readonly path: Path;

  constructor(path: Path) {
    super("The runs differ.");
    this.path = path;
  }
}

/** Shorter values may be equal by chance. */
const SHORTEST_COPY = 8;

export function learn(trees: readonly Tree[], path: Path = []): Template {
  if (trees.every((tree) => typeof tree === "string")) {
    const [first = ""] = trees;
    return first !== BEHIND && trees.every((tree) => tree === first) ? first : { samples: trees };
  }
  if (!trees.every((tree) => typeof tree === "object")) throw new Unrepeatable(path);
  const named = new Map<Step, Template>();
  for (const step of trees[0]?.keys() ?? []) {
    const parts = trees.flatMap((tree) => tree.get(step) ?? []);
    if (parts.length === trees.length) named.set(step, learn(parts, [...path, step]));
  }
  const [first = [], ...others] = trees.map((tree) => [...tree].filter(([step]) => !named.has(step)));
  const uneven = others.find((rest) => rest.length !== first.length);
  if (uneven) {
    const [[step] = [ANY_STEP]] = uneven.length > first.length ? uneven : first;
    throw new Unrepeatable([...path, step]);
  }
  const unnamed = first.map(([step, tree]): [Step, Template] => {
    const likes = others.flatMap((rest) => takeClosest(learn([tree]), rest)?.[1] ?? []);
    return [step, learn([tree, ...likes], [...path, step])];
  });
  return { named, unnamed };
}

export function differences(template: Template, tree: Tree): Difference[] {
  const found: Difference[] = [];
  /** Leaves that were equal in every run are copies of one value, and must be equal in this run too. */
  const copies = new Map<string, { readonly path: Path; readonly value: string }>();

  function compare(expected: Template, actual: Tree, path: Path, isSurePair: boolean): void {
    if (typeof expected === "object" && "named" in expected && typeof actual === "object") {
      return compareParts(expected, actual, path, isSurePair);
    }
    if (!isVarying(expected) || typeof actual !== "string") {
      if (expected !== actual) found.push({ type: "value", path, actual, expected });
      return;
    }
    if (!isSurePair || isTime(expected) || expected.samples.some(({ length }) => length < SHORTEST_COPY + 2)) return;
    const origin = expected.samples.join();
    const first = copies.get(origin);
    if (!first) copies.set(origin, { path, value: actual });
    else if (first.value !== actual) found.push({ type: "unequal", path, other: first.path });
  }

  function compareParts({ named, unnamed }: Shape, actual: Branch, path: Path, isSurePair: boolean): void {
    for (const [step, expected] of named) {
      const part = actual.get(step);
      if (part === undefined) found.push({ type: "missing", path: [...path, step] });
      else if (part !== expected) compare(expected, part, [...path, step], isSurePair);
    }
    const rest = [...actual].filter(([step]) => !named.has(step));
    const pathTo = (step: Step): Path => [...path, path.length > 0 && unnamed.length > 0 ? ANY_STEP : step];
    // Exact matches go first, so that a part which is missing does not take another's.
    const unmatched = unnamed.length > 1 ? unnamed.filter(([, expected]) => !takeClosest(expected, rest, 0)) : unnamed;
    for (const [step, expected] of unmatched) {
      const part = takeClosest(expected, rest);
      if (part) compare(expected, part[1], pathTo(step), isSurePair && unnamed.length === 1);
      else found.push({ type: "missing", path: pathTo(step) });
    }
    for (const [step] of rest) found.push({ type: "extra", path: pathTo(step) });
  }

  compare(template, tree, [], true);
  return found;
}

/** Takes the first of the parts that differ least from a template out of their list. */
function takeClosest(template: Template, parts: [Step, Tree][], limit = Infinity): [Step, Tree] | undefined {
  if (parts.length === 1 && limit === Infinity) return parts.pop();
  const distances = parts.map(([, part]) => differences(template, part).length);
  const least = Math.min(...distances);
  return least <= limit ? parts.splice(distances.indexOf(least), 1)[0] : undefined;
}

function isVarying(template: Template): template is Varying {
  return typeof template === "object" && "samples" in template;
}

/** It holds a date and a time, or a count of seconds or milliseconds since 1970. */
export function isTime({ samples }: Varying): boolean {
  return samples.every((sample) => /\d\d:\d\d:\d\d|^"?[12]\d{9}(\d{3}|\.\d+)?"?$/.test(sample));
}

/** The leaves that vary, and that the same path finds in every run. */
export function* varyingLeaves(template: Template, path: Path = []): Generator<[Path, Varying]> {
  if (typeof template === "string") return;
  if (isVarying(template)) yield [path, template];
  else for (const [step, part] of template.named) yield* varyingLeaves(part, [...path, step]);
}

/** How many values and names are not compared. */
export function freedomOf(template: Template): number {
  if (typeof template === "string") return 0;
  if (isVarying(template)) return 1;
  const parts = [...template.named, ...template.unnamed];
  return parts.reduce((sum, [, part]) => sum + freedomOf(part), template.unnamed.length);
}
