/** Metadata as a server returns it. */
export type ObjectMeta = $.ObjectMeta;

/** The metadata that a client may set. */
export type ObjectMetaApplyConfig = $.ObjectMetaApplyConfig;

/** Builds metadata. */
export type ObjectMetaBuilder = $.ObjectMetaBuilder;

/** Starts a builder: empty, or from a config. */
export const ObjectMeta: $.NestedConstructor<ObjectMetaBuilder, ObjectMetaApplyConfig> =
  /*@__PURE__*/ $.nested($.objectMeta);

/** Names an object that owns this one. */
export type OwnerReference = $.OwnerReference;

/** A sparse {@link OwnerReference}. */
export type OwnerReferenceApplyConfig = $.OwnerReferenceApplyConfig;

/** Builds a sparse {@link OwnerReference}. */
export type OwnerReferenceBuilder = $.OwnerReferenceBuilder;

/** Starts a builder: empty, or from a config. */
export const OwnerReference: $.NestedConstructor<OwnerReferenceBuilder, OwnerReferenceApplyConfig> =
  /*@__PURE__*/ $.nested($.ownerReference);
