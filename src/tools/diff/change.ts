import type { Position } from "../../reader/document.js";
import type { Place } from "../../openapi/place.js";
import type { SourceSchema } from "../../openapi/source-schema.js";

/**
 * Whether each class of change is breaking: whether code that wrote the old kind may fail to compile, be refused, or
 * store or own something else.
 */
export const IS_BREAKING = {
  "data-lost": true,
  "merge-changed": true,
  "kind-removed": true,
  "version-removed": true,
  "scope-changed": true,
  "plural-changed": true,
  "subresource-changed": true,
  "selector-removed": true,
  "field-removed": true,
  "type-changed": true,
  "enum-narrowed": true,
  "bound-narrowed": true,
  "pattern-narrowed": true,
  "validation-added": true,
  "field-required": true,
  "default-changed": true,
  "name-changed": true,
  "kind-added": false,
  "version-added": false,
  "version-deprecated": false,
  "storage-changed": false,
  "scale-added": false,
  "selector-added": false,
  "field-added": false,
  "field-optional": false,
  "type-widened": false,
  "validation-relaxed": false,
} as const;

export type ChangeClass = keyof typeof IS_BREAKING;

/** A class, and a message that continues a sentence which starts with the path or the kind. */
export type Verdict = readonly [ChangeClass, string];

/** The two schemas of one path. */
export interface Pair<Schema = SourceSchema> {
  readonly before: Schema;
  readonly after: Schema;
  /** From the kind's root, even where a `$ref` leads elsewhere. */
  readonly route: Place;
  /** A parent is owned whole, before and after. */
  readonly inAtomic?: boolean;
  /** A parent has stopped or started keeping unknown fields, which need not be said of each object beneath. */
  readonly opennessTold?: boolean;
  /** A parent is written the same on both sides, so only the generated names can differ here. */
  readonly same?: boolean;
}

/** A change within one version of a kind. */
export interface Difference {
  readonly verdict: Verdict;
  readonly path: string;
  /** In the new source, unless `removed`. */
  readonly place?: Place | undefined;
  readonly removed?: boolean;
}

export interface Change extends Position {
  readonly class: ChangeClass;
  readonly breaking: boolean;
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty for the kind as a whole. */
  readonly path: string;
  readonly message: string;
}
