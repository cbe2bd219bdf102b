import { compareQuantities } from "../../../base/quantity.js";

/** -1, 0 or 1; undefined if either is absent, or is a quantity that only a server can read. */
export function compareAmounts(a: unknown, b: unknown): number | undefined {
  if (a === undefined || b === undefined) return undefined;
  try {
    return compareQuantities(a as string, b as string);
  } catch {
    return undefined;
  }
}
