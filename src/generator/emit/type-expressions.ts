import { runtimeType } from "../model/nested-objects.js";
import type { SourceList, SourceObject, SourceSchema } from "../model/type-model.js";
import { isAtomic, memberSchema, type ScalarSchema } from "../../schema/schema.js";
import { literal, quote } from "./literals.js";
import type { ModuleContext } from "./module-context.js";

// Generated code names no global, since a kind may be called `Date` or `Record`.
const SCALARS: Record<ScalarSchema["type"], readonly [returned: string, accepted: string]> = {
  string: ["string", "string"],
  boolean: ["boolean", "boolean"],
  number: ["number", "number"],
  integer: ["number", "number"],
  int32: ["number", "number"],
  intOrString: ["number | string", "number | string"],
  quantity: ["string", "number | string"],
  dateTime: ["string", "$.DateTime"],
  time: ["string", "$.DateTime"],
  microTime: ["string", "$.DateTime"],
};

/** The type of a value as a server returns it. */
export function returnedType(schema: SourceSchema, context: ModuleContext): string {
  if (schema.type === "object") return orNull(schema, objectName(schema, "object", context));
  if (schema.type === "map") return orNull(schema, `{ [key: string]: ${returnedType(schema.values, context)} }`);
  if (schema.type === "list") return orNull(schema, arrayOf(returnedType(schema.items, context)));
  return leafType(schema, 0);
}

/** The type of a value inside a plain config. */
export function configType(schema: SourceSchema, context: ModuleContext): string {
  if (schema.type === "object") return orNull(schema, objectConfig(schema, [], fitsConfig(schema), context));
  if (schema.type === "map") return orNull(schema, `$.Entries<${configType(schema.values, context)}>`);
  if (schema.type !== "list") return leafType(schema, 1);
  const { items } = schema;
  const item =
    items.type === "object" && schema.keys
      ? objectConfig(items, neededKeys(schema), fitsConfig(items), context)
      : configType(items, context);
  return orNull(schema, `readonly ${arrayOf(item)}`);
}

/** The parameter of each of a setter's signatures. */
export function setterParameters(schema: SourceSchema, context: ModuleContext): string[] {
  switch (schema.type) {
    case "object": {
      const edit = `$.Edit<${objectName(schema, "builder", context)}>`;
      return [`value: ${orUndefined(orNull(schema, `${objectConfig(schema, [], false, context)} | ${edit}`))}`];
    }
    case "list": {
      const { items } = schema;
      if (isAtomic(schema))
        return [`items: ${orUndefined(orNull(schema, `$.AtomicList<${configType(items, context)}>`))}`];
      const item =
        items.type === "object" ? objectConfig(items, neededKeys(schema), false, context) : configType(items, context);
      return [...(schema.nullable ? ["value: null"] : []), `...items: ${arrayOf(orUndefined(item))}`];
    }
    default:
      return [`${schema.type === "map" ? "entries" : "value"}: ${orUndefined(configType(schema, context))}`];
  }
}

export function orUndefined(type: string): string {
  return type === "unknown" ? type : `${type} | undefined`;
}

function leafType(schema: Exclude<SourceSchema, { type: "object" | "map" | "list" }>, side: 0 | 1): string {
  if (schema.type === "any") return schema.nullable ? "unknown" : "$.JsonValue";
  if (schema.enum) return orNull(schema, schema.enum.map(literal).join(" | "));
  return orNull(schema, schema.int64 ? "number | bigint" : SCALARS[schema.type][side]);
}

function objectName(schema: SourceObject, name: "object" | "config" | "builder", context: ModuleContext): string {
  const shared = runtimeType(schema);
  if (!shared) return context.refer(schema, name);
  return `$.${shared}${{ object: "", config: "ApplyConfig", builder: "Builder" }[name]}`;
}

/** With `readable`, a builder is typed as the config that it stands for, so that `toJSON()` can be read into. */
function objectConfig(schema: SourceObject, keys: string[], readable: boolean, context: ModuleContext): string {
  if (runtimeType(schema) === "FreeForm") return "$.FreeFormConfig";
  const config = objectName(schema, "config", context);
  if (keys.length === 0) return `$.${readable ? "Nested" : "Input"}<${config}>`;
  return `$.${readable ? "NestedItem" : "Item"}<${config}, ${keys.map(quote).join(" | ")}>`;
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
