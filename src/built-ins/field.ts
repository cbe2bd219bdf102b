// The words of the table of built-in types.
import type { Json, JsonObject } from "../base/json.js";

/** A Go struct. A field that it does not list is stored as it is sent. */
export type GoType = Readonly<Record<string, Field>>;

/** Works out a value from the struct as defaulted so far, and as it was sent, less its zeros. */
export type Derive = (struct: JsonObject, sent: JsonObject) => Json | undefined;

export interface Field {
  /** What Go cannot tell from absence. A pointer has no such value. */
  readonly zero?: Json;
  /** The zero is stored, even if it was not sent. Otherwise it is dropped. */
  readonly kept?: boolean;
  /** Of the value, or of its items or entries. */
  readonly type?: GoType;
  readonly isMap?: boolean;
  /** Of a keyed list. Any other list of structs is atomic. */
  readonly keys?: readonly string[];
  readonly default?: Json | Derive;
  /** The default is worked out even if the field has a value. */
  readonly overrides?: boolean;
  /** The first of the tested minor versions that has the default, if an earlier one lacks it. */
  readonly since?: number;
  /** The server picks a value on creation, and keeps it whenever an update has none. */
  readonly allocated?: boolean;
}

export const text: Field = { zero: "" };
export const count: Field = { zero: 0 };
export const flag: Field = { zero: false };
export const list: Field = { zero: [] };
export const map: Field = { zero: {} };
export const keptText: Field = { zero: "", kept: true };
export const keptCount: Field = { zero: 0, kept: true };
export const keptFlag: Field = { zero: false, kept: true };
export const keptQuantity: Field = { zero: "0", kept: true };
/** A pointer to a scalar, which stores its zero. */
export const optional: Field = {};

/** A struct that is always there. */
export function struct(type: GoType): Field {
  return { zero: {}, kept: true, type };
}

export function pointer(type: GoType): Field {
  return { type };
}

export function listOf(type: GoType, ...keys: string[]): Field {
  return { zero: [], type, ...(keys.length > 0 && { keys }) };
}

export function mapOf(type: GoType): Field {
  return { zero: {}, type, isMap: true };
}

export function defaulted(field: Field, value: Json | Derive, since = 0): Field {
  return { ...field, default: value, since };
}

export function derived(field: Field, derive: Derive): Field {
  return { ...field, default: derive, overrides: true };
}

export function allocated(field: Field): Field {
  return { ...field, allocated: true };
}

/** A default that holds only while another field of the struct has one of these values. */
export function when(name: string, values: readonly Json[], value: Json): Derive {
  return (struct) => (values.includes(struct[name] ?? "") ? value : undefined);
}
