// Symptom: two managers apply an `env` item with `value: ""`, and every apply is a write. The server stores no such
// value, so each apply seems to add it, and takes it from the other manager. All versions.
import { listMember, member, textMember, type Json, type JsonObject } from "../../base/json.js";
import { at } from "../../fieldpath/field-set.js";
import { fieldStep, keyStep, type Path } from "../../fieldpath/path.js";
import { valueAt, withValueAt } from "../../fieldpath/value-at.js";
import { readEntries } from "../../merge/managed-fields.js";
import { podSpecPath } from "./pod-spec.js";

/** A field that a config sets to a value which is stored as absence. */
export interface Blank {
  readonly path: Path;
  readonly value: Json;
}

/** OpenAPI does not say which zero values are stored, so these are the ones in lists that managers commonly share. */
const UNSTORED = [
  { list: "env", key: "name", field: "value", value: "" },
  { list: "volumeMounts", key: "mountPath", field: "readOnly", value: false },
  { list: "volumeMounts", key: "mountPath", field: "subPath", value: "" },
];

export function blanksOf(body: JsonObject): Blank[] {
  const podPath = podSpecPath(body);
  if (!podPath) return [];
  const pod = valueAt(body, podPath);
  return ["initContainers", "containers"].flatMap((containers) =>
    listMember(pod, containers).flatMap((container) =>
      blanksOfContainer(container).map(({ path, value }) => {
        const name = textMember(container, "name");
        return { path: [...podPath, fieldStep(containers), keyStep({ name }), ...path], value };
      }),
    ),
  );
}

function blanksOfContainer(container: Json): Blank[] {
  return UNSTORED.flatMap(({ list, key, field, value }) =>
    listMember(container, list)
      .filter((item) => member(item, field) === value)
      .map((item) => ({ path: [fieldStep(list), keyStep({ [key]: textMember(item, key) }), fieldStep(field)], value })),
  );
}

/** Leaving a blank out stores the same, and claims nothing to fight over. */
export function withoutBlanks(body: JsonObject, blanks: readonly Blank[]): JsonObject {
  return blanks.reduce((result, { path }) => withValueAt(result, path, undefined), body);
}

export function withBlanks(body: JsonObject, blanks: readonly Blank[]): JsonObject {
  return blanks.reduce((result, { path, value }) => withValueAt(result, path, value), body);
}

/** The blanks that must be sent after all, because another manager has a value there. */
export function contestedBlanks(blanks: readonly Blank[], stored: JsonObject, manager: string): Blank[] {
  const filled = blanks.filter(({ path }) => valueAt(stored, path));
  if (filled.length === 0) return [];
  const others = readEntries(stored).filter((entry) => entry.manager !== manager || entry.operation !== "Apply");
  return filled.filter(({ path }) => others.some(({ fields }) => at(fields, path).member));
}
