import type { Json } from "../base/json.js";

/** What a value may hold and how it merges. Bounds, patterns and enums are left to the compiler and the server. */
export type Schema = ScalarSchema | ObjectSchema | MapSchema | ListSchema | AnySchema;

interface Traits {
  readonly nullable?: boolean;
  readonly default?: Json;
  /** Only the server writes this field, so it has no setter. */
  readonly serverOwned?: boolean;
}

export interface ScalarSchema extends Traits {
  /** `dateTime` is a CRD's and is stored as sent; `time` and `microTime` are built-in, with a fixed precision. */
  readonly type:
    | "string"
    | "boolean"
    | "number"
    | "integer"
    | "int32"
    | "intOrString"
    | "quantity"
    | "dateTime"
    | "time"
    | "microTime";
}

/** Named fields. */
export interface ObjectSchema extends Traits {
  readonly type: "object";
  /** A function, so that schemas can be recursive. Copies that differ only in their traits share it. */
  readonly fields: () => ReadonlyMap<string, Schema>;
  /** Other fields are allowed too, and hold anything. */
  readonly open?: boolean;
  readonly atomic?: boolean;
  /** This is ObjectMeta, so its parent has `withLabels` and the like. */
  readonly objectMeta?: boolean;
  /** A Go type of Kubernetes' own, as opposed to a part of a CRD. */
  readonly builtIn?: boolean;
  /** The release of Kubernetes that a built-in type's code was generated from, as in `1.34`. */
  readonly generatedFrom?: string;
  /** Fields that it must have. A generated table names only the lists and maps that merge. */
  readonly required?: readonly string[];
  /** Drops from `result` the members of a one-of that cannot stay beside those that `change` sets. */
  readonly dropRivals?: (result: object, change: object) => void;
}

/** Any keys, one type of value. */
export interface MapSchema extends Traits {
  readonly type: "map";
  readonly values: Schema;
  readonly atomic?: boolean;
}

/** Atomic unless it has `keys` or is a `set`. */
export interface ListSchema extends Traits {
  readonly type: "list";
  readonly items: Schema;
  readonly keys?: readonly string[];
  readonly set?: boolean;
}

/** Free-form JSON. Its objects are granular unless it is `atomic`; its lists are always atomic. */
export interface AnySchema extends Traits {
  readonly type: "any";
  readonly atomic?: boolean;
}

/** Any JSON value. */
export const anySchema: AnySchema = { type: "any", nullable: true };

/** An object whose fields are worked out on first use. */
export function objectSchema(
  define: () => Iterable<readonly [string, Schema]>,
  traits?: Omit<ObjectSchema, "type" | "fields">,
): ObjectSchema {
  let fields: ReadonlyMap<string, Schema> | undefined;
  return { ...traits, type: "object", fields: () => (fields ??= new Map(define())) };
}

/** Whether a value is owned and replaced whole. */
export function isAtomic(schema: Schema): boolean {
  if (schema.type === "list") return !schema.keys && !schema.set;
  return schema.type === "object" || schema.type === "map" || schema.type === "any" ? schema.atomic === true : true;
}

/** Whether a value is a list or a map whose items or entries merge. */
export function isGranularCollection(schema: Schema): boolean {
  return (schema.type === "list" || schema.type === "map") && !isAtomic(schema);
}

/**
 * Whether a field says nothing when it is `[]` or `{}`. A built-in type stores that as absence. A custom resource stores it
 * as it is, and there absence can mean a default, a refusal or "no restriction".
 */
export function omitsEmpty(parent: Schema, field: Schema): boolean {
  return parent.type === "object" && parent.builtIn === true && isGranularCollection(field);
}

/** The schema of an object's or a map's member, or undefined if there can be no such member. */
export function memberSchema(schema: Schema, key: string): Schema | undefined {
  if (schema.type === "object") return schema.fields().get(key) ?? (schema.open ? anySchema : undefined);
  if (schema.type === "map") return schema.values;
  return schema.type === "any" ? anySchema : undefined;
}
