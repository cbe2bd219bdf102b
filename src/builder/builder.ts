import { isEmpty, isObject, member, withMember, type Json, type JsonObject } from "../base/json.js";
import { fieldStep, type Path } from "../fieldpath/path.js";
import { layOver, open, settle, type Draft } from "../merge/overlay.js";
import { refuseUnknownField, validate } from "../merge/validate.js";
import { refuseType } from "../merge/validate-scalar.js";
import { hasObjectMeta, objectMetaSchema } from "../schema/object-meta.js";
import { anySchema, memberSchema, type ObjectSchema, type Schema } from "../schema/schema.js";
import type { NestedConstructor } from "./builder-types.js";
import { checkWholeObject, keepIdentity, NAMING_FIELDS } from "./manifest.js";
import { setField, type Change } from "./set-field.js";
import { setterPlan } from "./setter-plan.js";
import { noteCall, noteReplacement, runEdit, type Call } from "./slips.js";
import { asArgument, STATE, type State } from "./state.js";
import { unsetKeys } from "./unset-keys.js";

/** What a builder keeps through its edits. */
type Frame = Omit<State, "value">;

/** A builder's own data. Its `State` is made from this when it is first read. */
interface Core extends Call {
  readonly frame: Frame;
  readonly draft: Draft;
  state?: State;
}

/** Gives the next value of a builder, from the arguments of one of its methods. */
type Operation = (core: Core, args: unknown[]) => Draft;

/** Each type has a subclass, which holds its setters. */
class Builder {
  readonly #core: Core;

  constructor(core: Core) {
    this.#core = core;
    // An own property, so that a test's deep comparison of two builders compares what they hold.
    Object.freeze(Object.defineProperty(this, STATE, stateProperty));
  }

  /** Undefined for anything but a builder of this copy of the package. */
  static use(builder: unknown): Core | undefined {
    if (!isObject(builder) || !(#core in builder)) return undefined;
    builder.#core.used = true;
    return builder.#core;
  }

  toJSON(): JsonObject {
    return readState.call(this).value;
  }

  when(condition: unknown, edit: unknown): unknown {
    const finish = (edited: unknown): [unknown, Core | undefined] => [edited, Builder.use(edited)];
    const [result, core] = condition ? runEdit(edit, this, this.#core.frame.path, finish) : finish(this);
    return core ? build(core.frame, core.draft, "when") : result;
  }

  /** `console.log` shows the config. */
  [Symbol.for("nodejs.util.inspect.custom")](): JsonObject {
    return this.toJSON();
  }
}

const stateProperty: PropertyDescriptor = { get: readState, enumerable: true };

function readState(this: Builder): State {
  const core = Builder.use(this) as Core;
  return (core.state ??= { ...core.frame, value: settle(core.draft) as JsonObject });
}

const classes = /*@__PURE__*/ new WeakMap<ObjectSchema["fields"], typeof Builder>();

/** Makes the builder of a value that is already checked, and freezes that value. */
export function createBuilder(state: State): object {
  return build(state, settle(state.value));
}

/** Makes a builder of a value that nothing else holds. `method` names the call, should the result be discarded. */
export function build(frame: Frame, draft: Draft, method = ""): object {
  let Subclass = classes.get(frame.schema.fields);
  if (!Subclass) classes.set(frame.schema.fields, (Subclass = defineClass(frame)));
  const core: Core = { frame, draft, method, used: false };
  if (method) noteCall(core);
  return new Subclass(core);
}

/** Makes the constructor of a nested type. */
export function nestedConstructor<Self, Config>(schema: ObjectSchema): NestedConstructor<Self, Config> {
  return (initial) =>
    build({ schema, path: [] }, initial === undefined ? {} : validate(schema, initial, [], asArgument)) as Self;
}

function defineClass({ schema, target }: Frame): typeof Builder {
  const Subclass = class extends Builder {};
  const define = (name: string, operation: Operation): void => {
    function method(this: Builder, ...args: unknown[]): object {
      const core = Builder.use(this) as Core;
      return build(core.frame, operation(core, args), name);
    }
    Object.defineProperty(Subclass.prototype, name, { value: method });
  };
  const plan = setterPlan(schema, target !== undefined);
  define("merge", merge);
  define("without", without);
  if (schema.open) define("with", setAnyField);
  for (const [field, name] of plan.own) define(name, (core, args) => setOwnField(core, field, args));
  for (const [field, name] of plan.metadata) {
    define(name, (core, args) => changeMetadata(core, field, setField(args, editObject)));
  }
  return Subclass;
}

function setOwnField(core: Core, field: string, args: unknown[]): Draft {
  const { schema, path } = core.frame;
  const after = changeOwnField(core, field, setField(args, editObject));
  const type = memberSchema(schema, field);
  const replaced = member(open(core.draft), field);
  if (type?.type === "object" && replaced && isObject(args[0])) {
    noteReplacement(type, replaced, after[field] as Json, [...path, fieldStep(field)]);
  }
  return after;
}

function editObject(schema: ObjectSchema, current: Draft | undefined, path: Path, edit: unknown): Draft {
  return runEdit(edit, build({ schema, path }, isObject(current) ? current : {}), path, (edited) => {
    const core = Builder.use(edited);
    return core?.frame.schema.fields === schema.fields ? core.draft : validate(schema, edited, path, asArgument);
  });
}

function merge({ frame: { schema, path, target }, draft }: Core, [other]: unknown[]): Draft {
  if (other === undefined) return draft;
  if (target) checkWholeObject(target, open(draft) as JsonObject, other);
  return layOver({ ...schema, atomic: false }, draft, validate(schema, other, path, asArgument)) ?? draft;
}

function without(core: Core, [field, ...keys]: unknown[]): Draft {
  const { schema, path } = core.frame;
  checkFieldName(field, path);
  const change: Change = (...place) => (keys.length > 0 ? unsetKeys(...place, keys) : undefined);
  const own = schema.fields().has(field) || member(open(core.draft), field) !== undefined;
  const shortcut = !own && hasObjectMeta(schema) && objectMetaSchema.fields().has(field);
  return (shortcut ? changeMetadata : changeOwnField)(core, field, change);
}

/** As a schema, it makes a merge replace the members that it sets. */
const REPLACING: Schema = { type: "map", values: { type: "any", atomic: true } };

function setAnyField({ frame: { schema, path, target }, draft }: Core, [field, value]: unknown[]): Draft {
  checkFieldName(field, path);
  const after = layOver(REPLACING, draft, validate(schema, { [field]: value }, path, asArgument)) ?? draft;
  return target ? keepIdentity(target, open(draft) as JsonObject, open(after) as JsonObject) : after;
}

function checkFieldName(field: unknown, path: Path): asserts field is string {
  if (typeof field !== "string") refuseType(path, "a field's name", field);
}

function changeOwnField({ frame: { schema, path, target }, draft }: Core, field: string, change: Change): JsonObject {
  const before = open(draft) as JsonObject;
  return keepIdentity(target, before, changeField(schema, path, before, field, change));
}

function changeMetadata({ frame: { path, target }, draft }: Core, field: string, change: Change): JsonObject {
  const before = open(draft) as JsonObject;
  const metadata = (open(before.metadata) ?? {}) as JsonObject;
  const changed = changeField(objectMetaSchema, [...path, fieldStep("metadata")], metadata, field, change);
  if (changed === metadata) return before;
  const after = withMember(before, "metadata", isEmpty(changed) ? undefined : changed);
  return NAMING_FIELDS.includes(field) ? keepIdentity(target, before, after) : after;
}

function changeField(schema: ObjectSchema, path: Path, object: JsonObject, field: string, change: Change): JsonObject {
  const current = member(object, field);
  // An extracted value may hold fields that the schema does not know, and they can still be unset.
  const known =
    memberSchema(schema, field) ?? (current === undefined ? refuseUnknownField(schema, field, path) : anySchema);
  const changed = change(known, current, [...path, fieldStep(field)]);
  if (changed === current) return object;
  const result = withMember(object, field, changed as Json | undefined);
  schema.dropRivals?.(result, { [field]: changed });
  return result;
}
