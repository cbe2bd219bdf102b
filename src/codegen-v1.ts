// All that generated code imports. Old output must keep working, so names here are only ever added.
export * from "./builder/table.js";
export { oneOf } from "./schema/one-of.js";
export { anySchema as json } from "./schema/schema.js";
export { objectMetaSchema as objectMeta, ownerReferenceSchema as ownerReference } from "./schema/object-meta.js";
export { kindConstructor as kind } from "./builder/kind-constructor.js";
export { nestedConstructor as nested } from "./builder/builder.js";
export type { ObjectSchema, Schema } from "./schema/schema.js";
export type * from "./builder/builder-types.js";
export type * from "./builder/metadata-types.js";
export type * from "./builder/resource-types.js";
export type * from "./builder/scale-types.js";
