import { jsonEqual } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { fieldStep, type Path } from "../../fieldpath/path.js";
import { isAtomic, memberSchema, type ObjectSchema, type Schema } from "../../schema/schema.js";

/** One way in which a generated table no longer fits the cluster's schema. */
export interface TableDifference {
  readonly path: Path;
  readonly message: string;
  /** An apply is merged otherwise than the table says, so a skip by that table could be wrong. */
  readonly inMerging: boolean;
}

export interface Comparing {
  /** The applier sends the defaults inside a custom resource's atomic values. */
  readonly custom: boolean;
  /** The schema is from OpenAPI v2, which has neither defaults nor a CRD's nullable and free-form parts. */
  readonly lossy: boolean;
}

/** Any item of a list, or entry of a map. */
const EACH = "i:*";

/** Fields that only the cluster has are no difference. */
export function tableDifferences(table: Schema, cluster: Schema, { custom, lossy }: Comparing): TableDifference[] {
  const found: TableDifference[] = [];
  const ancestors = new Set<ObjectSchema["fields"]>();
  const differs = (path: Path, what: string, ours: string, theirs: string, inMerging: boolean): boolean => {
    if (ours === theirs) return false;
    found.push({ path, message: `${what} ${ours} in the generated code, but ${theirs} in the cluster.`, inMerging });
    return true;
  };

  const compare = (ours: Schema, theirs: Schema, path: Path, inAtomic: boolean, keys: readonly string[] = []): void => {
    if (lossy && theirs.type === "any") return;
    if (differs(path, "It is", TYPE_NAMES[ours.type], TYPE_NAMES[theirs.type], false)) return;
    if (!inAtomic) differs(path, "It is merged", mergeRuleOf(ours), mergeRuleOf(theirs), true);
    const atomic = inAtomic || isAtomic(ours);
    if (ours.type === "list" && theirs.type === "list")
      compare(ours.items, theirs.items, [...path, EACH], atomic, ours.keys);
    if (ours.type === "map") compare(ours.values, memberSchema(theirs, "") ?? ours.values, [...path, EACH], atomic);
    if (ours.type !== "object" || ours.objectMeta || ancestors.has(ours.fields)) return;

    ancestors.add(ours.fields);
    for (const [name, field] of ours.fields()) {
      const below = [...path, fieldStep(name)];
      const other = memberSchema(theirs, name);
      if (!other) {
        if (!lossy || !custom) found.push({ path: below, message: "The cluster has no such field.", inMerging: false });
        continue;
      }
      const reliedOn = keys.includes(name) || (custom && atomic);
      if (reliedOn && !lossy && !jsonEqual(field.default, other.default)) {
        differs(below, "Its default is", defaultOf(field), defaultOf(other), custom);
      }
      compare(field, other, below, atomic);
    }
    ancestors.delete(ours.fields);
  };
  compare(table, cluster, [], false);
  return found;
}

const TYPE_NAMES: Readonly<Record<Schema["type"], string>> = {
  string: "a string",
  dateTime: "a string",
  time: "a string",
  microTime: "a string",
  boolean: "a boolean",
  number: "a number",
  integer: "an integer",
  int32: "an integer",
  intOrString: "an integer or a string",
  quantity: "a quantity",
  object: "an object",
  map: "an object",
  list: "a list",
  any: "any value",
};

function mergeRuleOf(schema: Schema): string {
  if (isAtomic(schema)) return "as a whole";
  if (schema.type !== "list") return "field by field";
  return schema.keys ? `by ${schema.keys.toSorted().join(" and ")}` : "as a set";
}

function defaultOf(schema: Schema): string {
  return schema.default === undefined ? "unset" : stringifyJson(schema.default);
}
