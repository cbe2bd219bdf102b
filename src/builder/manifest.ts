import { fieldStep, refuse } from "../fieldpath/path.js";
import { validate } from "../merge/validate.js";
import { isObject, member, withMember, type Json, type JsonObject } from "../base/json.js";
import { acceptBuilders, stateOf, type State, type Target } from "./state.js";

export const READ_FROM_SERVER =
  "the object was read from a server, and applying it would claim every field. " +
  "Use extract(Kind, live, { fieldManager }) to get the fields that you own.";

/** Checks a config that is about to be merged into a builder or, as a `manifest`, to become one. */
export function readConfig(into: State, input: unknown, manifest = false): JsonObject {
  const config = into.target ? checkWholeObject(into.value, into.target, input, manifest) : input;
  return validate(into.schema, config, into.path, { ...acceptBuilders, dropNulls: manifest }) as JsonObject;
}

/** Refuses what only a whole object can get wrong, and leaves out a manifest's empty `status`. */
function checkWholeObject(own: JsonObject, { kind, subresource }: Target, input: unknown, manifest: boolean): unknown {
  for (const field of ["managedFields", "creationTimestamp"]) {
    if (member(member(input, "metadata"), field)) refuse([fieldStep("metadata"), fieldStep(field)], READ_FROM_SERVER);
  }
  const data = stateOf(input)?.value ?? input;
  checkType(own, data);
  const status = member(data, "status");
  if (status === undefined || subresource) return input;
  // Where `status` may be an ordinary field, a `false` or a 0 in it is data.
  if (manifest && (kind?.status ? isZero(status) : isHollow(status))) {
    return withMember(data as JsonObject, "status", undefined);
  }
  if (kind?.status) refuse([fieldStep("status")], `the server ignores it here. Apply it with ${kind.kind}.status().`);
  return input;
}

function checkType(own: JsonObject, data: unknown): void {
  for (const field of ["apiVersion", "kind"]) {
    const [given, wanted] = [member(data, field), own[field]];
    if (typeof given === "string" && wanted !== undefined && given !== wanted) {
      refuse([fieldStep(field)], `expected ${JSON.stringify(wanted)}, got ${JSON.stringify(given)}.`);
    }
  }
}

/** Go prints an unset status as a tree of zero values, such as `{ loadBalancer: {} }`. */
export function isZero(value: Json): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).every(isZero) : !value;
}

function isHollow(value: Json): boolean {
  return typeof value === "object" && Object.values(value ?? {}).every(isHollow);
}

/** Keeps what says which object this is through an edit that would replace or drop it. */
export function keepIdentity(before: State, after: JsonObject): JsonObject {
  const { apiVersion, kind, metadata } = before.value;
  checkType(before.value, after);
  if (after.metadata === metadata && after.apiVersion === apiVersion && after.kind === kind) return after;
  let edited = isObject(after.metadata) ? after.metadata : {};
  for (const field of ["namespace", "name"]) {
    const old = member(metadata, field);
    if (old !== undefined && edited[field] === undefined) edited = { [field]: old, ...edited };
  }
  if (before.target?.kind?.namespaced === false && edited.namespace !== undefined) {
    refuse([fieldStep("metadata"), fieldStep("namespace")], `${before.target.kind.kind} is cluster-scoped.`);
  }
  return { apiVersion, kind, ...after, metadata: edited } as JsonObject;
}
