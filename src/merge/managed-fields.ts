import { isEmptySet, type FieldSet } from "../fieldpath/field-set.js";
import { decodeFieldsV1, encodeFieldsV1 } from "../fieldpath/fields-v1.js";
import { isList, isObject, member, type Json, type JsonObject } from "../base/json.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";

/** Who owns fields. One manager is several owners if it uses several operations or subresources. */
export interface Owner {
  /** The field manager's name. */
  readonly manager: string;
  /** `Update` covers every write that is not a server-side apply. */
  readonly operation: "Apply" | "Update";
  /** As in `status` or `scale`; undefined for the main resource. */
  readonly subresource?: string | undefined;
}

/** One item of `metadata.managedFields`. */
export interface Entry extends Owner {
  readonly apiVersion: string;
  readonly time?: string | undefined;
  readonly fields: FieldSet;
}

/** The manager that a server makes up for what an untracked object held before its first apply. */
export const BEFORE_FIRST_APPLY = "before-first-apply";

/** Reads an object's entries, refusing any that it does not fully understand. */
export function readEntries(object: JsonObject): Entry[] {
  const list = member(object.metadata, "managedFields") ?? [];
  if (!isList(list)) throw new InvalidConfigError("metadata.managedFields", "expected an array.");
  return list.map(readEntry);
}

/** Undefined where `readEntries` would refuse. */
export function understoodEntries(object: JsonObject): Entry[] | undefined {
  try {
    return readEntries(object);
  } catch (error) {
    if (error instanceof InvalidConfigError) return undefined;
    throw error;
  }
}

function readEntry(item: Json, index: number): Entry {
  const fail = (field: string, problem: string): never => {
    throw new InvalidConfigError(`metadata.managedFields[${index}]${field}`, problem);
  };
  if (!isObject(item)) return fail("", "expected an object.");
  const { manager = "", operation, apiVersion, subresource = "", time, fieldsType, fieldsV1 = {} } = item;
  if (typeof manager !== "string") return fail(".manager", "expected a string.");
  if (operation !== "Apply" && operation !== "Update") return fail(".operation", 'expected "Apply" or "Update".');
  if (typeof apiVersion !== "string") return fail(".apiVersion", "expected a string.");
  if (typeof subresource !== "string") return fail(".subresource", "expected a string.");
  if (fieldsType !== "FieldsV1") return fail(".fieldsType", 'unknown format. Only "FieldsV1" is understood.');
  try {
    const fields = decodeFieldsV1(fieldsV1);
    const when = typeof time === "string" ? time : undefined;
    return { manager, operation, apiVersion, subresource: subresource || undefined, time: when, fields };
  } catch (error) {
    return fail(".fieldsV1", `${(error as Error).message}.`);
  }
}

/** Writes entries in a server's order, leaving out those that own nothing. */
export function writeEntries(entries: readonly Entry[]): JsonObject[] {
  const order = (entry: Entry): string =>
    [entry.operation, entry.time, entry.manager, entry.apiVersion, entry.subresource].join("\0");
  return entries
    .filter((entry) => !isEmptySet(entry.fields))
    .sort((a, b) => (order(a) < order(b) ? -1 : 1))
    .map(({ manager, operation, apiVersion, time, fields, subresource }) => ({
      manager,
      operation,
      apiVersion,
      ...(time !== undefined && { time }),
      fieldsType: "FieldsV1",
      fieldsV1: encodeFieldsV1(fields),
      ...(subresource !== undefined && { subresource }),
    }));
}

export function isOwner(entry: Owner, owner: Owner): boolean {
  return (
    entry.manager === owner.manager && entry.operation === owner.operation && entry.subresource === owner.subresource
  );
}

/** Only the owner's own fields, also of an entry. */
export function ownerOf({ manager, operation, subresource }: Owner): Owner {
  return subresource === undefined ? { manager, operation } : { manager, operation, subresource };
}
