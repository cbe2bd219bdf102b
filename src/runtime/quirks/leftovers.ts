// Symptom: an apply drops something, and it stays for ever with no owner.
// - A CRD has keyed a list that was atomic. The server does not pass the ownership of the list on to its items.
// - `serviceAccountName` was applied without its twin, from which the server restores it: see service-account-twin.ts.
// All versions.
import { isList, isObject, jsonEqual, member, type Json, type JsonObject } from "../../base/json.js";
import { parseJson } from "../../base/json-text.js";
import { at, branch, EMPTY, isEmptySet, LEAF, under, unionOf, type FieldSet } from "../../fieldpath/field-set.js";
import { fieldStep, keyStep, valueStep, type Path, type Step } from "../../fieldpath/path.js";
import { valueAt } from "../../fieldpath/value-at.js";
import type { Entry } from "../../merge/managed-fields.js";
import { schemaAtStep } from "../../merge/parts.js";
import { anySchema, type Schema } from "../../schema/schema.js";
import { podSpecPath } from "./pod-spec.js";

/** Fields that an apply leaves behind. They are the applier's if it owned the value at `path` as a whole before. */
export interface Leftover {
  readonly path: Path;
  readonly fields: FieldSet;
}

/** Whether the object has an account that the config does not name. Admission gives every Pod `default`. */
export function hasUnnamedAccount(object: JsonObject, body: JsonObject): boolean {
  const path = podSpecPath(body);
  const account = path && member(valueAt(object, path), "serviceAccountName");
  if (!path || !account || (body.kind === "Pod" && account === "default")) return false;
  return ["serviceAccountName", "serviceAccount"].every((field) => !member(valueAt(body, path), field));
}

/** An update that set the name was recorded as setting the twin too, so only an apply shows that the twin is wanted. */
export function leftoverAccount(body: JsonObject, others: readonly Entry[]): Leftover[] {
  const pod = podSpecPath(body) ?? [];
  const path = [...pod, fieldStep("serviceAccountName")];
  const twin = [...pod, fieldStep("serviceAccount")];
  const wantsIt = ({ fields, operation }: Entry): boolean =>
    at(fields, path).member || (operation === "Apply" && at(fields, twin).member);
  return others.some(wantsIt) ? [] : [{ path, fields: unionOf([under(path), under(twin)]) }];
}

/** What nobody owns in the keyed lists and sets in which `ours`, the fields of an apply, has items. */
export function leftoverItems(
  object: JsonObject,
  ours: FieldSet,
  others: readonly Entry[],
  schema: Schema = anySchema,
): Leftover[] {
  return [...itemizedLists(object, ours, [])].flatMap((path) => {
    const theirs = others.map(({ fields }) => at(fields, path));
    if (theirs.some(isWhole)) return [];
    const list = path.reduce((above, step) => schemaAtStep(above, step) ?? anySchema, schema);
    const fields = unowned(list, valueAt(object, path), unionOf([at(ours, path), ...theirs]));
    return isEmptySet(fields) ? [] : [{ path, fields: under(path, fields) }];
  });
}

export function isWhole({ member, children }: FieldSet): boolean {
  return member && children.size === 0;
}

function* itemizedLists(value: Json | undefined, { children }: FieldSet, path: Path): Generator<Path> {
  if (isList(value) && children.size > 0) yield path;
  for (const [step, child] of children) {
    if (child.children.size > 0) yield* itemizedLists(valueAt(value, [step]), child, [...path, step]);
  }
}

function unowned(schema: Schema, value: Json | undefined, owned: FieldSet): FieldSet {
  if (isEmptySet(owned)) return jsonEqual(value, schema.default) ? EMPTY : LEAF;
  const [sample] = owned.children.keys();
  if (sample === undefined) return EMPTY;
  const parts: [Step, Json][] = isList(value)
    ? value.map((item) => [stepLike(sample, item), item])
    : Object.entries(isObject(value) ? value : {}).map(([key, child]) => [fieldStep(key), child]);
  return branch(
    false,
    parts.map(([step, part]) => [step, unowned(schemaAtStep(schema, step) ?? anySchema, part, at(owned, [step]))]),
  );
}

/** The generated schema may still call the list atomic, so another item's step tells how items are keyed. */
function stepLike(sample: Step, item: Json): Step {
  if (!sample.startsWith("k:")) return valueStep(item);
  const keys = Object.keys(parseJson(sample.slice(2)) as JsonObject);
  return keyStep(Object.fromEntries(keys.map((key) => [key, member(item, key) ?? null])));
}
