// A server lets an update keep a value that its CRD has come to refuse, as long as it leaves that value as it is.
import { isList, isObject, jsonEqual, listMember, member, type Json } from "../../../base/json.js";

/** The stored value that a value takes the place of, with the schema that describes both. */
export interface Former {
  readonly schema: Json | undefined;
  readonly value: Json;
}

/** The schema of an object's member. */
export function schemaOfMember(schema: Json | undefined, key: string): Json | undefined {
  return member(member(schema, "properties"), key) ?? member(schema, "additionalProperties");
}

/** A member that the schema does not describe has no former value. */
export function formerMember(parent: Former | undefined, key: string): Former | undefined {
  const value = member(parent?.value, key);
  const schema = value === undefined ? undefined : schemaOfMember(parent?.schema, key);
  return value !== undefined && isObject(schema) ? { schema, value } : undefined;
}

/** Only the items of a keyed list have former values. */
export function formerItem(list: Former | undefined, item: Json): Former | undefined {
  if (!list || !isList(list.value) || !isKeyed(list)) return undefined;
  const keys = listMember(list.schema, "x-kubernetes-list-map-keys") as readonly string[];
  const value = list.value.find((old) => keys.every((key) => member(old, key) === member(item, key)));
  return value === undefined ? undefined : { schema: member(list.schema, "items"), value };
}

function isKeyed({ schema }: Former): boolean {
  return member(schema, "x-kubernetes-list-type") === "map";
}

/** The order of a keyed list does not count, and an object with a member that has no former value has changed. */
export function isUnchanged(value: Json, former: Former | undefined): boolean {
  if (!former) return false;
  const old = former.value;
  if (isObject(value) && isObject(old)) {
    const entries = Object.entries(value);
    const isSame = ([key, child]: [string, Json]): boolean => isUnchanged(child, formerMember(former, key));
    return entries.length === Object.keys(old).length && entries.every(isSame);
  }
  if (!isList(value) || !isList(old) || !isKeyed(former)) return jsonEqual(value, old);
  return value.length === old.length && value.every((item) => isUnchanged(item, formerItem(former, item)));
}
