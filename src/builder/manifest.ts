import { fieldStep } from "../fieldpath/path.js";
import { refuse } from "../merge/invalid-config-error.js";
import { validate } from "../merge/validate.js";
import { isObject, member, withMember, type Json, type JsonObject } from "../schema/json.js";
import { acceptBuilders, stateOf, type State } from "./state.js";

/** Checks a config that is about to be merged into a builder, or to become one. */
export function readConfig(into: State, input: unknown, dropNulls = false): JsonObject {
  let config = input;
  const metadata = member(input, "metadata");
  for (const field of ["managedFields", "creationTimestamp"]) {
    if (into.target && member(metadata, field)) {
      refuse(
        [fieldStep("metadata"), fieldStep(field)],
        "this object was read from a server, and applying it would claim every field. " +
          "Use extract(Kind, live, { fieldManager }) to get the fields that you own.",
      );
    }
  }
  if (into.target) {
    const data = stateOf(input)?.value ?? input;
    checkType(into.value, data);
    const status = member(data, "status");
    if (status !== undefined && into.target.kind?.status && !into.target.subresource) {
      if (!dropNulls || !isZero(status)) {
        refuse([fieldStep("status")], `the server ignores it here. Apply it with ${into.target.kind.kind}.status().`);
      }
      config = withMember(data as JsonObject, "status", undefined);
    } else if (status !== undefined && dropNulls && isZero(status) && !into.target.kind?.custom) {
      config = withMember(data as JsonObject, "status", undefined);
    }
  }
  return validate(into.schema, config, into.path, { ...acceptBuilders, dropNulls }) as JsonObject;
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
