import { groupBy } from "../../base/group-by.js";
import { parseJson } from "../../base/json-text.js";
import { isList, isObject, member, withMember, type Json, type JsonObject } from "../../base/json.js";
import { branch, EMPTY, isEmptySet, leavesOf, pathsOf, type FieldSet } from "../../fieldpath/field-set.js";
import { MASK } from "../../base/printable.js";
import { fieldStep, formatPath, indexStep, keyStep, valueStep, type Path, type Step } from "../../fieldpath/path.js";
import { holdsSecretValues } from "../../runtime/plan/changes.js";
import { isSecret } from "../../cluster/identity.js";
import { schemaAtStep } from "../../merge/parts.js";
import { objectMetaSchema } from "../../schema/object-meta.js";
import { isAtomic, type Schema } from "../../schema/schema.js";

/** A value, who owns it, and the same for what it holds. */
export interface OwnedNode<Owner> {
  readonly path: Path;
  /** Of a scalar or an empty collection; masked if it is a Secret's. */
  readonly value?: Json;
  readonly children: readonly OwnedNode<Owner>[];
  readonly owners: readonly Owner[];
  /** It is part of a value that is owned whole, and has that value's owners. */
  readonly inherited: boolean;
  /** A server records no owner for the fields that name an object, or that it sets itself. */
  readonly tracked: boolean;
}

export interface OwnedTree<Owner> {
  readonly root: OwnedNode<Owner>;
  /** What is owned but not in the object, as are a built-in kind's zero values and a Secret's `stringData`. */
  readonly absent: readonly { readonly path: Path; readonly owners: readonly Owner[] }[];
}

/** Each owner's fields at and below one place. */
type Claims<Owner> = readonly (readonly [Owner, FieldSet])[];

const UNTRACKED_METADATA = ["name", "namespace", "uid", "resourceVersion"];

/** Lays managed fields over their object. A schema, if there is one, tells an atomic value from an applied `{}`. */
export function ownedTree<Owner>(object: JsonObject, all: Claims<Owner>, root: Schema | undefined): OwnedTree<Owner> {
  const absent: { path: Path; owner: Owner }[] = [];

  function visit(value: Json, path: Path, claims: Claims<Owner>, schema?: Schema, whole?: Owner[]): OwnedNode<Owner> {
    const owners = whole ?? claims.filter(([, set]) => set.member).map(([owner]) => owner);
    const parts = partsAsRecorded(value, claims);
    const present = new Set(parts.map(([step]) => step));
    for (const [owner, set] of claims) {
      const missing = [...set.children].filter(([step]) => !present.has(step));
      for (const leaf of pathsOf(leavesOf(branch(false, missing)), path)) absent.push({ path: leaf, owner });
    }
    const undivided = owners.length > 0 && claims.every(([, set]) => set.children.size === 0);
    const atomic = whole !== undefined || (undivided && (!schema || isList(value) || ownedWhole(schema, path)));
    const children = parts.map(([step, part]) => {
      const below = claims.map(([owner, set]) => [owner, set.children.get(step) ?? EMPTY] as const);
      const held = below.filter(([, set]) => !isEmptySet(set));
      return visit(part, [...path, step], held, schema && schemaAtStep(schema, step), atomic ? owners : undefined);
    });
    const shown = parts.length === 0 && { value: isSecret(object) ? masked(value, path) : value };
    return { path, ...shown, children, owners, inherited: whole !== undefined, tracked: isTracked(path) };
  }

  const metadata = isObject(object.metadata) ? withMember(object.metadata, "managedFields", undefined) : {};
  const ordered = keysFirst({ ...object, metadata }, ["apiVersion", "kind", "metadata"]);
  const tree = visit(ordered, [], all, root);
  const byPath = [...groupBy(absent, ({ path }) => formatPath(path)).values()];
  return { root: tree, absent: byPath.map((same) => ({ path: same[0].path, owners: same.map(({ owner }) => owner) })) };
}

/** A set's member is one value, whatever it holds. */
function ownedWhole(schema: Schema, path: Path): boolean {
  return isAtomic(schema) || path.at(-1)?.[0] === "v";
}

function partsAsRecorded(value: Json, claims: Claims<unknown>): [Step, Json][] {
  if (isList(value)) return itemsAsRecorded(value, claims);
  return isObject(value) ? Object.entries(value).map(([key, child]) => [fieldStep(key), child]) : [];
}

/** The fields that say which object or item this is go first. */
function keysFirst(item: Json, keys: readonly string[]): Json {
  if (!isObject(item)) return item;
  const present = keys.filter((name) => Object.hasOwn(item, name));
  return { ...Object.fromEntries(present.map((name) => [name, null])), ...item };
}

function masked(value: Json, path: Path): Json {
  return typeof value !== "object" && holdsSecretValues(path) ? MASK : value;
}

function isTracked([first, second]: Path): boolean {
  if (first === fieldStep("apiVersion") || first === fieldStep("kind")) return false;
  if (first !== fieldStep("metadata")) return true;
  const name = second?.slice(2) ?? "name";
  return !UNTRACKED_METADATA.includes(name) && !objectMetaSchema.fields().get(name)?.serverOwned;
}

/** The items with their steps, going by what the managers have recorded instead of a schema. */
function itemsAsRecorded(items: readonly Json[], claims: Claims<unknown>): [Step, Json][] {
  const steps = new Set(claims.flatMap(([, set]) => [...set.children.keys()]));
  const keys = [...steps].filter((step) => step[0] === "k").map((step) => parseJson(step.slice(2)));
  // One sample for each set of key fields, the largest first. Items that lack an optional key have fewer.
  const byFields = new Map(keys.filter(isObject).map((key) => [JSON.stringify(Object.keys(key)), key]));
  const samples = [...byFields.values()].sort((a, b) => Object.keys(b).length - Object.keys(a).length);
  return items.map((item, index) => {
    const keyed = samples.map((sample) => {
      // A built-in kind does not store a zero value, though it records one in a key.
      const key = Object.entries(sample).map(([name, like]) => [name, member(item, name) ?? zeroLike(like)]);
      return keyStep(Object.fromEntries(key) as JsonObject);
    });
    const candidates = keyed.length > 0 ? keyed : [indexStep(index), valueStep(item)];
    // An item that nobody owns gets the step that it would have.
    const step = candidates.find((each) => steps.has(each)) ?? keyed[0] ?? indexStep(index);
    return [step, keysFirst(item, Object.keys(samples[0] ?? {}))];
  });
}

function zeroLike(value: Json): Json {
  return typeof value === "string" ? "" : typeof value === "boolean" ? false : 0;
}
