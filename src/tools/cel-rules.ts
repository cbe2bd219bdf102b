import { listMember, member, textMember, type Json } from "../base/json.js";

export interface CelRule {
  readonly text: string;
  /** It runs even where there is no old value, as on creation. */
  readonly optionalOldSelf: boolean;
}

/** A schema's own CEL rules. */
export function celRules(node: Json | undefined): CelRule[] {
  return listMember(node, "x-kubernetes-validations").map((validation) => ({
    text: textMember(validation, "rule"),
    optionalOldSelf: member(validation, "optionalOldSelf") === true,
  }));
}
