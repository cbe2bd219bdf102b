import { isEmpty, type JsonObject } from "../../base/json.js";
import { builtInOneOfs } from "../../schema/built-in-one-ofs.js";
import { fieldOfChoice, type OneOf } from "../../schema/one-of.js";
import { anySchema, isGranularCollection } from "../../schema/schema.js";
import { runtimeType } from "../model/nested-objects.js";
import type { SourceObject, SourceSchema } from "../model/type-model.js";
import type { Block } from "./declarations.js";
import { literal, objectKey, quote } from "./literals.js";
import type { ModuleContext } from "./module-context.js";

const RUNTIME_TABLES = { ObjectMeta: "$.objectMeta", OwnerReference: "$.ownerReference", FreeForm: "$.freeForm" };

/** The constant that describes an object type to the runtime. `declaration` is its `const` and name. */
export function tableOf(declaration: string, schema: SourceObject, atomic: boolean, context: ModuleContext): Block {
  const traits = traitsOf(schema, atomic);
  const rows = Array.from(schema.fields(), ([name, field]) => `${objectKey(name)}: ${entry(field, context)}`);
  const before = "/*@__PURE__*/ $.object(() => (";
  const after = `)${isEmpty(traits) ? "" : `, ${literal(traits)}`})`;
  const oneOfs = oneOfsOf(schema);
  if (oneOfs.length === 0) return { before: `${declaration}: $.ObjectSchema = ${before}`, rows, after: `${after};` };
  return {
    before: `${declaration}: $.ObjectSchema = /*@__PURE__*/ $.oneOf(${before}`,
    rows,
    after: `${after}, ${oneOfs.map(literal).join(", ")});`,
  };
}

function traitsOf({ open, builtIn, release, required = [], fields }: SourceObject, atomic: boolean): JsonObject {
  const neverLeftOut = required.filter((name) => !builtIn && isGranularCollection(fields().get(name) ?? anySchema));
  return {
    ...(open && { open }),
    ...(atomic && { atomic }),
    ...(builtIn && { builtIn }),
    ...(release !== undefined && { generatedFrom: release }),
    ...(neverLeftOut.length > 0 && { required: neverLeftOut.toSorted() }),
  };
}

/** Each version of a type has only some of the choices. */
function oneOfsOf(schema: SourceObject): OneOf[] {
  const oneOfs = builtInOneOfs(schema.name ?? "") ?? [];
  const exists = (choice: string): boolean => schema.fields().has(fieldOfChoice(choice));
  return oneOfs.map((choices) => choices.filter(exists)).filter((choices) => choices.length > 1);
}

function entry(schema: SourceSchema, context: ModuleContext): string {
  const shape = shapeOf(schema, context);
  const value = schema.nullable && schema.type !== "any" ? `$.nullable(${shape})` : shape;
  return schema.default === undefined ? value : `$.defaulted(${value}, ${literal(schema.default)})`;
}

function shapeOf(schema: SourceSchema, context: ModuleContext): string {
  switch (schema.type) {
    case "object": {
      const shared = runtimeType(schema);
      if (shared) return owned(RUNTIME_TABLES[shared], schema, shared === "OwnerReference");
      return owned(context.refer(schema, "table"), schema, context.typeOf(schema).atomic);
    }
    case "map":
      return owned(`$.map(${entry(schema.values, context)})`, schema, false);
    case "any":
      return owned(schema.nullable ? "$.json" : "$.jsonValue", schema, false);
    case "list": {
      const items = entry(schema.items, context);
      if (schema.keys) return `$.keyed(${items}, ${schema.keys.map(quote).join(", ")})`;
      return `$.${schema.set ? "set" : "list"}(${items})`;
    }
    default:
      return `$.${schema.type}`;
  }
}

/** Marks a field that is owned differently from its type. */
function owned(table: string, { atomic = false }: { readonly atomic?: boolean }, typeIsAtomic: boolean): string {
  return atomic === typeIsAtomic ? table : `$.${atomic ? "atomic" : "granular"}(${table})`;
}
