import { describeObject } from "../../../cluster/identity.js";
import { hasStatus, withAdvice } from "../../../cluster/refusals.js";
import { EMPTY, leavesOf, pathsOf, type FieldSet } from "../../../fieldpath/field-set.js";
import { formatPath, type Path } from "../../../fieldpath/path.js";
import type { ApiErrorCause } from "../../../http/api-error.js";
import { isOwner, readEntries, type Entry } from "../../../merge/managed-fields.js";
import type { Intent } from "../../intent/intent.js";
import type { Tables } from "../../intent/tables.js";
import { conflictLines, type Conflict } from "../../ownership/conflicts.js";
import { saysImmutable } from "../../quirks/immutable-fields.js";
import type { Turn } from "../../writer/turn.js";
import { mergeOnClient } from "./repair.js";

/** A server finds fault with a CRD's conversion under the names that these fields had in v1beta1. */
const FORMER_NAMES = /^spec\.conversion\.(webhookClientConfig|conversionReviewVersions)\b.*/;

/** The server says only what is missing, not that another manager holds the rest of something that we dropped. */
export async function withRemnants(tables: Tables, turn: Turn, intent: Intent, refusal: unknown): Promise<unknown> {
  if (!hasStatus(refusal, 422) || refusal.causes.length === 0 || saysImmutable(refusal)) return refusal;
  const stored = await turn.read().catch(() => undefined);
  const entries = readEntries(stored ?? {});
  const isOurs = (entry: Entry): boolean =>
    isOwner(entry, { manager: turn.manager, operation: "Apply", subresource: intent.subresource });
  const before = entries.find(isOurs);
  const others = entries.filter((entry) => entry !== before);
  const kind = before && others.length > 0 ? await tables.forProof(intent, turn.signal) : undefined;
  if (!stored || !before || !kind) return refusal;
  const after = mergeOnClient(kind, stored, intent, turn.manager).entries.find(isOurs);
  const remnants = remnantsBlamed(refusal.causes, before.fields, after?.fields, others);
  if (remnants.length === 0) return refusal;
  const lines = [
    `The config drops part of ${describeObject(turn.ref)}, but what other managers own there stays, and is invalid alone:`,
    ...conflictLines(remnants),
    "Keep that part, or have them drop their fields.",
  ];
  return withAdvice(refusal, lines.join("\n"));
}

/**
 * The fields by which other owners keep part of something that an apply drops, where the server found fault with what
 * is left. `before` and `after` are the applier's fields.
 */
function remnantsBlamed(
  causes: readonly ApiErrorCause[],
  before: FieldSet,
  after: FieldSet = EMPTY,
  others: readonly Entry[],
): Conflict[] {
  const blamed = causes.map(
    ({ field }) => `${field.replace(FORMER_NAMES, "spec.conversion.webhook").replace(/\[.*?\]/g, "")}.`,
  );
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
