// Symptom: going from `allow: [a]` to `allow: []` stores the CRD's default, such as `["0.0.0.0/0"]`, or gets 422 if the
// field is required. The server removes a container that loses its last item, and then fills in the default. Nobody owns
// that, so no later apply removes it. kubernetes/kubernetes#117447.
import { holdsEmpty, isComposite, isEmpty, type Json } from "../../base/json.js";
import type { Path } from "../../fieldpath/path.js";
import { fillDefaults } from "../../merge/defaults.js";
import { partsOf } from "../../merge/parts.js";
import { isAtomic, type Schema } from "../../schema/schema.js";

/** A granular field that a config sets to `[]` or `{}`, and that must not be absent. */
export interface NeededEmpty {
  readonly path: Path;
  /** What should be stored. */
  readonly empty: Json;
  /** The default that a server stores in its place, if there is one. */
  readonly filled: Json | undefined;
}

export function neededEmpties(schema: Schema, sent: Json, path: Path = [], required = false): NeededEmpty[] {
  if (!isComposite(sent) || isAtomic(schema) || !holdsEmpty(sent)) return [];
  const fallback = isEmpty(schema.default) ? undefined : schema.default;
  const needed = required || fallback !== undefined;
  if (isEmpty(sent)) {
    const filled = fallback && fillDefaults(schema, fallback);
    return needed ? [{ path, empty: fillDefaults(schema, sent), filled }] : [];
  }
  // An object that holds only empty lists goes with them.
  const goesToo = needed && Object.values<Json>(sent).every(isEmpty);
  return (partsOf(schema, sent) ?? []).flatMap(({ step, schema: below, value }) => {
    const isRequired = below.type === "list" && schema.type === "object" && schema.required?.includes(step.slice(2));
    return neededEmpties(below, value, [...path, step], goesToo || isRequired);
  });
}
