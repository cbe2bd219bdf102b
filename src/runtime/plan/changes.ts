import { fieldStep, formatPath, type Path } from "../../fieldpath/path.js";
import { UNOWNED_METADATA } from "../../merge/metadata.js";
import type { Owned } from "../../merge/ownership.js";
import { groupParts, partsOf, type Part } from "../../merge/parts.js";
import { jsonEqual, type Json, type JsonObject } from "../../base/json.js";
import { MASK } from "../../base/printable.js";
import type { Schema } from "../../schema/schema.js";
import { isSecret } from "../../cluster/identity.js";
import { ownershipChanges, type OwnershipChange } from "./ownership-changes.js";

/** One thing that an apply does. */
export type Change = ValueChange | OwnershipChange;

/** A value that is added, changed or removed, or a list whose items change places. A Secret's values are masked. */
export interface ValueChange {
  readonly type: "add" | "change" | "remove" | "reorder";
  /** As in `spec.containers[name="app"].image`. */
  readonly path: string;
  /** Absent for `add`. For `reorder`, the items' keys in their old order. */
  readonly before?: Json;
  /** Absent for `remove`. For `reorder`, the items' keys in their new order. */
  readonly after?: Json;
}

interface Difference extends Omit<ValueChange, "path"> {
  readonly path: Path;
}

/** What the server keeps for itself, and what only says which object this is. */
function content({ apiVersion, kind, ...object }: JsonObject): JsonObject {
  const metadata = Object.entries((object.metadata ?? {}) as JsonObject);
  return { ...object, metadata: Object.fromEntries(metadata.filter(([field]) => !UNOWNED_METADATA.includes(field))) };
}

export function changesBetween(schema: Schema, before: Owned, after: Owned): Change[] {
  const differences = [...differencesBetween(schema, content(before.object), content(after.object), [])];
  const secret = isSecret(after.object);
  const values = differences.map(({ path, ...change }): ValueChange => {
    const masked = secret && holdsSecretValues(path);
    return {
      ...change,
      path: formatPath(path),
      ...(masked && "before" in change && { before: MASK }),
      ...(masked && "after" in change && { after: MASK }),
    };
  });
  const cameOrWent = differences.filter(({ type }) => type === "add" || type === "remove").map(({ path }) => path);
  const byPath = (a: Change, b: Change): number => (a.path < b.path ? -1 : 1);
  return [...values.sort(byPath), ...ownershipChanges(before.entries, after.entries, cameOrWent).sort(byPath)];
}

export function holdsSecretValues([first, second, third]: Path): boolean {
  if (first === fieldStep("data") || first === fieldStep("stringData")) return true;
  // kubectl and others keep a whole manifest in an annotation, under names of their choosing.
  return second === fieldStep("annotations") && third !== undefined;
}

function* differencesBetween(
  schema: Schema,
  before: Json | undefined,
  after: Json | undefined,
  path: Path,
): Generator<Difference> {
  if (jsonEqual(before, after)) return;
  const [olds, news] = [before, after].map((value) => (value === undefined ? [] : partsOf(schema, value)));
  // An item comes or goes as one change; an object's fields do so one by one.
  const wholeItem = (before === undefined || after === undefined) && path.at(-1)?.startsWith("f:") === false;
  if (!olds || !news || wholeItem || olds.length + news.length === 0) {
    const type = before === undefined ? "add" : after === undefined ? "remove" : "change";
    yield { type, path, ...(before !== undefined && { before }), ...(after !== undefined && { after }) };
    return;
  }
  const [oldGroups, newGroups] = [groupParts(olds), groupParts(news)];
  for (const step of new Set([...oldGroups.keys(), ...newGroups.keys()])) {
    const [was, is] = [oldGroups.get(step), newGroups.get(step)];
    const valueOf = (group: Part[] | undefined): Json | undefined =>
      group && group.length > 1 ? group.map((part) => part.value) : group?.[0]?.value;
    yield* differencesBetween((was ?? is)?.[0].schema ?? schema, valueOf(was), valueOf(is), [...path, step]);
  }
  if (schema.type !== "list") return;
  const order = (of: typeof oldGroups, other: typeof oldGroups): string[] =>
    [...of.keys()].filter((step) => other.has(step)).map((step) => formatPath([step]));
  const [oldOrder, newOrder] = [order(oldGroups, newGroups), order(newGroups, oldGroups)];
  if (!jsonEqual(oldOrder, newOrder)) yield { type: "reorder", path, before: oldOrder, after: newOrder };
}
