import { textMember, type Json } from "../base/json.js";
import type { RawSchema } from "./raw-schema.js";
import type { Draft, SourceScalar } from "./source-schema.js";

/** Undefined if the schema is not a scalar's. */
export function readScalar(node: RawSchema, custom: boolean): Draft<SourceScalar> | undefined {
  const type = scalarType(node, custom);
  if (!type) return undefined;
  // Many CRDs mark Go's uint32 as int32, so there the range is left to the server.
  const scalar: Draft<SourceScalar> = { type: custom && type === "int32" ? "integer" : type };
  if (type === "integer" && node.format === "int64") scalar.int64 = true;
  // A value of another type can never be stored, and `null` is a matter for `nullable`.
  const allowed = node.enum?.filter((value) => fits(type, value));
  if (allowed?.length) scalar.enum = [...new Set(allowed)];
  return scalar;
}

function scalarType(node: RawSchema, custom: boolean): SourceScalar["type"] | undefined {
  if (node["x-kubernetes-int-or-string"]) return "intOrString";
  // A server holds a CRD's field to its type, whatever the format says.
  if (node.format === "int-or-string" && !(custom && node.type)) return "intOrString";
  switch (node.type) {
    case "string":
      return node.format === "date-time" || node.format === "datetime" ? "dateTime" : "string";
    case "integer":
      return node.format === "int32" ? "int32" : "integer";
    case "number":
    case "boolean":
      return node.type;
  }
  const choices = node.type ? undefined : (node.anyOf ?? node.oneOf)?.map((choice) => textMember(choice, "type"));
  return choices?.sort().join() === "integer,string" ? "intOrString" : undefined;
}

function fits(type: SourceScalar["type"], value: Json): boolean {
  if (typeof value === "string") return type === "string" || type === "dateTime" || type === "intOrString";
  if (typeof value === "boolean") return type === "boolean";
  if (type === "number") return Number.isFinite(value);
  const integral = typeof value === "bigint" || Number.isInteger(value);
  return integral && (type === "integer" || type === "int32" || type === "intOrString");
}
