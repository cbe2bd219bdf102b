import { refuse, type Path } from "../fieldpath/path.js";
import type { ValidateOptions } from "../merge/validate.js";
import type { JsonObject } from "../base/json.js";
import type { Kind, Subresource } from "../schema/kind.js";
import type { ObjectSchema } from "../schema/schema.js";

/** Where the builder of a whole object is applied. */
export interface Target {
  /** Absent if the object has no schema; the applier then asks the server where the kind lives. */
  readonly kind?: Kind;
  readonly subresource?: Subresource | undefined;
  /** Extracted from an object that showed no apply by the manager, so it may lack fields that are the manager's. */
  readonly extractedEmpty?: boolean;
}

/** All that a builder holds. Its shape is shared with other installed copies of the package. */
export interface State {
  readonly schema: ObjectSchema;
  /** Already checked against `schema`, and frozen. */
  readonly value: JsonObject;
  /** Where a callback's builder sits in its parent, so that errors give the whole path. */
  readonly path: Path;
  /** Present on the builder of a whole object. */
  readonly target?: Target;
  /** On a selector: a field such as `matchLabels`, whose setter was given `undefined`. */
  readonly unsetCriteria?: string;
}

/** A global symbol, so that a builder from another installed copy of the package is recognised. */
export const STATE = /*@__PURE__*/ Symbol.for("gen-applyconfig.builder.v1");

export function stateOf(value: unknown): State | undefined {
  const state = (value as { [STATE]?: State } | undefined)?.[STATE];
  // `{ ...builder, image }` compiles and copies the state, which knows nothing of the fields beside it.
  if (state && !(value as { toJSON?: unknown }).toJSON) {
    refuse([], "a builder cannot be spread, since the fields beside it would be lost. Use builder.merge({ ... }).");
  }
  return state;
}

/** What a builder holds; any other value as it is. */
export function dataOf(value: unknown): unknown {
  return stateOf(value)?.value ?? value;
}

/** How the argument of a builder's method is checked. */
export const asArgument: ValidateOptions = {
  limitSize: true,
  // A builder of the same type needs no second check, which also lets extracted fields unknown to the schema through.
  unwrap(value, schema) {
    const state = stateOf(value);
    if (!state) return undefined;
    // Only the place where a selector ends up can tell that nothing more was set.
    if (state.unsetCriteria) return { value: { [state.unsetCriteria]: undefined, ...state.value }, checked: false };
    return { value: state.value, checked: schema.type === "object" && schema.fields === state.schema.fields };
  },
};
