import type { Path, Step } from "./path.js";

/** An immutable set of paths, as a tree. No child is ever an empty set. */
export interface FieldSet {
  /** Whether the path that leads here is itself in the set. */
  readonly member: boolean;
  readonly children: ReadonlyMap<Step, FieldSet>;
}

const NO_CHILDREN: ReadonlyMap<Step, FieldSet> = /*@__PURE__*/ new Map();
export const EMPTY: FieldSet = { member: false, children: NO_CHILDREN };
export const LEAF: FieldSet = { member: true, children: NO_CHILDREN };

export function isEmptySet(set: FieldSet): boolean {
  return !set.member && set.children.size === 0;
}

/** A set from its children; empty ones are left out. */
export function branch(member: boolean, children: Iterable<readonly [Step, FieldSet]>): FieldSet {
  const kept = new Map<Step, FieldSet>();
  for (const [step, child] of children) if (!isEmptySet(child)) kept.set(step, child);
  if (kept.size === 0) return member ? LEAF : EMPTY;
  return { member, children: kept };
}

export function mapChildren(set: FieldSet, member: boolean, map: (child: FieldSet, step: Step) => FieldSet): FieldSet {
  return branch(
    member,
    Array.from(set.children, ([step, child]) => [step, map(child, step)]),
  );
}

/** The set that holds `below` under `path`, and nothing else. */
export function under(path: Path, below: FieldSet = LEAF): FieldSet {
  return path.reduceRight((set, step) => branch(false, [[step, set]]), below);
}

/** The part of the set at and below `path`, relative to it. */
export function at(set: FieldSet, path: Path): FieldSet {
  return path.reduce((current, step) => current.children.get(step) ?? EMPTY, set);
}

/** The set without `path` and all below it. */
export function cut(set: FieldSet, path: Path): FieldSet {
  return difference(set, under(path, at(set, path)));
}

export function union(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmptySet(a)) return b;
  if (isEmptySet(b)) return a;
  const children = new Map(a.children);
  for (const [step, child] of b.children) children.set(step, union(children.get(step) ?? EMPTY, child));
  return { member: a.member || b.member, children };
}

export function unionOf(sets: readonly FieldSet[]): FieldSet {
  return sets.reduce(union, EMPTY);
}

export function intersection(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmptySet(b)) return EMPTY;
  return mapChildren(a, a.member && b.member, (child, step) => intersection(child, b.children.get(step) ?? EMPTY));
}

export function difference(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmptySet(b)) return a;
  return mapChildren(a, a.member && !b.member, (child, step) => difference(child, b.children.get(step) ?? EMPTY));
}

export function setsEqual(a: FieldSet, b: FieldSet): boolean {
  if (a.member !== b.member || a.children.size !== b.children.size) return false;
  for (const [step, child] of a.children) if (!setsEqual(child, b.children.get(step) ?? EMPTY)) return false;
  return true;
}

/** Every member, parents first, in an order that does not depend on how the set was made. */
export function* pathsOf(set: FieldSet, prefix: Path = []): Generator<Path> {
  if (set.member) yield prefix;
  for (const step of [...set.children.keys()].sort())
    yield* pathsOf(set.children.get(step) ?? EMPTY, [...prefix, step]);
}

/** The members that have none below them. */
export function leavesOf(set: FieldSet): FieldSet {
  return set.children.size === 0 ? set : mapChildren(set, false, leavesOf);
}
