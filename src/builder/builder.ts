import { isEmpty, isObject, member, withMember, type Json, type JsonObject } from "../base/json.js";
import { fieldStep, refuse, type Path } from "../fieldpath/path.js";
import { layOver, open, settle, type Draft } from "../merge/overlay.js";
import { refuseUnknownField, validate } from "../merge/validate.js";
import { refuseType } from "../merge/validate-scalar.js";
import { isCriteria } from "../merge/validate-selector.js";
import { hasObjectMeta, objectMetaSchema } from "../schema/object-meta.js";
import { anySchema, memberSchema, omitsEmpty, type ObjectSchema, type Schema } from "../schema/schema.js";
import type { NestedConstructor } from "./builder-types.js";
import { noteCall, runEdit, type Call } from "./callbacks.js";
import { checkWholeObject, keepIdentity, NAMING_FIELDS } from "./manifest.js";
import { maskSecrets } from "./mask-secrets.js";
import { setField, unsetKeys, type Change } from "./set-field.js";
import { setterPlan } from "./setter-plan.js";
import { asArgument, STATE, type State } from "./state.js";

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

const INSPECT = /*@__PURE__*/ Symbol.for("nodejs.util.inspect.custom");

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
    if (typeof (condition as PromiseLike<unknown> | undefined)?.then === "function") {
      refuse(this.#core.frame.path, "the condition of when() is a promise, which is always true. Await it.");
    }
    const finish = (edited: unknown): [unknown, Core | undefined] => [edited, Builder.use(edited)];
    const [result, core] = condition ? runEdit(edit, this, this.#core.frame.path, finish) : finish(this);
    return core ? build(core.frame, core.draft, "when") : result;
  }

  /** `console.log` shows the config, but for the values of Secrets. */
  [INSPECT](): Json {
    return maskSecrets(this.toJSON());
  }
}

const stateProperty: PropertyDescriptor = { get: readState, enumerable: true };

function readState(this: Builder): State {
  const core = Builder.use(this) as Core;
  return (core.state ??= Object.assign(new Masking(), core.frame, { value: settle(core.draft) as JsonObject }));
}

/** A spread copies the state and none of the builder's methods, so the state must mask Secrets too. */
class Masking {
  [INSPECT](this: State): Json {
    return maskSecrets(this.value);
  }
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
  const define = (name: string, operation: Operation, field?: string): void => {
    function method(this: Builder, ...args: unknown[]): object {
      const core = Builder.use(this) as Core;
      const { frame } = core;
      const leavesUnset = field && args[0] === undefined && isCriteria(frame.path, field);
      return build(leavesUnset ? { ...frame, unsetCriteria: field } : frame, operation(core, args), name);
    }
    Object.defineProperty(Subclass.prototype, name, { value: method });
  };
  const plan = setterPlan(schema, target !== undefined);
  define("merge", merge);
  define("without", without);
  if (schema.open) define("with", setAnyField);
  for (const [field, name] of plan.own) {
    define(name, (core, args) => changeOwnField(core, field, setField(args, editObject)), field);
  }
  for (const [field, name] of plan.metadata) {
    define(name, (core, args) => changeMetadata(core, field, setField(args, editObject)));
  }
  return Subclass;
}

/** Counts the calls of `without`, so that a callback can be known to have made one. */
let removals = 0;

/** A callback that sets nothing gives `{}`, as an empty config does: `tls: {}` is not the same as no `tls`. */
function editObject(schema: ObjectSchema, current: Draft | undefined, path: Path, edit: unknown): Draft | undefined {
  const removalsBefore = removals;
  const result = runEdit(edit, build({ schema, path }, isObject(current) ? current : {}), path, (edited) => {
    const core = Builder.use(edited);
    const isChecked = core?.frame.schema.fields === schema.fields && !core.frame.unsetCriteria;
    return isChecked ? core.draft : validate(schema, edited, path, asArgument);
  });
  // Removing from an object that is not there must not make it up.
  return !isObject(current) && removals > removalsBefore && isEmpty(result as Json) ? undefined : result;
}

function merge({ frame: { schema, path, target }, draft }: Core, [other]: unknown[]): Draft {
  if (other === undefined) return draft;
  if (target) checkWholeObject(target, open(draft) as JsonObject, other);
  return layOver({ ...schema, atomic: false }, draft, validate(schema, other, path, asArgument));
}

function without(core: Core, [field, ...keys]: unknown[]): Draft {
  const { schema, path } = core.frame;
  checkFieldName(field, path);
  removals++;
  const change: Change = (slot) => (keys.length > 0 ? unsetKeys(slot, keys) : undefined);
  const own = schema.fields().has(field) || member(open(core.draft), field) !== undefined;
  const shortcut = !own && hasObjectMeta(schema) && objectMetaSchema.fields().has(field);
  return (shortcut ? changeMetadata : changeOwnField)(core, field, change);
}

/** As a schema, it makes a merge replace the members that it sets. */
const REPLACING: Schema = { type: "map", values: { type: "any", atomic: true } };

function setAnyField({ frame: { schema, path, target }, draft }: Core, [field, value]: unknown[]): Draft {
  checkFieldName(field, path);
  const after = layOver(REPLACING, draft, validate(schema, { [field]: value }, path, asArgument));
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
  const mustStay = known.default !== undefined || (known.type !== "object" && schema.required?.includes(field));
  const slot = { schema: known, current, path: [...path, fieldStep(field)], keepsEmpty: !schema.builtIn && !!mustStay };
  const changed = change(slot);
  if (changed === current || (omitsEmpty(schema, known) && isEmpty(changed as Json))) return object;
  const result = withMember(object, field, changed as Json | undefined);
  schema.dropRivals?.(result, { [field]: changed });
  return result;
}
