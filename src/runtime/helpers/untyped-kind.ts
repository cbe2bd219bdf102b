import type { Builder, FreeForm, OpenSetter } from "../../builder/builder-types.js";
import type { MetadataSetters } from "../../builder/metadata-types.js";
import type { KindConstructor, ResourceBuilder, ResourceConfig } from "../../builder/resource-types.js";
import type { ScaleBuilder } from "../../builder/scale-types.js";
import type { UnstructuredObject } from "./unstructured.js";

/** A setter whose argument is checked at run time only: a value, items, or a callback. */
export interface UntypedSetter<Self> {
  (edit: (current: UntypedPart) => unknown): Self;
  (...values: unknown[]): Self;
}

/** Builds a part of an object whose schema is known only at run time. */
export type UntypedPart = UntypedCommon & { [setter: `with${string}`]: UntypedSetter<UntypedPart> };

interface UntypedCommon extends Builder<UntypedPart, FreeForm>, OpenSetter<UntypedPart> {}

/** Builds an object whose schema is known only at run time. It has a setter for each field of that schema. */
export type UntypedBuilder = UntypedRoot & { [setter: `with${string}`]: UntypedSetter<UntypedBuilder> };

interface UntypedRoot
  extends
    ResourceBuilder<UntypedBuilder, ResourceConfig & FreeForm, UnstructuredObject>,
    MetadataSetters<UntypedBuilder>,
    OpenSetter<UntypedBuilder> {
  /** Sets `spec`, if the kind has one. */
  withSpec: UntypedSetter<UntypedBuilder>;
  /** Sets `status`, if the kind has one. With a status subresource, start from `Kind.status()`. */
  withStatus: UntypedSetter<UntypedBuilder>;
}

/** The constructor of a kind that is known only at run time. Its builders are checked against the cluster's schema. */
export interface UntypedKind extends KindConstructor<UnstructuredObject, UntypedBuilder> {
  (name: string, namespace?: string): UntypedBuilder;
  /** Starts an apply to the status subresource. It exists only if the kind has one. */
  status(name: string, namespace?: string): UntypedBuilder;
  /** Starts an apply to the scale subresource. It exists only if the kind has one. */
  scale(name: string, namespace?: string): ScaleBuilder;
}
