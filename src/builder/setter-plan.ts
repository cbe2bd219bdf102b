import { hasObjectMeta, objectMetaSchema } from "../schema/object-meta.js";
import type { ObjectSchema } from "../schema/schema.js";
import { plainSetterName, setterNames } from "../schema/setter-names.js";

/** The setters of a type. Generated declarations, `convert` and the builders themselves all follow this one plan. */
export interface SetterPlan {
  /** The setter of each of the type's own fields. */
  readonly own: ReadonlyMap<string, string>;
  /** The shortcut, such as `withLabels`, to each field of its metadata. An own field wins a clash with one. */
  readonly metadata: ReadonlyMap<string, string>;
}

/** A `whole` object has no setters for its `apiVersion` and `kind`, while an embedded one has. */
export function setterPlan(schema: ObjectSchema, whole: boolean): SetterPlan {
  const fields = settableFields(schema).filter((field) => !whole || (field !== "apiVersion" && field !== "kind"));
  const own = setterNames(fields);
  if (!hasObjectMeta(schema)) return { own, metadata: new Map() };
  const taken = new Set(fields.map(plainSetterName));
  const shortcuts = settableFields(objectMetaSchema).filter((field) => !taken.has(plainSetterName(field)));
  return { own, metadata: setterNames(shortcuts) };
}

function settableFields(schema: ObjectSchema): string[] {
  return [...schema.fields()].filter(([, field]) => !field.serverOwned).map(([name]) => name);
}
