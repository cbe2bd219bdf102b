import { isPromise } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { member, withMember, type JsonObject } from "../../base/json.js";
import { READ_FROM_SERVER } from "../../builder/manifest.js";
import { stateOf, type State, type Target } from "../../builder/state.js";
import { metaText, type Identity } from "../../cluster/identity.js";
import type { Preconditions } from "../../cluster/objects.js";
import { understoodEntries } from "../../merge/managed-fields.js";
import type { Kind, Subresource } from "../../schema/kind.js";
import type { ObjectSchema } from "../../schema/schema.js";
import { blanksToSend, withBlanks, withoutBlanks, type Blank } from "../quirks/blank-values.js";
import { withoutPlaceholders } from "../quirks/placeholders.js";
import { respellMembers } from "../quirks/respelling.js";
import { withAccountTwin } from "../quirks/service-account-twin.js";
import { withoutStringData } from "../quirks/string-data.js";
import { ONLY_IN_GROUPS, stagingOf } from "./after.js";

/** A builder, read for sending. Applying, planning and skipping all start from this. */
export interface Intent {
  /** For a subresource, the object that it belongs to. */
  readonly identity: Identity;
  /** Undefined for an unstructured config. */
  readonly kind: Kind | undefined;
  readonly subresource: Subresource | undefined;
  readonly schema: ObjectSchema;
  /** As it is sent. The preconditions are kept apart, since a new one does not make it a new intent. */
  readonly body: JsonObject;
  readonly preconditions: Preconditions;
  /** Left out of the body for as long as nobody else has a value there. */
  readonly blanks: readonly Blank[];
  /** It was extracted from a copy that showed no apply by the manager, which may only have been left out. */
  readonly extractedEmpty: boolean;
}

export function readIntent(config: unknown, fillAtomicDefaults: boolean, path = ""): Intent {
  const state = applicableState(config, path);
  const { schema, value, target } = state;
  const { kind, subresource } = target;
  if (subresource === "scale" && typeof member(value.spec, "replicas") !== "number") {
    throw new InvalidConfigError("spec.replicas", "missing. A server would read this Scale as 0 replicas.");
  }
  const preconditions = { uid: metaText(value, "uid"), resourceVersion: metaText(value, "resourceVersion") };
  const respelled = respellMembers(schema, withoutPreconditions(value), fillAtomicDefaults && kind?.custom === true);
  const whole = withAccountTwin(withoutPlaceholders(withoutStringData(respelled)));
  const { body, blanks } = withoutBlanks(whole, subresource);
  return {
    identity: identityIn(state),
    kind,
    subresource,
    schema,
    body,
    preconditions,
    blanks,
    extractedEmpty: target.extractedEmpty === true,
  };
}

/** What a config is for, without the work of reading all of it. */
export function namedBy(config: unknown, path = ""): Pick<Intent, "identity" | "subresource"> {
  const state = applicableState(config, path);
  return { identity: identityIn(state), subresource: state.target.subresource };
}

function applicableState(config: unknown, path: string): State & { readonly target: Target } {
  const state = stateOf(config);
  if (!state?.target) throw new InvalidConfigError(path, whyNotApplicable(config));
  return state as State & { readonly target: Target };
}

function identityIn({ value, target }: State): Identity {
  return {
    apiVersion: target?.kind?.apiVersion ?? (value.apiVersion as string),
    kind: target?.kind?.kind ?? (value.kind as string),
    name: metaText(value, "name") ?? "",
    namespace: metaText(value, "namespace"),
  };
}

function whyNotApplicable(config: unknown): string {
  if (stagingOf(config)) return `Expected a builder. ${ONLY_IN_GROUPS}`;
  if (stateOf(config)) return "This builds a part of an object. Pass the builder of a kind.";
  if (isPromise(config)) return "Expected a builder, got a Promise, which must be awaited first.";
  if (Array.isArray(config))
    return "Expected one builder, got an array. Pass several to applyAll or applyChildren, in one flat list.";
  if (member(member(config, "metadata"), "creationTimestamp")) return `Expected a builder: ${READ_FROM_SERVER}`;
  return "Expected a builder. Turn a manifest into one with Kind.from(manifest) or unstructured(manifest).";
}

/** The intent as it must be sent to this object: with the blanks that displace a value, or are ours already. */
export function intentFor(intent: Intent, stored: JsonObject | undefined, manager: string): Intent {
  if (!stored || intent.blanks.length === 0) return intent;
  const owner = { manager, operation: "Apply", subresource: intent.subresource } as const;
  const needed = blanksToSend(intent.blanks, { object: stored, entries: understoodEntries(stored) ?? [] }, owner);
  if (needed.length === 0) return intent;
  const blanks = intent.blanks.filter((blank) => !needed.includes(blank));
  return { ...intent, body: withBlanks(intent.body, needed), blanks };
}

/** Published manifests often give a cluster-scoped object a namespace. A server drops it, so no copy would ever match. */
export function intentAt(intent: Intent, { namespace }: Identity): Intent {
  return namespace === undefined ? intentIn(intent, undefined) : intent;
}

export function intentIn(intent: Intent, namespace: string | undefined): Intent {
  if (intent.identity.namespace === namespace) return intent;
  const metadata = withMember(intent.body.metadata as JsonObject, "namespace", namespace);
  return { ...intent, identity: { ...intent.identity, namespace }, body: { ...intent.body, metadata } };
}

export function withMetadata(object: JsonObject, fields: JsonObject): JsonObject {
  return { ...object, metadata: { ...(object.metadata as JsonObject), ...fields } };
}

function withoutPreconditions(config: JsonObject): JsonObject {
  const given = config.metadata as JsonObject;
  if (given.uid === undefined && given.resourceVersion === undefined) return config;
  const { uid, resourceVersion, ...metadata } = given;
  return { ...config, metadata };
}

export function withPreconditions(body: JsonObject, { uid, resourceVersion }: Preconditions): JsonObject {
  if (uid === undefined && resourceVersion === undefined) return body;
  return withMetadata(body, { ...(uid && { uid }), ...(resourceVersion && { resourceVersion }) });
}

/** The first precondition that an object fails. */
export function failedPrecondition(preconditions: Preconditions, object: JsonObject): keyof Preconditions | undefined {
  const fails = (field: keyof Preconditions): boolean =>
    preconditions[field] !== undefined && preconditions[field] !== metaText(object, field);
  return (["uid", "resourceVersion"] as const).find(fails);
}
