import { setterPlan } from "../../builder/setter-plan.js";
import { groupBy } from "../../base/group-by.js";
import { kindModule, namesAt } from "../../generator/model/kind-module.js";
import { splitDefinitionName } from "../../generator/model/module-paths.js";
import { nestedObjects, runtimeType } from "../../generator/model/nested-objects.js";
import { fieldName, fieldPath } from "../../openapi/place.js";
import type { SourceKind, SourceObject } from "../../openapi/source-schema.js";
import { plainSetterName } from "../../schema/setter-names.js";
import type { Difference, Pair, Verdict } from "./change.js";

/** The setters that a new field has displaced, by the field to blame or to mend. */
export function* compareSetters(
  before: SourceObject,
  after: SourceObject,
  isRoot: boolean,
): Generator<[string, Verdict]> {
  const added = [...after.fields().keys()].filter((name) => !before.fields().has(name));
  if (added.length === 0 && before.fields().size === after.fields().size) return;
  const [olds, news] = [setterPlan(before, isRoot), setterPlan(after, isRoot)];
  for (const [field, was] of olds.own) {
    const is = news.own.get(field) ?? was;
    if (is !== was) yield [field, ["name-changed", `the setter was ${was} and is ${is}.`]];
  }
  for (const [name, setter] of olds.metadata) {
    const field = added.find((each) => plainSetterName(each) === setter);
    if (field !== undefined) yield [field, ["name-changed", `takes the name ${setter} from metadata.${name}.`]];
  }
}

/**
 * A cheap proof that no type is renamed, which spares naming them all twice. Names follow from where the objects are and
 * which of them are equal. Neither changes if each edited object holds the same objects, and none other has its fields.
 */
export function keepsTypeNames(objects: readonly Pair<SourceObject>[]): boolean {
  const edited = objects.filter(({ before, after, same }) => !same || before.open !== after.open);
  const held = (schema: SourceObject): string =>
    JSON.stringify([runtimeType(schema), ...nestedObjects(schema).map(([field]) => field)]);
  const areUnique = (side: "before" | "after"): boolean => {
    const sizes = new Set(edited.map((pair) => pair[side].fields().size));
    const fieldsOf = (pair: Pair<SourceObject>): string => [...pair[side].fields().keys()].join();
    const alike = groupBy(
      objects.filter((pair) => sizes.has(pair[side].fields().size)),
      fieldsOf,
    );
    return edited.every((pair) => alike.get(fieldsOf(pair))?.length === 1);
  };
  return edited.every(({ before, after }) => held(before) === held(after)) && areUnique("before") && areUnique("after");
}

/** The nested types whose names no longer stand for any of the fields that had them. */
export function compareTypeNames(
  before: SourceKind,
  after: SourceKind,
  objects: readonly Pair<SourceObject>[],
): Difference[] {
  const [oldName, newName] = [namer(before), namer(after)];
  const kept = new Set<string | undefined>([undefined]);
  const renamed = new Map<string | undefined, Difference>();
  for (const pair of objects) {
    if (!pair.route.parent || runtimeType(pair.before)) continue;
    const field = fieldName(pair.route);
    const [was, is] = [oldName(pair.before, field), runtimeType(pair.after) ?? newName(pair.after, field)];
    if (was === is) kept.add(was);
    else if (!renamed.has(was)) {
      const verdict: Verdict = ["name-changed", `the generated type was ${was} and is ${is ?? "unnamed"}.`];
      renamed.set(was, { verdict, path: fieldPath(pair.route), place: pair.after.place });
    }
  }
  return [...renamed].flatMap(([was, difference]) => (kept.has(was) ? [] : difference));
}

/** Fields of one shape share a type, but each has its own name for it. */
function namer(kind: SourceKind): (schema: SourceObject, field: string) => string | undefined {
  if (!kind.custom) return ({ name }) => name && splitDefinitionName(name).shortName;
  const { typeOf } = kindModule(kind);
  return (schema, field) => namesAt(typeOf(schema), field).object;
}
