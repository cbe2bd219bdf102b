import type { Kind } from "../schema/kind.js";
import type { Builder, Built, Edit, Input, Nested } from "./builder-types.js";
import type { MetadataField, ObjectMeta, ObjectMetaApplyConfig, ObjectMetaBuilder } from "./metadata-types.js";

/** What every cluster-scoped object has when a server returns it. */
export interface ClusterObject<ApiVersion extends string = string, KindName extends string = string> {
  apiVersion: ApiVersion;
  kind: KindName;
  metadata: ObjectMeta & { name: string; uid: string; resourceVersion: string; creationTimestamp: string };
}

/** What every namespaced object has when a server returns it. */
export interface NamespacedObject<
  ApiVersion extends string = string,
  KindName extends string = string,
> extends ClusterObject<ApiVersion, KindName> {
  metadata: ClusterObject["metadata"] & { namespace: string };
}

/** What the sparse config of every kind has. */
export interface ResourceConfig<ApiVersion extends string = string, KindName extends string = string> {
  apiVersion?: ApiVersion | undefined;
  kind?: KindName | undefined;
  metadata?: Nested<ObjectMetaApplyConfig> | undefined;
}

/** A builder that can be applied, and the `Result` that the server then returns. */
export interface Applicable<Result = ClusterObject> extends Built<object> {
  /** For the type checker only: it keeps plain objects out of `apply` and types the result. */
  readonly "~result": Result;
  /** Never present. Its type is what the compiler says of a plain manifest. */
  readonly apiVersion?: "A manifest is not a builder. Pass Kind.from(manifest) or unstructured(manifest).";
}

/** What the builder of every kind has, beside `MetadataSetters`. */
export interface ResourceBuilder<Self, Config, Result, Accepted = Config> extends Builder<
  Self,
  Config,
  MetadataField,
  Accepted
> {
  /** For the type checker only: it keeps plain objects out of `apply` and types the result. */
  readonly "~result": Result;
  /** Merges into the metadata, or edits it. The name and namespace stay unless new ones are given. */
  withMetadata(value: Input<ObjectMetaApplyConfig> | Edit<ObjectMetaBuilder> | undefined): Self;
}

/** A kind's constructor, as `get`, `delete` and `extract` take it. */
export interface KindConstructor<Result = ClusterObject, Self = Applicable<Result>> {
  /** As in `apps/v1`. */
  readonly apiVersion: string;
  /** As in `Deployment`. */
  readonly kind: string;
  /** The name in URLs, as in `deployments`. */
  readonly plural: string;
  /** Whether objects live in a namespace. */
  readonly namespaced: boolean;
  /** The schema table, for the runtime. Its shape is not part of the public API. */
  readonly "~kind": Kind;
  /**
   * Turns a manifest into a builder, checking it against the schema. Fields that are `null` and an empty `status` are
   * left out. For an object that was read from a server, use `extract`.
   */
  from(manifest: unknown): Self & Applicable<Result>;
}

/** The constructor of a namespaced kind. With a name only, the namespace is the applier's or, for a child, the owner's. */
export interface NamespacedKind<Result, Self> extends KindConstructor<Result, Self> {
  (name: string): Self;
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- an optional parameter would allow undefined
  (name: string, namespace: string): Self;
}

/** The constructor of a cluster-scoped kind. */
export interface ClusterKind<Result, Self> extends KindConstructor<Result, Self> {
  (name: string): Self;
}

/** A namespaced kind that has the status subresource. */
export interface NamespacedStatus<Self> {
  /** Starts an apply to the status subresource, in the applier's namespace. */
  status(name: string): Self;
  /** Starts an apply to the status subresource. */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- an optional parameter would allow undefined
  status(name: string, namespace: string): Self;
}

/** A cluster-scoped kind that has the status subresource. */
export interface ClusterStatus<Self> {
  /** Starts an apply to the status subresource. */
  status(name: string): Self;
}
