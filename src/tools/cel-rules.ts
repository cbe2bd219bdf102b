import type { RawSchema } from "../openapi/raw-schema.js";
import { listMember, member } from "../base/json.js";

/** The text of a schema's own CEL rules. */
export function celRules(node: RawSchema | undefined): string[] {
  return listMember(node, "x-kubernetes-validations")
    .map((validation) => member(validation, "rule"))
    .filter((rule) => typeof rule === "string");
}
