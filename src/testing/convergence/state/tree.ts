// Objects and the model of other systems, in one form that can be compared.
import { types } from "node:util";
import { canonicalJson, isList, isObject, member, type Json, type JsonObject } from "../../../base/json.js";
import { isSecret } from "../../../cluster/identity.js";
import { at } from "../../../fieldpath/field-set.js";
import { fieldStep, indexStep, itemStep, keyStep, valueStep, type Path, type Step } from "../../../fieldpath/path.js";
import type { Owned } from "../../../merge/ownership.js";
import type { Kind } from "../../../schema/kind.js";
import { anySchema, memberSchema, type Schema } from "../../../schema/schema.js";
import { ANY_STEP, ignoredBelow } from "./ignored.js";

/** A leaf is JSON text. Where order means nothing, a step names an item by its content and not by its position. */
export type Tree = string | Branch;
export type Branch = ReadonlyMap<Step, Tree>;

/** What `observedGeneration` is taken as, since the number depends on how many specs came before. */
export const [CURRENT, BEHIND] = ['"current"', '"behind"'];

const BOOKKEEPING = ["resourceVersion", "generation", "creationTimestamp", "managedFields"].map(fieldStep);
/** The operator's notes to itself, which remember the way that it came. */
const OWN_NOTE = /^(f:|v:")[a-z-]+\.gen-applyconfig\//;

/** A server chooses it by a container's first image, and keeps it for later ones. No operator is to blame for that. */
const LASTING_DEFAULT = fieldStep("imagePullPolicy");

export function objectTree({ schema, custom }: Kind, { object, entries }: Owned, ignored: readonly Path[]): Tree {
  const generation = member(object.metadata, "generation");
  const path: Step[] = [];
  const isLastingDefault = (step: Step): boolean =>
    step === LASTING_DEFAULT && !custom && !entries.some(({ fields }) => at(fields, [...path, step]).member);
  const visit = (place: Schema, value: Json, paths: readonly Path[]): Tree | undefined => {
    if (!isObject(value) && !isList(value)) return canonicalJson(value);
    const branch = new Map<Step, Tree>();
    const parts = partsOf(place, value);
    for (const [step, partSchema, part] of parts) {
      const below = ignoredBelow(paths, step);
      if (below.some(isWhole) || OWN_NOTE.test(step) || isLastingDefault(step)) continue;
      if (value === object.metadata && BOOKKEEPING.includes(step)) continue;
      const observed = step === "f:observedGeneration" && (part === generation ? CURRENT : BEHIND);
      path.push(step);
      const tree = observed || visit(partSchema, part, below);
      path.pop();
      if (tree !== undefined) branch.set(step, tree);
    }
    return branch.size === 0 && parts.length > 0 ? undefined : branch;
  };
  return visit(schema, isSecret(object) ? { ...object, data: decoded(object.data) } : object, ignored) ?? new Map();
}

function partsOf(schema: Schema, value: JsonObject | readonly Json[]): [Step, Schema, Json][] {
  if (!isList(value)) {
    return Object.entries(value).map(([key, part]) => [fieldStep(key), memberSchema(schema, key) ?? anySchema, part]);
  }
  const list = schema.type === "list" ? schema : undefined;
  return value.map((item, index) => {
    // Many CRDs do not say that their conditions are keyed.
    const type = member(item, "lastTransitionTime") && member(item, "type");
    const step = list?.keys || list?.set ? itemStep(list, item) : type ? keyStep({ type }) : indexStep(index);
    return [step, list?.items ?? anySchema, item];
  });
}

/** So that a password is seen to equal its copy elsewhere. */
function decoded(data: Json | undefined): JsonObject {
  const entries = Object.entries(isObject(data) ? data : {});
  return Object.fromEntries(
    entries.map(([key, value]) => [key, Buffer.from(value as string, "base64").toString("latin1")]),
  );
}

/** What `toJSON` gives, or else the data in properties, Maps, Sets and arrays, each in no order. */
export function outsideTree(
  value: unknown,
  ignored: readonly Path[],
  parents: readonly unknown[] = [],
): Tree | undefined {
  if (ignored.some(isWhole) || value === undefined || typeof value === "function") return undefined;
  if (typeof value === "symbol" || parents.includes(value) || types.isPromise(value)) return undefined;
  if (typeof value !== "object" || value === null) return canonicalJson(value as Json);
  if (ArrayBuffer.isView(value)) {
    return JSON.stringify(Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("latin1"));
  }
  const inside = [...parents, value];
  const { toJSON } = value as { toJSON?: () => unknown };
  if (typeof toJSON === "function") return outsideTree(toJSON.call(value), ignored, inside);

  const branch = new Map<Step, Tree>();
  if (Array.isArray(value) || types.isSet(value)) {
    for (const item of value as Iterable<unknown>) {
      const tree = outsideTree(item, ignoredBelow(ignored, ANY_STEP), inside);
      if (tree === undefined) continue;
      const first = `v:${textOf(tree)}`;
      let step = first;
      for (let copy = 2; branch.has(step); copy++) step = `${first} (${copy})`;
      branch.set(step, tree);
    }
    return branch;
  }
  for (const [key, part] of types.isMap(value) ? value : Object.entries(value)) {
    const step = typeof key === "string" ? fieldStep(key) : valueStep(textOf(outsideTree(key, [], inside) ?? ""));
    const tree = outsideTree(part, ignoredBelow(ignored, step), inside);
    if (tree !== undefined) branch.set(step, tree);
  }
  return branch;
}

/** Whether a model is all methods, as one is that keeps its state in a closure or in private fields. */
export function showsNoData(value: unknown, parents: readonly unknown[] = []): boolean {
  if (typeof value === "function" || parents.includes(value)) return true;
  if (typeof value !== "object" || value === null || "toJSON" in value || Symbol.iterator in value) return false;
  const parts = Object.values(value);
  const isInstance = Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) !== null;
  return parts.length > 0 ? parts.every((part) => showsNoData(part, [...parents, value])) : isInstance;
}

function isWhole(path: Path): boolean {
  return path.length === 0;
}

/** Equal trees have equal text. */
function textOf(tree: Tree): string {
  if (typeof tree === "string") return tree;
  const parts = Array.from(tree, ([step, part]) => (step.startsWith("f:") ? `${step.slice(2)}: ` : "") + textOf(part));
  return `{${parts.sort().join(", ")}}`;
}

export function leafAt(tree: Tree | undefined, path: Path): string | undefined {
  const found = path.reduce((part, step) => (typeof part === "object" ? part.get(step) : undefined), tree);
  return typeof found === "string" ? found : undefined;
}

/** The first place where two trees differ, if there is one. */
export function firstChange(before: Tree | undefined, after: Tree | undefined): Path | undefined {
  if (before === after) return undefined;
  if (typeof before !== "object" || typeof after !== "object") return [];
  for (const [step, part] of after) {
    const rest = firstChange(before.get(step), part);
    if (rest) return [step, ...rest];
  }
  for (const step of before.keys()) if (!after.has(step)) return [step];
  return undefined;
}
