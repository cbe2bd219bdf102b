import { member, textMember, type JsonObject } from "../../base/json.js";
import { at, cut, under } from "../../fieldpath/field-set.js";
import { fieldStep } from "../../fieldpath/path.js";
import { BEFORE_FIRST_APPLY, type Entry } from "../../merge/managed-fields.js";
import { metaList } from "../../merge/metadata.js";

/** Whose fields a manager takes over. */
export interface Adoption {
  readonly fieldManager: string;
  readonly from: readonly string[];
  /** An apply adopts only the part that it writes: nothing else tells what is wanted of the other. Default: both. */
  readonly only?: "main" | "status" | undefined;
}

interface Writer {
  readonly manager: string;
  readonly operation: string;
  readonly subresource?: string | undefined;
}

/** What was written through another subresource, such as an autoscaler's replicas, is no part of an apply. */
export function isOfObjectOrStatus({ subresource }: Pick<Writer, "subresource">): boolean {
  return !subresource || subresource === "status";
}

/** The one rule for which entries a migration adopts. */
export function isAdopted(entry: Writer, { fieldManager, from }: Adoption): boolean {
  const alreadyOurs = entry.manager === fieldManager && entry.operation === "Apply";
  return from.includes(entry.manager) && !alreadyOurs && isOfObjectOrStatus(entry);
}

/** A quick look that decodes no fields, since every apply takes it. */
export function hasFieldsToAdopt(object: JsonObject, adoption: Adoption): boolean {
  return metaList(object, "managedFields").some((entry) => {
    const manager = textMember(entry, "manager");
    const operation = textMember(entry, "operation");
    const subresource = textMember(entry, "subresource");
    if (!isAdopted({ manager, operation, subresource }, adoption)) return false;
    if (adoption.only !== "status") return !adoption.only || !subresource;
    return subresource === "status" || member(member(entry, "fieldsV1"), "f:status") !== undefined;
  });
}

/** Whether the object has no owners, and migrating from these managers would adopt all its fields. */
export function needsTracking(object: JsonObject, from: readonly string[]): boolean {
  return from.includes(BEFORE_FIRST_APPLY) && !member(object.metadata, "managedFields");
}

const STATUS = [fieldStep("status")];

/** An entry as a main and a status entry. Older servers kept status in the main entry. */
export function splitAtStatus(entry: Entry): Entry[] {
  if (entry.subresource) return [entry];
  const status = { ...entry, subresource: "status", fields: under(STATUS, at(entry.fields, STATUS)) };
  return [{ ...entry, fields: cut(entry.fields, STATUS) }, status];
}
