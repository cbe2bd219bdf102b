// Symptom: two managers apply `paused: false`, or an `env` item with `value: ""`, and every apply is a write. A built-in
// kind stores no such zero, so each apply seems to add it, and takes it from the other manager. All versions.
import { isList, isObject, jsonEqual, member, withMember, type Json, type JsonObject } from "../../base/json.js";
import type { Field, GoType } from "../../built-ins/field.js";
import { fieldOf, goTypeOf, storedStruct } from "../../built-ins/stored-form.js";
import { at, isEmptySet } from "../../fieldpath/field-set.js";
import { fieldStep, keyStep, type Path } from "../../fieldpath/path.js";
import { valueAt } from "../../fieldpath/value-at.js";
import { isOwner, type Entry, type Owner } from "../../merge/managed-fields.js";
import type { Owned } from "../../merge/ownership.js";
import type { Subresource } from "../../schema/kind.js";

/** The way to a value in a config, by names and positions. */
type Place = readonly (string | number)[];

/** A field that a config sets to a zero which the server takes for absence. */
export interface Blank {
  /** Where the struct that holds it is in a stored object, and in the config, whose items may lack a defaulted key. */
  readonly path: Path;
  readonly place: Place;
  readonly type: GoType;
  readonly name: string;
  readonly value: Json;
}

/** Leaving a blank out stores the same, and claims nothing to fight over. Gives those that may have to be sent after all. */
export function withoutBlanks(given: JsonObject, subresource?: Subresource): { body: JsonObject; blanks: Blank[] } {
  const blanks: Blank[] = [];
  const root = goTypeOf(given);
  if (!root) return { body: given, blanks };
  /** The way to the struct at hand. Few configs have a blank, so steps are spelled only for one. */
  const trail: { key: string | number; step: () => string }[] = [];

  /** An atomic list is replaced whole, so a zero that is left out of it can displace nothing. */
  const strip = (type: GoType, struct: JsonObject, inAtomic: boolean, keys: readonly string[] = []): JsonObject => {
    let result = struct;
    for (const name of Object.keys(struct)) {
      const field = fieldOf(type, name);
      if (!field || (trail.length === 0 && !isWritten(name, subresource))) continue;
      const value = struct[name] as Json;
      if (isBlank(field, value) && !keys.includes(name)) {
        result = withMember(result, name, undefined);
        if (inAtomic || field.allocated) continue;
        blanks.push({ path: trail.map(({ step }) => step()), place: trail.map(({ key }) => key), type, name, value });
      } else if (field.type) {
        trail.push({ key: name, step: () => fieldStep(name) });
        const stripped = stripValue(field, field.type, value, inAtomic);
        trail.pop();
        if (stripped !== value) result = withMember(result, name, stripped);
      }
    }
    return result;
  };

  const stripValue = ({ isMap, keys }: Field, type: GoType, value: Json, inAtomic: boolean): Json => {
    if (isObject(value) && !isMap) return strip(type, value, inAtomic);
    if (!isObject(value) && !isList(value)) return value;
    const before = Object.entries(value);
    const after = before.map(([key, item], index): [string, Json] => {
      if (!isObject(item)) return [key, item];
      trail.push(
        isList(value) ? { key: index, step: () => stepOf(type, item, keys) } : { key, step: () => fieldStep(key) },
      );
      const stripped = strip(type, item, inAtomic || (isList(value) && !keys), inAtomic ? undefined : keys);
      trail.pop();
      return [key, stripped];
    });
    if (after.every(([, item], index) => item === before[index]?.[1])) return value;
    return isList(value) ? after.map(([, item]) => item) : Object.fromEntries(after);
  };

  return { body: strip(root, given, false), blanks };
}

/** Empty metadata has a cure of its own, and a server ignores the part that belongs to another subresource. */
function isWritten(name: string, subresource: Subresource | undefined): boolean {
  return name !== "metadata" && (name === "status") === (subresource === "status");
}

function isBlank(field: Field, value: Json): boolean {
  if (value === null) return field.allocated === true;
  // An empty keyed list claims nothing as it is.
  return (!field.kept || field.default !== undefined) && !field.keys && jsonEqual(value, field.zero);
}

function stepOf(type: GoType, item: JsonObject, keys: readonly string[] = []): string {
  const stored = storedStruct(type, Object.fromEntries(keys.map((key) => [key, member(item, key) ?? null])));
  return keyStep(Object.fromEntries(keys.map((key) => [key, member(stored, key) ?? ""])));
}

export function withBlanks(body: JsonObject, blanks: readonly Blank[]): JsonObject {
  const put = (holder: Json | undefined, [key, ...rest]: Place, blank: Blank): Json => {
    if (isList(holder)) return holder.map((item, index) => (index === key ? put(item, rest, blank) : item));
    const struct = isObject(holder) ? holder : {};
    if (key === undefined) return withMember(struct, blank.name, blank.value);
    return withMember(struct, String(key), put(member(struct, String(key)), rest, blank));
  };
  return blanks.reduce((result, blank) => put(result, blank.place, blank) as JsonObject, body);
}

/** The blanks that must be sent to this object after all. */
export function blanksToSend(blanks: readonly Blank[], { object, entries }: Owned, owner: Owner): Blank[] {
  const isOurs = (entry: Entry): boolean => isOwner(entry, owner);
  const ownersOf = (path: Path): Entry[] => entries.filter(({ fields }) => !isEmptySet(at(fields, path)));
  return blanks.filter(({ path, type, name }) => {
    const struct = valueAt(object, path);
    // A struct that loses its last field is dropped: see emptied-containers.ts.
    if (!isObject(struct)) return ownersOf(path).some(isOurs);
    // Giving up a field that is ours alone would be a write that gains nothing.
    const field = [...path, fieldStep(name)];
    const owners = ownersOf(field);
    if (owners.length > 0 && owners.every(isOurs)) return true;
    // An empty map displaces no entry that is owned on its own.
    if (member(struct, name) === undefined || owners.some(({ fields }) => at(fields, field).children.size > 0))
      return false;
    // Somebody's value is there, unless it is what the zero would become.
    const becomes = (value: JsonObject): Json | undefined => member(storedStruct(type, value), name);
    return !jsonEqual(becomes(struct), becomes(withMember(struct, name, undefined)));
  });
}
