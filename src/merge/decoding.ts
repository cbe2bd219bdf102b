import type { Json } from "../base/json.js";
import type { Path } from "../fieldpath/path.js";
import type { Schema } from "../schema/schema.js";

/** How a server reads one part of a manifest. */
export interface Decoding {
  /** Into a Go type, as it does a built-in kind and all metadata. */
  readonly typed: boolean;
  /** It accepts an unknown field here, and prunes it. */
  readonly lenient?: boolean;
  readonly onPruned: (path: Path) => void;
}

/** A custom resource is read leniently in an object that has no fields, and anywhere below one that keeps unknown ones. */
export function decodingWithin(schema: Schema, outer: Decoding): Decoding {
  if (schema.type !== "object" || outer.typed) return outer;
  if (schema.objectMeta) return { ...outer, typed: true, lenient: false };
  return schema.open || schema.fields().size === 0 ? { ...outer, lenient: true } : outer;
}

const ZERO_VALUES: Partial<Record<Schema["type"], Json>> = {
  string: "",
  quantity: "0",
  boolean: false,
  number: 0,
  integer: 0,
  int32: 0,
  object: {},
  map: {},
  list: [],
};

/** What a server stores for a map entry or a list item that is `null`; undefined if it refuses that. */
export function storedForNull(schema: Schema, { typed }: Decoding): Json | undefined {
  if (schema.type === "any") return null;
  return typed ? ZERO_VALUES[schema.type] : schema.default;
}
