import type { Json } from "../base/json.js";

/** A way to read an unquoted scalar as something other than a string. */
export interface ScalarRule {
  readonly tag: string;
  readonly pattern: RegExp;
  readonly read: (text: string) => Json;
}

const INTEGER = /^([-+]?)(?:(0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|[1-9]\d*)|0([0-7]*))$/;
const FRACTION = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;

/** Text that turns out not to be a number, such as `1.2.3` or `500m`, stays text. */
function readNumber(text: string): Json {
  if (/^[-+]?\.(?:inf|Inf|INF)$|^\.(?:nan|NaN|NAN)$/.test(text)) return NaN;
  const plain = text.replace(text.startsWith(".") ? /(?<=\d)_(?=\d)/g : /_/g, "");
  const [integer, sign, digits, octal] = INTEGER.exec(plain) ?? [];
  if (integer && plain.length < 80) {
    const value = BigInt(digits ?? `0o0${octal}`) * (sign === "-" ? -1n : 1n);
    if (Number.isSafeInteger(Number(value))) return Number(value);
    if (value >= -(2n ** 63n) && value < 2n ** 64n) return value;
  }
  if (!FRACTION.test(plain) || !Number.isFinite(Number(plain))) return text;
  // JSON has no negative zero.
  return Number(plain) || 0;
}

const NUMBER = /^[-+.\d][\w.+-]*$/;

/** Scalars as kubectl reads them, which is neither YAML 1.1 nor 1.2. */
export const SCALAR_RULES: readonly ScalarRule[] = [
  { tag: "tag:yaml.org,2002:null", pattern: /^(?:~|null|Null|NULL)?$/, read: () => null },
  {
    tag: "tag:yaml.org,2002:bool",
    pattern: /^(?:[yYnN]|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF|true|True|TRUE|false|False|FALSE)$/,
    read: (text) => /^(?:y|t|on)/i.test(text),
  },
  { tag: "tag:yaml.org,2002:int", pattern: NUMBER, read: readNumber },
  { tag: "tag:yaml.org,2002:float", pattern: NUMBER, read: readNumber },
];

/** A quick test that spares most keys and words the rules: a number starts with no letter, and `false` is the longest word. */
export function mayBeOtherThanText(text: string): boolean {
  const first = text.charAt(0);
  return first <= "9" || (text.length <= 5 && "~nNyYoOtTfF".includes(first));
}

/** The value of a scalar with no quotes and no tag. */
export function readPlain(text: string): Json {
  const rule = SCALAR_RULES.find(({ pattern }) => pattern.test(text));
  return rule ? rule.read(text) : text;
}
