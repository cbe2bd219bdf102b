import type { RawSchema } from "../openapi/raw-schema.js";
import { isList, member } from "../schema/json.js";

/** The text of a schema's own CEL rules. */
export function celRules(node: RawSchema | undefined): string[] {
  const validations = member(node, "x-kubernetes-validations");
  if (!isList(validations)) return [];
  return validations.map((validation) => member(validation, "rule")).filter((rule) => typeof rule === "string");
}
