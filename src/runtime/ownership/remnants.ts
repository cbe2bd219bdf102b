import { EMPTY, leavesOf, pathsOf, type FieldSet } from "../../fieldpath/field-set.js";
import { formatPath, type Path } from "../../fieldpath/path.js";
import type { ApiErrorCause } from "../../http/api-error.js";
import type { Entry } from "../../merge/managed-fields.js";
import type { Conflict } from "./conflicts.js";

/**
 * The fields by which other owners keep part of something that an apply drops, where the server found fault with what
 * is left. `before` and `after` are the applier's fields.
 */
export function remnantsBlamed(
  causes: readonly ApiErrorCause[],
  before: FieldSet,
  after: FieldSet = EMPTY,
  others: readonly Entry[],
): Conflict[] {
  const blamed = causes.map(({ field }) => `${field.replace(/\[.*?\]/g, "")}.`);
  const isBlamed = (path: Path): boolean => {
    const names = path.map((step) => (step.startsWith("f:") ? `${step.slice(2)}.` : "")).join("");
    return blamed.some((field) => field.startsWith(names) || names.startsWith(field));
  };
  return others.flatMap(({ manager, operation, subresource, fields }) =>
    [...droppedButHeld(before, after, fields, [])]
      .filter(([path]) => isBlamed(path))
      .flatMap(([path, held]) => [...pathsOf(leavesOf(held), path)])
      .map((leaf) => ({ manager, operation, subresource, path: formatPath(leaf) })),
  );
}

function* droppedButHeld(before: FieldSet, after: FieldSet, theirs: FieldSet, path: Path): Generator<[Path, FieldSet]> {
  for (const [step, ours] of before.children) {
    const held = theirs.children.get(step);
    if (!held || ours.children.size === 0) continue;
    const kept = after.children.get(step);
    if (kept) yield* droppedButHeld(ours, kept, held, [...path, step]);
    else yield [[...path, step], held];
  }
}
