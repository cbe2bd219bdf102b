// A property of all builders: however values are given, the JSON is the same, and it lacks nothing that was set.
import fc from "fast-check";
import { expect } from "vitest";
import { kindConstructor } from "../../src/builder/kind-constructor.js";
import { setterPlan } from "../../src/builder/setter-plan.js";
import { stateOf } from "../../src/builder/state.js";
import type { UntypedKind } from "../../src/index.js";
import type { Kind } from "../../src/schema/kind.js";
import { isAtomic, memberSchema, type ListSchema, type ObjectSchema, type Schema } from "../../src/schema/schema.js";

/* eslint-disable @typescript-eslint/no-explicit-any -- values and setters follow a schema that is known at run time */
type Value = any;
/** Gives a whole number below `bound`. */
type Draw = (bound: number) => number;

const IDENTITY = ["apiVersion", "kind", "name", "namespace"];
const isObject = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value);

/** Few keys and few values, so that two values overlap. `like` is an earlier one, whose fields are preferred. */
function valueOf(schema: Schema, draw: Draw, depth: number, like?: Value, isSelector = false): Value {
  if (schema.nullable && draw(8) === 0) return null;
  const some = (keys: string[]) => keys.filter(() => depth < 9 && draw(3) > 0);
  switch (schema.type) {
    case "object": {
      const fields = [...schema.fields()].filter(
        ([name, field]) => !field.serverOwned && !(depth < 2 && IDENTITY.includes(name)),
      );
      const wanted = (name: string) =>
        like?.[name] === undefined ? draw(fields.length) < (depth < 5 ? 3 : 1) : draw(3) > 0;
      const chosen = fields.filter(([name]) => depth < 9 && wanted(name));
      return Object.fromEntries(
        chosen.flatMap(([name, field]) => {
          if (draw(10) > 0) return [[name, valueOf(field, draw, depth + 1, like?.[name], /selector$/i.test(name))]];
          // In a selector, `undefined` may be refused.
          return isSelector || name.startsWith("match") ? [] : [[name, undefined]];
        }),
      );
    }
    case "map":
      return Object.fromEntries(
        some(["a", "b"]).map((key) => [key, valueOf(schema.values, draw, depth + 1, like?.[key])]),
      );
    case "list": {
      const items = some(["a", "b"]).map(() => itemOf(schema, draw, depth + 1, like?.[0]));
      return isAtomic(schema) ? items : [...new Map(items.map((item) => [keyOf(schema, item), item])).values()];
    }
    case "any":
      return [1, ["a"], {}, { a: draw(2) }, { b: { c: draw(2) } }][draw(5)];
    case "boolean":
      return draw(2) === 0;
    case "number":
    case "integer":
    case "int32":
      return draw(2);
    default:
      return ["a", "b"][draw(2)];
  }
}

function itemOf(list: ListSchema, draw: Draw, depth: number, like: Value): Value {
  const solid = (schema: Schema, at: number) => valueOf({ ...schema, nullable: false }, draw, at, like);
  const item = solid(list.items, depth);
  for (const key of list.keys ?? []) item[key] = solid(memberSchema(list.items, key)!, depth + 1);
  return item;
}

const keyOf = (list: ListSchema, item: Value) => JSON.stringify(list.keys?.map((key) => item[key]) ?? item);

/** The server's rules, written plainly and apart from the engine. */
function merged(schema: Schema, base: Value, top: Value): Value {
  const below = isAtomic(schema) ? undefined : base;
  if (Array.isArray(top)) {
    if (schema.type !== "list") return top;
    if (isAtomic(schema)) return top.map((item) => merged(schema.items, undefined, item));
    const items = new Map<string, Value>((below ?? []).map((item: Value) => [keyOf(schema, item), item]));
    for (const item of top) items.set(keyOf(schema, item), merged(schema.items, items.get(keyOf(schema, item)), item));
    return [...items.values()];
  }
  if (!isObject(top)) return top;
  const result = isObject(below) ? { ...below } : {};
  const change: Value = {};
  for (const [key, child] of Object.entries<Value>(top)) {
    const field = memberSchema(schema, key)!;
    if (child === undefined) continue;
    const merges = (field.type === "list" || field.type === "map") && !isAtomic(field);
    if (merges && schema.type === "object" && schema.builtIn && Object.keys(child).length === 0) continue;
    change[key] = result[key] = merged(field, result[key], child);
  }
  if (schema.type === "object") schema.dropRivals?.(result, change);
  return result;
}

/** Sets each field with its own setter, in the way that `style` chooses for it. */
function bySetters(builder: Value, schema: ObjectSchema, value: Value, style: () => number, whole = false): Value {
  const { own } = setterPlan(schema, whole);
  // Of two choices of a one-of, a second setter drops the first, while one config keeps both.
  if (schema.dropRivals) return builder.merge(value);
  return Object.entries<Value>(value).reduce((result, [name, child]) => {
    const [field, setter] = [memberSchema(schema, name)!, own.get(name)!];
    const way = style();
    if (way === 3) return result.merge({ [name]: child });
    if (way === 1 && field.type === "object" && isObject(child)) {
      // A callback edits an atomic object, which a config replaces.
      const start = isAtomic(field) ? result.without(name) : result;
      return start[setter]((inner: Value) => bySetters(inner, field, child, style));
    }
    if (way === 2 && field.type === "list" && !isAtomic(field) && child) return result[setter](...child);
    const takesOneItem = field.type === "list" && !isAtomic(field) && ["list", "any"].includes(field.items.type);
    return takesOneItem && child ? result[setter](...child) : result[setter](child);
  }, builder);
}

/** Gives a kind two random values in turn, in each way. */
export function checkSameValues(kind: Kind, numRuns: number): void {
  const start = kindConstructor<UntypedKind>(kind)("a");
  const { schema } = stateOf(start)!;
  const property = fc.property(fc.infiniteStream(fc.noBias(fc.nat(2 ** 20))), (numbers) => {
    const draw: Draw = (bound) => numbers.next().value % bound;
    const first = valueOf(schema, draw, 0);
    const values = [first, valueOf(schema, draw, 0, first)];
    const wanted = values.reduce((base, top) => merged(schema, base, top), start.toJSON());
    for (const style of [() => 0, () => 1, () => 3, () => draw(4)]) {
      const built = values.reduce((builder, value) => bySetters(builder, schema, value, style, true), start);
      expect(built.toJSON(), `${kind.apiVersion} ${kind.kind}`).toStrictEqual(wanted);
    }
  });
  fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns });
}
