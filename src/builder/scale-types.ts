import type { Builder, Edit, Input, Nested } from "./builder-types.js";
import type { MetadataSetters } from "./metadata-types.js";
import type { ClusterObject, ResourceBuilder, ResourceConfig } from "./resource-types.js";

/** The scale subresource as a server returns it. A count of 0 is left out of `spec`. */
export interface Scale extends ClusterObject<"autoscaling/v1", "Scale"> {
  spec?: { replicas?: number };
  status?: { replicas: number; selector?: string };
}

/** The sparse `spec` of a {@link Scale}. */
export interface ScaleSpecApplyConfig {
  replicas?: number | undefined;
}

/** Builds the `spec` of a {@link Scale}. */
export interface ScaleSpecBuilder extends Builder<ScaleSpecBuilder, ScaleSpecApplyConfig> {
  /** The number of replicas wanted. */
  withReplicas(value: number | undefined): ScaleSpecBuilder;
}

/** A sparse {@link Scale}. */
export interface ScaleApplyConfig extends ResourceConfig<"autoscaling/v1", "Scale"> {
  spec?: Nested<ScaleSpecApplyConfig> | undefined;
}

/** Builds an apply to the scale subresource. */
export interface ScaleBuilder
  extends
    ResourceBuilder<ScaleBuilder, ScaleApplyConfig, Scale>,
    Pick<MetadataSetters<ScaleBuilder>, "withUid" | "withResourceVersion"> {
  /** Must set `replicas`: a server reads a Scale without it as 0. */
  withSpec(value: Input<ScaleSpecApplyConfig> | Edit<ScaleSpecBuilder> | undefined): ScaleBuilder;
}

/** A namespaced kind that has the scale subresource. */
export interface NamespacedScale {
  /** Starts an apply to the scale subresource, in the applier's namespace. */
  scale(name: string): ScaleBuilder;
  /** Starts an apply to the scale subresource. */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- an optional parameter would allow undefined
  scale(name: string, namespace: string): ScaleBuilder;
}

/** A cluster-scoped kind that has the scale subresource. */
export interface ClusterScale {
  /** Starts an apply to the scale subresource. */
  scale(name: string): ScaleBuilder;
}
