import { holdsSecretValues, MASK } from "../../runtime/plan/changes.js";
import { isSecret } from "../../cluster/identity.js";
import { branch, EMPTY, isEmptySet, leavesOf, pathsOf, type FieldSet } from "../../fieldpath/field-set.js";
import { fieldStep, type Path, type Step } from "../../fieldpath/path.js";
import { schemaAtStep } from "../../merge/parts.js";
import { isList, isObject, withMember, type Json, type JsonObject } from "../../base/json.js";
import { objectMetaSchema } from "../../schema/object-meta.js";
import { isAtomic, type Schema } from "../../schema/schema.js";
import { RecordedSteps } from "./recorded-steps.js";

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
  readonly absent: readonly { readonly path: Path; readonly owner: Owner }[];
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
  return { root: visit(ordered, [], all, root), absent };
}

/** A set's member is one value, whatever it holds. */
function ownedWhole(schema: Schema, path: Path): boolean {
  return isAtomic(schema) || path.at(-1)?.[0] === "v";
}

function partsAsRecorded(value: Json, claims: Claims<unknown>): [Step, Json][] {
  if (isList(value)) {
    const steps = new RecordedSteps(claims.map(([, set]) => set));
    return value.map((item, index) => [steps.of(item, index), keysFirst(item, steps.keyFields)]);
  }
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
