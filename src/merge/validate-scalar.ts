import type { Json } from "../base/json.js";
import { refuse, type Path } from "../fieldpath/path.js";
import type { ScalarSchema } from "../schema/schema.js";

type ScalarType = ScalarSchema["type"] | "any";

/** Gives the path of the value at hand. Only a refusal needs it, so it is not worked out before. */
export type Locate = () => Path;

const STRING = "a string";
const BOOLEAN = "a boolean";
const NUMBER = "a number";
const INTEGER = "an integer";
const DATE = "a Date";
const LONE_SURROGATE = "the text holds a lone surrogate, which UTF-8 cannot carry. Was it cut inside a character?";

/** What each type takes, in the words of its refusal. */
const TAKES: Record<ScalarType, readonly string[]> = {
  string: [STRING],
  boolean: [BOOLEAN],
  number: [NUMBER],
  integer: [INTEGER],
  int32: [INTEGER],
  intOrString: [INTEGER, STRING],
  quantity: [STRING, NUMBER],
  dateTime: [STRING, DATE],
  time: [STRING, DATE],
  microTime: [STRING, DATE],
  any: [STRING, BOOLEAN, NUMBER, DATE],
};

/** Checks a scalar and gives its JSON form. */
export function validateScalar(type: ScalarType, value: unknown, locate: Locate): Json {
  const takes = TAKES[type];
  if (typeof value === "string" && takes.includes(STRING)) return validateText(value, locate);
  if (typeof value === "boolean" && takes.includes(BOOLEAN)) return value;
  if (typeof value === "bigint" && type === "number") return validateScalar(type, Number(value), locate);
  // Adding 0 turns -0 into 0, which is how JSON writes it.
  if (Number.isFinite(value) && takes.includes(NUMBER)) return (value as number) + 0;
  if ((typeof value === "bigint" || Number.isInteger(value)) && (takes.includes(INTEGER) || takes.includes(NUMBER))) {
    return validateInteger(value as number | bigint, type === "int32" ? 32 : 64, locate);
  }
  if (tagOf(value) === "Date" && takes.includes(DATE)) return formatTime(type, value as Date, locate);
  return refuseType(locate(), type === "any" ? "a JSON value" : takes.join(" or "), value);
}

export function validateText(text: string, locate: Locate): string {
  if (!text.isWellFormed()) refuse(locate(), LONE_SURROGATE);
  return text;
}

function validateInteger(value: number | bigint, bits: number, locate: Locate): number | bigint {
  const limit = 2 ** (bits - 1);
  if (value < -limit || value >= limit) refuse(locate(), `the integer does not fit in ${bits} bits.`);
  if (Number.isSafeInteger(Number(value))) return Number(value) + 0;
  return typeof value === "bigint" ? value : refuse(locate(), "a number this large has lost digits. Pass a bigint.");
}

function formatTime(type: ScalarType, date: Date, locate: Locate): string {
  if (Number.isNaN(date.getTime())) refuse(locate(), "the Date is invalid.");
  const text = date.toISOString();
  if (type === "microTime") return text.replace("Z", "000Z");
  return text.replace(type === "time" ? /\.\d+Z/ : ".000Z", "Z");
}

/** `Object`, `Array`, `Date`, `Map` and so on, also for values from another realm. */
export function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

/** Names the value's type but never the value, which may be a secret. */
export function refuseType(path: Path, expected: string, value: unknown): never {
  return refuse(path, `expected ${expected}, got ${describe(value)}.`);
}

function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "number" && !Number.isInteger(value)) return Number.isFinite(value) ? "a fraction" : `${value}`;
  const tag = tagOf(value);
  const noun = typeof value === "object" && tag !== "Object" && tag !== "Array" ? tag : tag.toLowerCase();
  return `${/^[aeio]/i.test(noun) ? "an" : "a"} ${noun}`;
}
