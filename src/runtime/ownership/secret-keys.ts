// A key that was applied as `stringData` is owned there, and nobody owns it in `data`.
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { isSecret } from "../../cluster/identity.js";
import { fieldStep, formatPath } from "../../fieldpath/path.js";
import { readEntries, type Owner } from "../../merge/managed-fields.js";
import type { Conflict } from "./conflicts.js";
import { ownersAt } from "./owners.js";

/** The conflicts that a server misses, because another manager has applied the key as `stringData`. */
export function stringDataConflicts(body: JsonObject, stored: JsonObject, ours: readonly string[]): Conflict[] {
  const had = dataOf(stored);
  return Object.entries(dataOf(body))
    .filter(([key, value]) => Object.hasOwn(had, key) && had[key] !== value)
    .flatMap(([key]) => {
      const path = formatPath(["data", key].map(fieldStep));
      return ownersOfKey(stored, "stringData", key)
        .filter(({ manager }) => !ours.includes(manager))
        .map((owner) => ({ ...owner, path }));
    });
}

/** The data that a manager owns and another has applied as `stringData`. A server would remove it along with the first's. */
export function dataSharedAsStringData(stored: JsonObject, manager: string): JsonObject {
  const isShared = ([key]: [string, Json]): boolean =>
    ownersOfKey(stored, "data", key).some((owner) => owner.manager === manager) &&
    ownersOfKey(stored, "stringData", key).some((owner) => owner.manager !== manager);
  return Object.fromEntries(Object.entries(dataOf(stored)).filter(isShared));
}

function dataOf(object: JsonObject): JsonObject {
  return isSecret(object) && isObject(object.data) ? object.data : {};
}

function ownersOfKey(stored: JsonObject, field: "data" | "stringData", key: string): Owner[] {
  return ownersAt(readEntries(stored), [field, key].map(fieldStep));
}
