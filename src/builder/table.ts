// The words of a generated schema table. They keep generated code apart from the schema's form in memory.
import type { Json } from "../base/json.js";
import { objectSchema, type ObjectSchema, type Schema } from "../schema/schema.js";

/** Text. */
export const string: Schema = { type: "string" };
/** `true` or `false`. */
export const boolean: Schema = { type: "boolean" };
/** Any finite number. */
export const number: Schema = { type: "number" };
/** An integer of up to 64 bits. */
export const integer: Schema = { type: "integer" };
/** An integer of up to 32 bits. */
export const int32: Schema = { type: "int32" };
/** An integer or text. */
export const intOrString: Schema = { type: "intOrString" };
/** A built-in resource quantity, such as `500m`. */
export const quantity: Schema = { type: "quantity" };
/** A CRD's date-time. */
export const dateTime: Schema = { type: "dateTime" };
/** A built-in time, in whole seconds. */
export const time: Schema = { type: "time" };
/** A built-in time, in microseconds. */
export const microTime: Schema = { type: "microTime" };
/** Any JSON value but `null`. */
export const jsonValue: Schema = { type: "any" };

/** An object with named fields. `open` allows others beside them. */
export function object(
  fields: () => Readonly<Record<string, Schema>>,
  traits?: Pick<ObjectSchema, "open" | "atomic" | "builtIn" | "generatedFrom" | "required">,
): ObjectSchema {
  return objectSchema(() => Object.entries(fields()), traits);
}

/** An object with no schema. */
export const freeForm: ObjectSchema = /*@__PURE__*/ object(() => ({}), { open: true });

/** A map whose entries are owned one by one. */
export function map(values: Schema): Schema {
  return { type: "map", values };
}

/** A list that is owned whole. */
export function list(items: Schema): Schema {
  return { type: "list", items };
}

/** A list whose members are owned one by one. */
export function set(items: Schema): Schema {
  return { type: "list", items, set: true };
}

/** A list whose items are told apart by their `keys`. */
export function keyed(items: Schema, ...keys: string[]): Schema {
  return { type: "list", items, keys };
}

/** The same object, map or free-form value, owned whole. */
export function atomic(schema: Schema): Schema {
  return { ...schema, atomic: true } as Schema;
}

/** The same object, owned field by field although its type is atomic. */
export function granular(schema: Schema): Schema {
  return { ...schema, atomic: false } as Schema;
}

/** The same schema, allowing `null`. */
export function nullable(schema: Schema): Schema {
  return { ...schema, nullable: true };
}

/** The same schema, with the value that the server fills in. */
export function defaulted(schema: Schema, value: Json): Schema {
  return { ...schema, default: value };
}
