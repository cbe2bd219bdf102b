import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { member } from "../../base/json.js";
import type { FreeForm, OpenSetter } from "../../builder/builder-types.js";
import { builderFromManifest } from "../../builder/kind-constructor.js";
import type { MetadataSetters } from "../../builder/metadata-types.js";
import type { ClusterObject, ResourceBuilder, ResourceConfig } from "../../builder/resource-types.js";
import { stateOf } from "../../builder/state.js";
import { untypedSchema } from "../../schema/object-meta.js";

/** An object of a kind that has no generated types. */
export type UnstructuredObject = ClusterObject & FreeForm;

/** Builds an object with no schema: only its metadata is checked, and its lists are replaced whole. */
export interface UnstructuredBuilder
  extends
    ResourceBuilder<UnstructuredBuilder, ResourceConfig & FreeForm, UnstructuredObject>,
    MetadataSetters<UnstructuredBuilder>,
    OpenSetter<UnstructuredBuilder> {}

/** Makes a manifest of any kind applicable, with no generated code. For checks and offline plans, use `applier.kind`. */
export function unstructured(manifest: unknown): UnstructuredBuilder {
  for (const field of ["apiVersion", "kind"]) {
    const value = member(stateOf(manifest)?.value ?? manifest, field);
    if (typeof value !== "string" || value === "") throw new InvalidConfigError(field, "a manifest needs this.");
  }
  return builderFromManifest(
    { schema: untypedSchema, value: {}, path: [], target: {} },
    manifest,
  ) as UnstructuredBuilder;
}
