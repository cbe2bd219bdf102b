import type { Json } from "../../base/json.js";
import { innermost, runtimeType, textChoices } from "../model/nested-objects.js";
import type { SourceList, SourceObject, SourceSchema } from "../model/type-model.js";
import { isAtomic, memberSchema, type ScalarSchema } from "../../schema/schema.js";
import { literal } from "./literals.js";
import type { ModuleContext } from "./module-context.js";

// Generated code names no global, since a kind may be called `Date` or `Record`.
const SCALARS: Record<ScalarSchema["type"], { readonly returned: string; readonly accepted: string }> = {
  string: { returned: "string", accepted: "string" },
  boolean: { returned: "boolean", accepted: "boolean" },
  number: { returned: "number", accepted: "number" },
  integer: { returned: "number", accepted: "number" },
  int32: { returned: "number", accepted: "number" },
  intOrString: { returned: "number | string", accepted: "number | string" },
  quantity: { returned: "string", accepted: "number | string" },
  dateTime: { returned: "string", accepted: "$.DateTime" },
  time: { returned: "string", accepted: "$.DateTime" },
  microTime: { returned: "string", accepted: "$.DateTime" },
};

/** The type parameter of a config whose enums can be opened. No generated name starts with `$`, so it hides none. */
export const OTHER_TEXT = "$Text";
/** Its argument where a setter takes the config. */
export const ANY_TEXT = "$.AnyText";

/** The field whose types are being written. */
export interface Field {
  readonly name: string;
  readonly schema: SourceSchema;
  /** Its 64-bit integers are read as `number`. */
  readonly fitsNumber: boolean;
}

/** Where a config's type is being written. */
interface Site {
  readonly field: string;
  /** What the enums hold beside their literals; undefined keeps them closed. */
  readonly otherText: string | undefined;
  readonly context: ModuleContext;
}

type Leaf = Exclude<SourceSchema, { type: "object" | "map" | "list" }>;

/** The type of a field, or of what it holds, as a server returns it. */
export function returnedType(schema: SourceSchema, field: Field, context: ModuleContext): string {
  switch (schema.type) {
    case "object":
      return orNull(schema, objectName(schema, "object", field.name, context));
    case "map":
      return orNull(schema, `{ [key: string]: ${returnedType(schema.values, field, context)} }`);
    case "list":
      return orNull(schema, arrayOf(returnedType(schema.items, field, context)));
    default:
      return leafType(schema, "returned", !field.fitsNumber);
  }
}

/** The type of a field of a plain config. */
export function configType({ name, schema }: Field, context: ModuleContext): string {
  return valueType(schema, { field: name, otherText: OTHER_TEXT, context });
}

/** The type parameters and parameters of each of a setter's signatures. */
export function setterSignatures({ name, schema }: Field, context: ModuleContext): string[] {
  const site = { field: name, otherText: ANY_TEXT, context };
  if (schema.type === "object") {
    const edit = `$.Edit<${objectName(schema, "builder", name, context)}>`;
    return [`(value: ${orUndefined(orNull(schema, `${objectConfig(schema, [], false, site)} | ${edit}`))})`];
  }
  if (schema.type === "map") return [`(entries: ${orUndefined(valueType(schema, site))})`];
  // An enum that is given directly, and not inside an object, still refuses a wrong literal.
  const given = schema.type === "list" ? schema.items : schema;
  const choices = context.opensEnums ? textChoices(given) : undefined;
  const generic = choices ? "<Value extends string>" : "";
  const type = choices ? orNull(given, `$.Choice<Value, ${unionOf(choices)}>`) : valueType(given, site);
  if (schema.type !== "list") return [`${generic}(value: ${orUndefined(type)})`];
  if (isAtomic(schema)) {
    const current = holdsOpenEnum(given, context) ? `, ${valueType(given, { ...site, otherText: undefined })}` : "";
    const items = `readonly ${arrayOf(type)} | $.EditList<${type}${current}>`;
    return [`${generic}(items: ${orUndefined(orNull(schema, items))})`];
  }
  const item = given.type === "object" ? objectConfig(given, neededKeys(schema), false, site) : type;
  // Where an item can be an array, an array is one item.
  const items = given.type === "list" || given.type === "any" ? arrayOf(orUndefined(item)) : `$.Items<${item}>`;
  return [...(schema.nullable ? ["(value: null)"] : []), `${generic}(...items: ${items})`];
}

/** A config where it is taken as input. */
export function acceptedConfig(config: string, { open }: SourceObject, otherText: string | undefined): string {
  const type = otherText ? `${config}<${otherText}>` : config;
  return open ? `$.Loose<${type}>` : type;
}

export function holdsOpenEnum(schema: SourceSchema, context: ModuleContext): boolean {
  if (!context.opensEnums) return false;
  const inner = innermost(schema);
  return inner.type === "object" ? !runtimeType(inner) && context.typeOf(inner).openEnums : Boolean(textChoices(inner));
}

export function orUndefined(type: string): string {
  return type === "unknown" ? type : `${type} | undefined`;
}

function valueType(schema: SourceSchema, site: Site): string {
  switch (schema.type) {
    case "object":
      return orNull(schema, objectConfig(schema, [], fitsConfig(schema), site));
    case "map":
      return orNull(schema, `$.Entries<${valueType(schema.values, site)}>`);
    case "list": {
      const { items } = schema;
      const keyed = items.type === "object" && schema.keys;
      const item = keyed ? objectConfig(items, neededKeys(schema), fitsConfig(items), site) : valueType(items, site);
      return orNull(schema, `readonly ${arrayOf(item)}`);
    }
    default: {
      const type = leafType(schema, "accepted", true);
      return site.otherText && holdsOpenEnum(schema, site.context) ? `${type} | ${site.otherText}` : type;
    }
  }
}

function leafType(schema: Leaf, side: "returned" | "accepted", allowsBigint: boolean): string {
  if (schema.type === "any") return schema.nullable ? "unknown" : "$.JsonValue";
  if (schema.enum) return orNull(schema, unionOf(schema.enum));
  return orNull(schema, schema.int64 && allowsBigint ? "number | bigint" : SCALARS[schema.type][side]);
}

function objectName(
  schema: SourceObject,
  name: "object" | "config" | "builder",
  field: string,
  context: ModuleContext,
): string {
  const shared = runtimeType(schema);
  if (!shared) return context.refer(schema, name, field);
  return `$.${shared}${{ object: "", config: "ApplyConfig", builder: "Builder" }[name]}`;
}

/** With `readable`, a builder is typed as the config that it stands for, so that `toJSON()` can be read into. */
function objectConfig(schema: SourceObject, keys: string[], readable: boolean, site: Site): string {
  if (runtimeType(schema) === "FreeForm") return "$.FreeFormConfig";
  const { field, otherText, context } = site;
  const name = objectName(schema, "config", field, context);
  const config = acceptedConfig(name, schema, holdsOpenEnum(schema, context) ? otherText : undefined);
  if (keys.length === 0) return `$.${readable ? "Nested" : "Input"}<${config}>`;
  return `$.${readable ? "NestedItem" : "Item"}<${config}, ${unionOf(keys)}>`;
}

function unionOf(values: readonly Json[]): string {
  return values.map(literal).join(" | ");
}

/** A builder cannot pass for a config that has an index signature, or a field named like one of its methods. */
function fitsConfig(schema: SourceObject): boolean {
  if (schema.open) return false;
  for (const field of schema.fields().keys()) if (/^(?:with|when$|merge$|toJSON$)/.test(field)) return false;
  return true;
}

function neededKeys({ keys = [], items }: SourceList): string[] {
  return keys.filter((key) => memberSchema(items, key)?.default === undefined);
}

function orNull(schema: SourceSchema, type: string): string {
  return schema.nullable ? `${type} | null` : type;
}

function arrayOf(type: string): string {
  return /^(?:[\w$.]+|[\w$.]+<[^<>]*>)(?:\[\])*$/.test(type) ? `${type}[]` : `(${type})[]`;
}
