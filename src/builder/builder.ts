import { fieldStep } from "../fieldpath/path.js";
import { overlay } from "../merge/overlay.js";
import { refuseUnknownField, validate } from "../merge/validate.js";
import { refuseType } from "../merge/validate-scalar.js";
import { deepFreeze, isObject, member, withMember, type Json, type JsonObject } from "../base/json.js";
import { hasObjectMeta, objectMetaSchema } from "../schema/object-meta.js";
import { anySchema, memberSchema, type ObjectSchema } from "../schema/schema.js";
import { plainSetterName, setterNames } from "../schema/setter-names.js";
import type { NestedConstructor } from "./builder-types.js";
import { keepIdentity, readConfig } from "./manifest.js";
import { runEdit, setField, unlessEmptied, type Slot } from "./set-field.js";
import { acceptBuilders, STATE, type State } from "./state.js";
import { unsetKeys } from "./unset-keys.js";

interface Instance {
  readonly [STATE]: State;
}

type Method = (this: Instance, ...args: never[]) => unknown;
type Change = (slot: Slot) => Json | undefined;

const commonMethods: Record<string, Method> = {
  toJSON() {
    return this[STATE].value;
  },
  merge(other: unknown) {
    const state = this[STATE];
    if (other === undefined) return this;
    return next(
      state,
      overlay({ ...state.schema, atomic: false }, state.value, readConfig(state, other)) as JsonObject,
    );
  },
  without(field: string, ...keys: unknown[]) {
    const state = this[STATE];
    const change: Change = (slot) => (keys.length > 0 ? unsetKeys(slot, keys) : undefined);
    const own = state.schema.fields().has(field) || member(state.value, field) !== undefined;
    const shortcut = !own && hasObjectMeta(state.schema) && objectMetaSchema.fields().has(field);
    return next(state, shortcut ? changeMetadata(state, field, change) : changeField(state, field, change));
  },
  when(condition: unknown, edit: (current: unknown) => unknown) {
    return condition ? runEdit(edit, this, this[STATE].path) : this;
  },
};

function setAnyField(this: Instance, field: string, value: unknown): object {
  const state = this[STATE];
  if (typeof field !== "string") refuseType(state.path, "a field's name", field);
  const config = validate(state.schema, { [field]: value }, state.path, acceptBuilders) as JsonObject;
  return next(state, { ...state.value, ...config });
}

function changeField({ schema, value, path }: State, field: string, change: Change): JsonObject {
  const current = member(value, field);
  // An extracted value may hold fields that the schema does not know, and they can still be unset.
  const known =
    memberSchema(schema, field) ?? (current === undefined ? refuseUnknownField(schema, field, path) : anySchema);
  const changed = change({ schema: known, current, path: [...path, fieldStep(field)] });
  return changed === current ? value : withMember(value, field, changed);
}

function changeMetadata(state: State, field: string, change: Change): JsonObject {
  return changeField(state, "metadata", ({ schema, current, path }) => {
    const value = isObject(current) ? current : {};
    const changed = changeField({ schema: objectMetaSchema, value, path }, field, change);
    return changed === value ? current : unlessEmptied(schema, changed);
  });
}

function next(state: State, value: JsonObject): object {
  return createBuilder({ ...state, value: state.target ? keepIdentity(state, value) : value });
}

function setter(field: string, locate: typeof changeField): Method {
  return function (...args: unknown[]) {
    const state = this[STATE];
    return next(
      state,
      locate(state, field, (slot) => setField(slot, args, createBuilder)),
    );
  };
}

export function settableFields(schema: ObjectSchema): string[] {
  return [...schema.fields()].filter(([, field]) => !field.serverOwned).map(([name]) => name);
}

function createPrototype({ schema, target }: State): object {
  const methods: Record<string, Method> = { ...commonMethods };
  const fields = settableFields(schema).filter((field) => !target || (field !== "apiVersion" && field !== "kind"));
  if (hasObjectMeta(schema)) {
    const taken = new Set(fields.map(plainSetterName));
    for (const [field, name] of setterNames(settableFields(objectMetaSchema))) {
      if (!taken.has(name)) methods[name] = setter(field, changeMetadata);
    }
  }
  for (const [field, name] of setterNames(fields)) methods[name] = setter(field, changeField);
  if (schema.open) methods.with = setAnyField;
  // Not enumerable, as in a class; and `console.log` shows the config.
  const properties = Object.entries(methods).map(([name, value]) => [name, { value }]);
  return Object.create(Object.prototype, {
    ...(Object.fromEntries(properties) as PropertyDescriptorMap),
    [Symbol.for("nodejs.util.inspect.custom")]: { value: commonMethods.toJSON },
  }) as object;
}

const prototypes = /*@__PURE__*/ new WeakMap<ObjectSchema["fields"], object>();

/** Makes the builder of a value that is already checked, and freezes that value. */
export function createBuilder(state: State): object {
  let prototype = prototypes.get(state.schema.fields);
  if (!prototype) prototypes.set(state.schema.fields, (prototype = createPrototype(state)));
  deepFreeze(state.value);
  const builder = Object.create(prototype) as { [STATE]: State };
  builder[STATE] = state;
  return Object.freeze(builder);
}

/** Makes the constructor of a nested type. */
export function nestedConstructor<Self, Config>(schema: ObjectSchema): NestedConstructor<Self, Config> {
  return (initial) => {
    const value = initial === undefined ? {} : (validate(schema, initial, [], acceptBuilders) as JsonObject);
    return createBuilder({ schema, value, path: [] }) as Self;
  };
}
