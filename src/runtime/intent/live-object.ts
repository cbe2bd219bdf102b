import { isRecord, refuseArgument, type Check } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isObject, putMember, type Json, type JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import { stateOf } from "../../builder/state.js";
import { metaText, withType, type Identity, type TypeMeta } from "../../cluster/identity.js";

/** An object that was read from a server: by an applier, an informer or any other client. */
export interface LiveObject {
  readonly apiVersion?: string | undefined;
  readonly kind?: string | undefined;
  readonly metadata?: object | undefined;
}

/** A live object as the JSON that the server sent, or undefined if it is not one. */
export function asLive(live: unknown): JsonObject | undefined {
  if (!isObject(live) || stateOf(live) || !isObject(live.metadata)) return undefined;
  const object = isModel(live) || isModel(live.metadata) ? (toWireForm(live) as JsonObject) : live;
  return metaText(object, "name") === undefined ? undefined : object;
}

export function readLive(live: unknown): JsonObject {
  const object = asLive(live);
  if (!object) throw new InvalidConfigError("", "Expected an object that was read from a server, with metadata.name.");
  return object;
}

/** For the option `live`. An object that cannot serve only costs a request, so it is not refused. */
export const liveOption: Check<LiveObject> = (value, path) =>
  isRecord(value) ? value : refuseArgument(path, "an object that was read from a server", value);

/** Reads a live object that must be the one that is meant. The items of a built-in list have no type, so it is added. */
export function readLiveAs(live: unknown, wanted: Partial<Identity> & TypeMeta): JsonObject {
  const object = readLive(live);
  const fault = mismatch(object, wanted);
  if (fault) throw new InvalidConfigError(fault.path, fault.problem);
  return withType(object, wanted);
}

/** How a live object differs from the one that is meant. What either leaves out does not count. */
export function mismatch(object: JsonObject, wanted: Partial<Identity>): { path: string; problem: string } | undefined {
  const pairs = [
    ["kind", object.kind, wanted.kind],
    ["apiVersion", object.apiVersion, wanted.apiVersion],
    ["metadata.name", metaText(object, "name"), wanted.name],
    ["metadata.namespace", metaText(object, "namespace") ?? "", wanted.namespace],
  ] as const;
  for (const [path, actual, expected] of pairs) {
    if (actual === undefined || expected === undefined || actual === expected) continue;
    const [has, needs] = [actual, expected].map((value) => printable(JSON.stringify(value)));
    return { path, problem: `the live object has ${has} where ${needs} is expected.` };
  }
  return undefined;
}

/** The identity of a live object that must carry its own type. */
export function identityOf(object: JsonObject): Identity {
  const { apiVersion, kind } = object;
  if (typeof apiVersion !== "string" || typeof kind !== "string") {
    const cure = "The items of a built-in list lack them, so add them: { ...item, apiVersion, kind }.";
    throw new InvalidConfigError("kind", `the object has no apiVersion and kind. ${cure}`);
  }
  return { apiVersion, kind, name: metaText(object, "name") ?? "", namespace: metaText(object, "namespace") };
}

interface ModelClass {
  getAttributeTypeMap?: () => readonly { name: string; baseName: string }[];
}

function isModel(value: object): boolean {
  return typeof (value.constructor as ModelClass | undefined)?.getAttributeTypeMap === "function";
}

/** The model classes of @kubernetes/client-node hold times as Dates, and rename fields such as `from` to `_from`. */
function toWireForm(value: unknown): Json {
  if (value instanceof Date) {
    const micros = (value as { getMicroseconds?: () => number }).getMicroseconds;
    return micros ? value.toISOString() : value.toISOString().replace(".000Z", "Z");
  }
  if (Array.isArray(value)) return value.map(toWireForm);
  if (!isObject(value)) return value as Json;
  const attributes = isModel(value) ? (value.constructor as ModelClass).getAttributeTypeMap?.() : undefined;
  const result: Record<string, Json> = {};
  for (const [key, child] of Object.entries(value)) {
    const wireName = attributes?.find(({ name }) => name === key)?.baseName ?? key;
    if (child !== undefined) putMember(result, wireName, toWireForm(child));
  }
  return result;
}
