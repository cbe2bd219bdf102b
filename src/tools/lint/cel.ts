import type { SourceSchema } from "../../openapi/source-schema.js";
import { celRules } from "../cel-rules.js";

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
export function comparesWhole([top, ...below]: readonly SourceSchema[]): boolean {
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
