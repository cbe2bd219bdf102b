import type { Json, JsonObject } from "../base/json.js";
import type { Kind } from "../schema/kind.js";
import type { AnySchema, ListSchema, MapSchema, ObjectSchema, ScalarSchema } from "../schema/schema.js";
import type { Place } from "./place.js";
import type { RawSchema } from "./raw-schema.js";

/** A `Schema` that still has what only the generator and the tools need. */
export type SourceSchema = SourceScalar | SourceObject | SourceMap | SourceList | SourceAny;

/** The fields that every resource has are not read from the source, so they have none of these. */
interface Notes {
  readonly description?: string;
  readonly node?: RawSchema;
  readonly place?: Place;
}

export interface SourceScalar extends ScalarSchema, Notes {
  readonly enum?: readonly Json[];
  readonly int64?: boolean;
}

export interface SourceObject extends ObjectSchema, Notes {
  /** Sorted by name. */
  readonly fields: () => ReadonlyMap<string, SourceSchema>;
  /** The release of Kubernetes that published a built-in type, as in `1.34`. */
  readonly release?: string | undefined;
  /** The OpenAPI name, as in `io.k8s.api.core.v1.Container`. */
  readonly name?: string;
  /** What a `$ref` led to, before the referring field's description and traits were laid over it. */
  readonly definition?: SourceObject;
}

export interface SourceMap extends MapSchema, Notes {
  readonly values: SourceSchema;
}

export interface SourceList extends ListSchema, Notes {
  readonly items: SourceSchema;
}

export interface SourceAny extends AnySchema, Notes {}

/** A `Kind` as it was read. */
export interface SourceKind extends Kind {
  readonly schema: SourceObject;
  /** Present if the version is deprecated: its warning, which may be empty. */
  readonly deprecated?: string;
  /** The CRD or XRD that defines it; absent if it came from OpenAPI. */
  readonly crd?: JsonObject;
}

export type Draft<Value> = { -readonly [Key in keyof Value]: Value[Key] };
