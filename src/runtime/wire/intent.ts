import { READ_FROM_SERVER } from "../../builder/manifest.js";
import { stateOf } from "../../builder/state.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { member, type JsonObject } from "../../base/json.js";
import type { Kind, Subresource } from "../../schema/kind.js";
import type { ObjectSchema } from "../../schema/schema.js";
import { metaText, type Identity } from "../live-object.js";
import { rewriteForWire } from "./rewrite.js";

/** What an object must have for a write to go through. */
export interface Preconditions {
  readonly uid?: string | undefined;
  readonly resourceVersion?: string | undefined;
}

/** A builder, read for sending. */
export interface Intent {
  /** For a subresource, the object that it belongs to. */
  readonly identity: Identity;
  /** Undefined for an unstructured config. */
  readonly kind: Kind | undefined;
  readonly subresource: Subresource | undefined;
  readonly schema: ObjectSchema;
  /** In wire form. The preconditions are kept apart, since a new one does not make it a new intent. */
  readonly body: JsonObject;
  readonly preconditions: Preconditions;
  /** It was extracted from a copy that showed no apply by the manager, which may only have been left out. */
  readonly blind: boolean;
}

export function readIntent(config: unknown, fillAtomicDefaults: boolean): Intent {
  const state = stateOf(config);
  if (!state?.target) throw new InvalidConfigError("", whyNotApplicable(config));
  const { schema, value, target } = state;
  const { kind, subresource } = target;
  if (subresource === "scale" && typeof member(value.spec, "replicas") !== "number") {
    throw new InvalidConfigError("spec.replicas", "missing. A server would read this Scale as 0 replicas.");
  }
  const { uid, resourceVersion, ...metadata } = value.metadata as JsonObject;
  const bare = uid === undefined && resourceVersion === undefined ? value : { ...value, metadata };
  return {
    identity: {
      apiVersion: kind?.apiVersion ?? (value.apiVersion as string),
      kind: kind?.kind ?? (value.kind as string),
      name: metaText(value, "name") ?? "",
      namespace: metaText(value, "namespace"),
    },
    kind,
    subresource,
    schema,
    body: rewriteForWire(schema, bare, fillAtomicDefaults && kind?.custom === true),
    preconditions: { uid: metaText(value, "uid"), resourceVersion: metaText(value, "resourceVersion") },
    blind: target.blind === true,
  };
}

function whyNotApplicable(config: unknown): string {
  if (stateOf(config)) return "This builds a part of an object. Pass the builder of a kind.";
  if (member(member(config, "metadata"), "creationTimestamp")) return `Expected a builder: ${READ_FROM_SERVER}`;
  return "Expected a builder. Turn a manifest into one with Kind.from(manifest) or unstructured(manifest).";
}

export function withPreconditions(body: JsonObject, { uid, resourceVersion }: Preconditions): JsonObject {
  if (uid === undefined && resourceVersion === undefined) return body;
  const metadata = {
    ...(body.metadata as JsonObject),
    ...(uid && { uid }),
    ...(resourceVersion && { resourceVersion }),
  };
  return { ...body, metadata };
}

/** The first precondition that an object fails. */
export function failedPrecondition(preconditions: Preconditions, object: JsonObject): keyof Preconditions | undefined {
  const fails = (field: keyof Preconditions): boolean =>
    preconditions[field] !== undefined && preconditions[field] !== metaText(object, field);
  return (["uid", "resourceVersion"] as const).find(fails);
}
