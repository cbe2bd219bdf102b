import { refuseArgument } from "./arguments.js";

interface Parsed {
  readonly negative: boolean;
  /** The size, in billionths. */
  readonly nanos: bigint;
  readonly notation: "binary" | "decimal" | "exponent";
}

const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
/** Most quantities, such as `100m` or `64Mi`, need no arithmetic. */
const PLAINLY_CANONICAL = /^[1-9]\d{0,2}(?:[mk]|[MG]i?)?$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const NANOS = 1_000_000_000n;
const MAX_NANOS = (2n ** 63n - 1n) * NANOS;

/**
 * A quantity as a server would spell it: `1000m` is `1`, and `0.5` is `500m`. What is not a quantity, or is too large
 * for one, is left for the server to judge.
 */
export function canonicalQuantity(quantity: string | number | bigint): string | number | bigint {
  if (typeof quantity === "string" && PLAINLY_CANONICAL.test(quantity)) return quantity;
  const parsed = parse(quantity);
  if (!parsed) return quantity;
  const { negative, nanos, notation } = parsed;
  if (nanos === 0n) return "0";
  if (nanos > MAX_NANOS) return quantity;

  const minus = negative ? "-" : "";
  if (notation === "binary" && nanos % NANOS === 0n && nanos >= 1024n * NANOS) {
    const [amount, steps] = factorOut(nanos / NANOS, 1024n);
    return `${minus}${amount}${BINARY_SUFFIXES[steps]}`;
  }
  const [amount, steps] = factorOut(nanos, 1000n);
  const suffix = notation !== "exponent" || steps === 3 ? DECIMAL_SUFFIXES[steps] : `e${steps * 3 - 9}`;
  return `${minus}${amount}${suffix}`;
}

/**
 * -1, 0 or 1 as `a` is less than, equal to or more than `b`: `1Gi` equals `1024Mi`. It is exact to the billionth, to
 * which a server rounds every quantity up.
 */
export function compareQuantities(a: string | number | bigint, b: string | number | bigint): -1 | 0 | 1 {
  const difference = signedNanos(a, "a") - signedNanos(b, "b");
  if (difference === 0n) return 0;
  return difference < 0n ? -1 : 1;
}

function signedNanos(quantity: unknown, path: string): bigint {
  const isScalar = typeof quantity === "string" || typeof quantity === "number" || typeof quantity === "bigint";
  const parsed = isScalar ? parse(quantity) : undefined;
  if (!parsed) refuseArgument(path, 'a quantity, such as "500m", "1.5Gi" or 2', quantity);
  return parsed.negative ? -parsed.nanos : parsed.nanos;
}

function parse(quantity: string | number | bigint): Parsed | undefined {
  const match = QUANTITY.exec(String(quantity));
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", binary, decimal = "", exponent] = match;
  const power = exponent === undefined ? DECIMAL_SUFFIXES.indexOf(decimal) * 3 - 9 : Number(exponent);
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? BINARY_SUFFIXES.indexOf(`${binary}i`) : 0);
  const nanos = shiftRoundingUp(digits, power - fraction.length + 9);
  const notation = binary ? "binary" : exponent === undefined ? "decimal" : "exponent";
  return { negative: sign === "-", nanos, notation };
}

function shiftRoundingUp(digits: bigint, places: number): bigint {
  const factor = 10n ** BigInt(Math.abs(places));
  return places >= 0 ? digits * factor : (digits + factor - 1n) / factor;
}

function factorOut(amount: bigint, base: bigint): [bigint, number] {
  let steps = 0;
  for (; amount % base === 0n; steps++) amount /= base;
  return [amount, steps];
}
