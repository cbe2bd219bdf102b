import { isObject, listMember, member, textMember, type Json, type JsonObject } from "../base/json.js";
import { fieldPath, fieldPlace, type Place } from "../openapi/place.js";
import { readCrd } from "../openapi/read-crd.js";
import { isXrd, readXrd } from "../openapi/read-xrd.js";
import type { SourceKind, SourceMap, SourceObject, SourceSchema } from "../openapi/source-schema.js";
import { splitApiVersion } from "../schema/kind.js";
import { anySchema } from "../schema/schema.js";

/** A value that one version of a CRD holds, and another cannot. */
export interface Loss {
  readonly path: string;
  /** Continues a sentence that starts with the path. */
  readonly message: string;
  /** Of the value's schema in the version that holds it. */
  readonly place: Place;
  /** The stored version holds it, and a write through the other erases it. Otherwise it cannot be stored. */
  readonly erased: boolean;
}

interface Gap {
  readonly path: string;
  readonly place: Place;
  /** What the holder has there, and what the other version does with it. */
  readonly holds: string;
  readonly fate: string;
  readonly retyped: boolean;
}

/**
 * With no conversion webhook, a server converts by changing `apiVersion`, and then prunes by the new version's schema. Every
 * write goes from the stored version to the written one and back, so a field that either lacks is lost.
 */
export function lossesOf(kind: SourceKind): Loss[] {
  const stored = hasWebhook(kind) || isStored(kind) ? undefined : storedKind(kind);
  if (!stored) return [];
  const [name, storedName] = [versionName(kind), versionName(stored)];
  const unstored = [...gapsBetween(kind.schema, stored.schema, { keys: [] })];
  const retyped = new Set(unstored.filter((gap) => gap.retyped).map(({ path }) => path));
  const erased = [...gapsBetween(stored.schema, kind.schema, { keys: [] })].filter(({ path }) => !retyped.has(path));
  return [
    ...unstored.map((gap) => lossAt(gap, false, `in ${name}, but the stored version ${storedName}`)),
    ...erased.map((gap) => lossAt(gap, true, `in the stored version ${storedName}, but ${name}`)),
  ];
}

/** What objects that were stored in a version lose, once a CRD that no longer serves it is installed. */
export function lossesOfStored(old: SourceKind, current: SourceKind): Loss[] {
  const stored = isStored(old) && old.crd && !hasWebhook(current) ? storedKind(current) : undefined;
  if (!stored) return [];
  const versions = `in objects that are stored as ${versionName(old)}, but the new stored version ${versionName(stored)}`;
  return Array.from(gapsBetween(old.schema, stored.schema, { keys: [] }), (gap) => lossAt(gap, false, versions));
}

/** What objects that are still stored in a version that is not served lose, once the webhook that converted them has gone. */
export function lossesOfUnserved(old: SourceKind, current: SourceKind): Loss[] {
  if (!hasWebhook(old) || hasWebhook(current) || !isStored(current)) return [];
  return listMember(current.crd?.spec, "versions").flatMap((version) => {
    const unserved = member(version, "served") === true ? undefined : kindAt(current, version);
    if (!unserved) return [];
    const versions = `in objects that may still be stored as ${versionName(unserved)}, but the stored version ${versionName(current)}`;
    return Array.from(gapsBetween(unserved.schema, current.schema, { keys: [] }), (gap) =>
      lossAt(gap, false, versions),
    );
  });
}

function lossAt({ path, place, holds, fate }: Gap, erased: boolean, versions: string): Loss {
  return { path, place, erased, message: `${holds} ${versions} ${fate}` };
}

/** The kind's entry in its CRD's `versions`, which `v1beta1` may leave out. */
export function versionOf(kind: SourceKind): Json | undefined {
  return listMember(kind.crd?.spec, "versions").find((each) => member(each, "name") === versionName(kind));
}

export function isStored(kind: SourceKind): boolean {
  const version = versionOf(kind);
  return version === undefined || marksStorage(kind, version);
}

/** Crossplane stores the version that an XRD calls referenceable. */
function marksStorage({ crd }: SourceKind, version: Json): boolean {
  return member(version, isXrd(crd) ? "referenceable" : "storage") === true;
}

function versionName({ apiVersion }: SourceKind): string {
  return splitApiVersion(apiVersion).version;
}

function hasWebhook({ crd }: SourceKind): boolean {
  return textMember(member(crd?.spec, "conversion"), "strategy") === "Webhook";
}

function storedKind(kind: SourceKind): SourceKind | undefined {
  const version = listMember(kind.crd?.spec, "versions").find((each) => marksStorage(kind, each));
  return kindAt(kind, version);
}

/** Read afresh, since the version need be neither served nor chosen by the filters. */
function kindAt(kind: SourceKind, version: Json | undefined): SourceKind | undefined {
  const { crd } = kind;
  if (!crd || !isObject(version)) return undefined;
  const versions = listMember(crd.spec, "versions").map((each) => ({
    ...(each as JsonObject),
    served: each === version,
  }));
  const only = { ...crd, spec: { ...(crd.spec as JsonObject), versions } };
  const options = { select: (_: string, name: string) => name === kind.kind, report: () => undefined };
  return (isXrd(crd) ? readXrd(only, options) : readCrd(only, options))[0];
}

const TYPE_NAMES: Record<SourceSchema["type"], string> = {
  any: "free-form",
  boolean: "a boolean",
  string: "a string",
  dateTime: "a string",
  time: "a string",
  microTime: "a string",
  quantity: "an integer or a string",
  integer: "an integer",
  int32: "an integer",
  number: "a number",
  intOrString: "an integer or a string",
  object: "an object",
  map: "an object",
  list: "a list",
};

/** The types that take every value of another. */
const WIDER: Readonly<Record<string, readonly string[]>> = {
  "an integer": ["a number", "an integer or a string"],
  "a string": ["an integer or a string"],
};

const ANY_KEY = "takes any key";
const PRUNES_OTHERS = "prunes those it does not declare";

type Members = SourceObject | SourceMap;

/** The outermost places where `holder` takes a value that `other` does not keep. */
function* gapsBetween(holder: SourceSchema, other: SourceSchema, route: Place): Generator<Gap> {
  const { place } = holder;
  // A schema with no place is that of `metadata` or another field that every resource has.
  if (!place || other.type === "any") return;
  const gap = (holds: string, fate: string, retyped = false): Gap => ({
    path: fieldPath(route),
    place,
    holds,
    fate,
    retyped,
  });
  const [type, otherType] = [TYPE_NAMES[holder.type], TYPE_NAMES[other.type]];
  if (type !== otherType && !WIDER[type]?.includes(otherType)) {
    yield gap(`is ${type}`, `declares ${otherType}`, true);
    return;
  }
  if (holder.nullable && !other.nullable && route.keys[0] !== "items") yield gap("may be null", "prunes a null");
  if (holder.type === "list" && other.type === "list") {
    yield* gapsBetween(holder.items, other.items, { parent: route, keys: ["items"] });
  }
  if (!hasMembers(holder) || !hasMembers(other)) return;

  const otherRest = other.type === "map" ? other.values : other.open ? anySchema : undefined;
  if (!otherRest && (holder.type === "map" || holder.open)) yield gap(ANY_KEY, PRUNES_OTHERS);
  else if (holder.type === "map" || holder.open) yield* gapsInRest(holder, other, route, place);
  if (holder.type === "map") return;
  for (const [name, field] of holder.fields()) {
    const counterpart: SourceSchema | undefined =
      (other.type === "object" ? other.fields().get(name) : undefined) ?? otherRest;
    const below = fieldPlace(route, name);
    const at = { path: fieldPath(below), place: field.place ?? place };
    if (!counterpart) yield { ...gap("is", "prunes it"), ...at };
    else if (field.place) yield* gapsBetween(field, counterpart, below);
    // An embedded resource keeps all of its metadata, and a plain object only what it declares.
    else if (counterpart.place && prunesWithin(counterpart)) yield { ...gap(ANY_KEY, PRUNES_OTHERS), ...at };
  }
}

/** The same for the keys that `holder` does not name, where `other` keeps unknown ones too. */
function* gapsInRest(holder: Members, other: Members, route: Place, place: Place): Generator<Gap> {
  const values = holder.type === "map" && holder.values.type !== "any" ? holder.values : undefined;
  const narrowed = (at: Place): Gap => ({
    path: fieldPath(at),
    place,
    holds: "is free-form",
    fate: "prunes what it does not declare there",
    retyped: false,
  });
  if (other.type === "map") {
    const below = { parent: route, keys: ["additionalProperties"] };
    if (holder.type === "map") yield* gapsBetween(holder.values, other.values, below);
    else if (other.values.type !== "any" || prunesWithin(other)) yield narrowed(below);
    return;
  }
  for (const [name, field] of other.fields()) {
    if (holder.type === "object" && holder.fields().has(name)) continue;
    if (values) yield* gapsBetween(values, field, fieldPlace(route, name));
    else if (prunesWithin(field)) yield narrowed(fieldPlace(route, name));
  }
}

/** Whether a server drops unknown keys anywhere in a value. It does so below `additionalProperties: true`. */
function prunesWithin(schema: SourceSchema): boolean {
  if (schema.type === "list") return prunesWithin(schema.items);
  if (schema.type === "map") return !schema.values.place || prunesWithin(schema.values);
  return schema.type === "object" && (!schema.open || [...schema.fields().values()].some(prunesWithin));
}

function hasMembers(schema: SourceSchema): schema is Members {
  return schema.type === "object" || schema.type === "map";
}
