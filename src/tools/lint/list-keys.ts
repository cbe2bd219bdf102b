import { fillDefaults } from "../../merge/defaults.js";
import { keepsUnknownFields } from "../../openapi/read-crd.js";
import type { SourceKind, SourceList, SourceObject, SourceSchema } from "../../openapi/source-schema.js";
import { isList, isObject, member, type Json } from "../../base/json.js";
import { anySchema } from "../../schema/schema.js";
import { celRules } from "../cel-rules.js";

/** Beside `name`, these make an item a reference, and two references may well share a name. */
const QUALIFIERS = ["namespace", "kind"];

/** One volume may be mounted twice, so Kubernetes keys mounts by where they go. */
const MOUNT_KEYS = ["mountPath", "devicePath"];

/** The field that tells a list's items apart, by Kubernetes' conventions. */
export function naturalKey(list: SourceList): string | undefined {
  const { items, node, place } = list;
  // Nobody can share a list of one.
  if (items.type !== "object" || Number(member(node, "maxItems") ?? Infinity) <= 1) return undefined;
  if (/conditions$/i.test(String(place?.keys.at(-1))) && items.fields().has("type")) return "type";
  if (!items.fields().has("name")) return undefined;
  return MOUNT_KEYS.find((key) => items.fields().has(key)) ?? "name";
}

/** Whether every item has a value for the key, as a server demands. */
export function isSoundKey(items: SourceObject, key: string): boolean {
  const field = items.fields().get(key);
  return !field?.nullable && (field?.default !== undefined || items.required?.includes(key) === true);
}

/** Why keying the list would make the CRD invalid, or change what it accepts by more than refusing duplicates. */
export function obstacleToKey(
  kind: SourceKind,
  list: SourceList,
  items: SourceObject,
  key: string,
  parents: readonly SourceSchema[],
): string | undefined {
  const field = items.fields().get(key) ?? anySchema;
  if (!kind.crd) return "it was read from OpenAPI, not from its CRD";
  if (keepsUnknownFields(kind.crd)) {
    return "list types need a structural schema, which only spec.preserveUnknownFields: false ensures";
  }
  if (["object", "map", "list", "any"].includes(field.type)) return `a key must be a scalar, and ${key} is not`;
  if (field.nullable) return `a key cannot be nullable, and ${key} is`;
  if (!isSoundKey(items, key)) return `a key must be required or defaulted, and ${key} is neither`;
  if (items.nullable) return "the items of a keyed list cannot be nullable, and these are";
  if (list.node?.["x-kubernetes-list-map-keys"]) return "it names its keys already, and lacks only the list type";
  const qualifier = key === "name" ? QUALIFIERS.find((name) => items.fields().has(name)) : undefined;
  if (qualifier) return `items that differ in ${qualifier} may share a name, so choose the keys yourself`;
  const chain = [...parents, list];
  if (chain.some((_schema, index) => defaultRepeats(chain.slice(index), key))) {
    return `a default has two items with the same ${key}`;
  }
  if (chain.some((_schema, index) => comparesWhole(chain.slice(index)))) {
    return "a CEL rule compares or joins it, and would then ignore the order of its items";
  }
  return undefined;
}

/** Whether the default of the chain's first schema gives its last, a list, the same key twice. */
function defaultRepeats([top, ...below]: readonly SourceSchema[], key: string): boolean {
  if (top?.default === undefined) return false;
  let values: Json[] = [fillDefaults(top, top.default)];
  for (const { place } of below) {
    const [keyword, name] = place?.keys ?? [];
    values = values.flatMap((value): Json[] => {
      if (keyword === "properties") return [member(value, String(name)) ?? null];
      return isList(value) || isObject(value) ? Object.values<Json>(value) : [];
    });
  }
  return values.some((items) => isList(items) && new Set(items.map((item) => member(item, key))).size < items.length);
}

const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g;
const SELECTION = /[A-Za-z_]\w*(?:\.\??\w+(?:\((?:\[\]|\{\})?\))?|\[[^\]]*\])*/g;
const UNWRAPPING = /\.(?:value|orValue)\(.*\)$|(?:\[[^\]]*\])+$/;
const OPERATOR_BEFORE = /(?:==|!=|\+|\bin) ?$/;
const OPERATOR_AFTER = /^ ?(?:==|!=|\+|in\b)/;

/**
 * Whether a rule on the chain's first schema uses `==`, `!=`, `+` or `in` on a value that holds its last, a list. CEL
 * compares and joins keyed lists by their keys, so such a rule would change its meaning. This reads names, not types,
 * and leans towards yes.
 */
function comparesWhole([top, ...below]: readonly SourceSchema[]): boolean {
  const holders = ["self", "oldSelf", ...below.map(({ place }) => String(place?.keys[1] ?? ""))].map(bare);
  return celRules(top?.node).some(({ text }) => {
    const code = text.replace(STRING, '""').replace(/\s+/g, " ");
    return [...code.matchAll(SELECTION)].some(({ 0: operand, index }) => {
      const [before, after] = [code.slice(0, index), code.slice(index + operand.length)];
      if (after.startsWith("(") || !(OPERATOR_BEFORE.test(before) || OPERATOR_AFTER.test(after))) return false;
      return holders.includes(bare(operand.replace(UNWRAPPING, "").split(".").at(-1) ?? ""));
    });
  });
}

/** CEL spells `a-b` as `a__dash__b`, and a keyword such as `in` as `__in__`. */
function bare(name: string): string {
  return name.replace(/__(?:dash|dot|slash|underscores)__|[-./_?]/g, "");
}
