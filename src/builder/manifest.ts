// What only a whole object can get wrong: its type, its identity, its status, and what a server has added to it.
import { isComposite, isObject, member, withMember, type Json, type JsonObject } from "../base/json.js";
import { fieldStep, refuse, type Path } from "../fieldpath/path.js";
import { open } from "../merge/overlay.js";
import { validate } from "../merge/validate.js";
import { validateScalar } from "../merge/validate-scalar.js";
import type { Kind } from "../schema/kind.js";
import { anySchema } from "../schema/schema.js";
import { asArgument, dataOf, type State, type Target } from "./state.js";

export const READ_FROM_SERVER =
  "the object was read from a server, and applying it would claim every field. " +
  "Use extract(Kind, live, { fieldManager }) to get the fields that you own.";

/** The fields of metadata that say which object is meant. */
export const NAMING_FIELDS = ["namespace", "name"];

export function metadataPath(field: string): Path {
  return [fieldStep("metadata"), fieldStep(field)];
}

/** Checks a manifest, and gives the config that stores what applying the manifest with kubectl would store. */
export function readManifest(blank: State, manifest: unknown, onPruned: (path: Path) => void): JsonObject {
  const { schema, value, target = {} } = blank;
  const given = dataOf(manifest);
  const data = isObject(given) ? withoutStrays(target, given) : given;
  checkWholeObject(target, value, data);
  const decoding = { typed: !target.kind?.custom, onPruned };
  // An extracted builder may hold fields that the schema does not know, so one that needed no tidying goes on as it is.
  return validate(schema, data === given ? manifest : data, [], { ...asArgument, decoding }) as JsonObject;
}

/** Leaves out what tools print into a manifest, and a server ignores. */
function withoutStrays({ kind, subresource }: Target, manifest: JsonObject): JsonObject {
  let result = manifest;
  const { metadata, status } = manifest;
  if (isObject(metadata)) {
    const strays = metadata.uid ? [] : ["creationTimestamp", "generation", "selfLink"];
    if (kind?.namespaced === false || metadata.namespace === "") strays.push("namespace");
    for (const field of strays) {
      if (metadata[field] === undefined) continue;
      result = { ...result, metadata: withMember(result.metadata as JsonObject, field, undefined) };
    }
  }
  if (status === undefined || subresource) return result;
  // Where `status` may be an ordinary field, a `false` or a 0 in it is data.
  const isUnset = kind?.status ? isZero : isHollow;
  const plain = validate(anySchema, status, [fieldStep("status")], asArgument);
  return isUnset(plain) ? withMember(result, "status", undefined) : result;
}

/** Go prints an unset status as a tree of zero values, such as `{ loadBalancer: {} }`. */
export function isZero(value: Json): boolean {
  return isComposite(value) ? Object.values(value).every(isZero) : !value;
}

function isHollow(value: Json): boolean {
  return typeof value === "object" && Object.values(value ?? {}).every(isHollow);
}

/** Checks what is about to become, or be merged into, the builder whose value is `own`. */
export function checkWholeObject(target: Target, own: JsonObject, input: unknown): void {
  const { kind, subresource } = target;
  const data = dataOf(input);
  for (const field of ["managedFields", "creationTimestamp"]) {
    if (member(member(data, "metadata"), field)) refuse(metadataPath(field), READ_FROM_SERVER);
  }
  checkIdentity(target, own, data);
  if (kind?.status && !subresource && member(data, "status") !== undefined) {
    refuse([fieldStep("status")], `the server ignores it here. Apply it with ${kind.kind}.status().`);
  }
}

function checkIdentity({ kind }: Target, own: JsonObject, data: unknown): void {
  for (const field of ["apiVersion", "kind"]) {
    const given = member(data, field);
    const wanted = own[field];
    if (typeof given === "string" && wanted !== undefined && given !== wanted) {
      refuse([fieldStep(field)], `expected ${JSON.stringify(wanted)}, got ${JSON.stringify(given)}.`);
    }
  }
  const namespace = member(open(member(data, "metadata")), "namespace");
  if (namespace !== undefined) checkNamespaced(kind);
  // An empty variable must not send the object to the applier's namespace.
  if (namespace === "") checkName("namespace", "");
}

export function checkNamespaced(kind: Kind | undefined): void {
  if (kind?.namespaced === false)
    refuse(metadataPath("namespace"), `${kind.kind} is cluster-scoped. Leave the namespace out.`);
}

export function checkName(field: "name" | "namespace", value: unknown): string {
  const locate = (): Path => metadataPath(field);
  if ((value ?? "") === "") refuse(locate(), `an apply needs a ${field}.`);
  return validateScalar("string", value, locate) as string;
}

/** Keeps what says which object a whole one is through an edit that would replace or drop it. */
export function keepIdentity(target: Target | undefined, before: JsonObject, after: JsonObject): JsonObject {
  const { apiVersion, kind, metadata } = before;
  const isUntouched = after.metadata === metadata && after.apiVersion === apiVersion && after.kind === kind;
  if (!target || isUntouched) return after;
  checkIdentity(target, before, after);
  let edited = (open(after.metadata) ?? {}) as JsonObject;
  for (const field of NAMING_FIELDS) {
    const old = member(open(metadata), field);
    if (old !== undefined && edited[field] === undefined) edited = { [field]: old, ...edited };
  }
  return { apiVersion, kind, ...after, metadata: edited } as JsonObject;
}
