import type { Builder, Entries, Item, Items, NestedItem } from "./builder-types.js";

/** Names an object that owns this one. */
export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  /** Marks the one owner that manages the object. */
  controller?: boolean;
  /** Makes a foreground deletion of the owner wait for this object. */
  blockOwnerDeletion?: boolean;
}

/** A sparse {@link OwnerReference}. */
export type OwnerReferenceApplyConfig = { [Field in keyof OwnerReference]?: OwnerReference[Field] | undefined };

/** Builds an {@link OwnerReference}. */
export interface OwnerReferenceBuilder extends Builder<OwnerReferenceBuilder, OwnerReferenceApplyConfig> {
  /** The owner's API version. */
  withApiVersion(value: string | undefined): OwnerReferenceBuilder;
  /** The owner's kind. */
  withKind(value: string | undefined): OwnerReferenceBuilder;
  /** The owner's name. */
  withName(value: string | undefined): OwnerReferenceBuilder;
  /** The owner's uid, which is this reference's key. */
  withUid(value: string | undefined): OwnerReferenceBuilder;
  /** Marks the one owner that manages the object. */
  withController(value: boolean | undefined): OwnerReferenceBuilder;
  /** Makes a foreground deletion of the owner wait for this object. */
  withBlockOwnerDeletion(value: boolean | undefined): OwnerReferenceBuilder;
}

/** The server's record of the fields that one manager owns. */
export interface ManagedFieldsEntry {
  manager?: string;
  /** `Apply` or `Update`. */
  operation?: string;
  apiVersion?: string;
  subresource?: string;
  time?: string;
  fieldsType?: string;
  fieldsV1?: Record<string, unknown>;
}

/** Metadata as a server returns it. */
export interface ObjectMeta {
  name?: string;
  namespace?: string;
  generateName?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  managedFields?: ManagedFieldsEntry[];
}

/** The metadata that a client may set. */
export interface ObjectMetaApplyConfig {
  name?: string | undefined;
  namespace?: string | undefined;
  generateName?: string | undefined;
  labels?: Entries<string> | undefined;
  annotations?: Entries<string> | undefined;
  finalizers?: readonly string[] | undefined;
  ownerReferences?: readonly NestedItem<OwnerReferenceApplyConfig, "uid">[] | undefined;
  /** A precondition: the apply fails unless the object has this uid. */
  uid?: string | undefined;
  /** A precondition: the apply fails if the object has changed since this version. */
  resourceVersion?: string | undefined;
}

/** The fields of metadata that `without` reaches from the object that holds it. */
export type MetadataField = keyof ObjectMetaApplyConfig;

/** The setters of metadata, which anything that holds metadata has too. */
export interface MetadataSetters<Self> {
  /** Sets `metadata.name`. */
  withName(value: string | undefined): Self;
  /** Sets `metadata.namespace`. */
  withNamespace(value: string | undefined): Self;
  /** Sets `metadata.generateName`. An apply still needs a name. */
  withGenerateName(value: string | undefined): Self;
  /** Merges entries into `metadata.labels`. Each label is owned on its own. */
  withLabels(entries: Entries<string> | undefined): Self;
  /** Merges entries into `metadata.annotations`. Each annotation is owned on its own. */
  withAnnotations(entries: Entries<string> | undefined): Self;
  /** Adds to the set `metadata.finalizers`. */
  withFinalizers(...items: Items<string>): Self;
  /** Merges items into `metadata.ownerReferences` by `uid`. */
  withOwnerReferences(...items: Items<Item<OwnerReferenceApplyConfig, "uid">>): Self;
  /**
   * A precondition: the apply fails unless the object exists and has this uid. For a status, or a custom resource's
   * Scale, the applier reads the object first, unless you pass `live`.
   */
  withUid(value: string | undefined): Self;
  /** A precondition: the apply fails if the object has changed since this version. An absent object is created. */
  withResourceVersion(value: string | undefined): Self;
}

/** Builds metadata. */
export interface ObjectMetaBuilder
  extends Builder<ObjectMetaBuilder, ObjectMetaApplyConfig>, MetadataSetters<ObjectMetaBuilder> {}
