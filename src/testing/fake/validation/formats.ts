// The formats of strings that a server checks in custom resources. It passes over any other.
import { isIPv6 } from "node:net";
import { isCidr, isIpAddress } from "./names.js";

type Format = RegExp | ((text: string) => boolean);

function uuid(version = "[\\da-f]", variant = "[\\da-f]"): RegExp {
  return new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?${variant}[\\da-f]{3}-?[\\da-f]{12}$`, "i");
}

const BYTE = String.raw`\s*(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])\s*`;
const UNIT = "ns|us|µs|μs|ms|s|m|h";
const GO_DURATION = new RegExp(String.raw`^[-+]?(0|((\d+(\.\d*)?|\.\d+)(${UNIT}))+)$`);
/** Anywhere in the text, as in `3 days`. */
const SPOKEN_DURATION = new RegExp(
  String.raw`\d\s*((${UNIT}|hr|d|w|wk)(?![a-zµ])|nano|micro|milli|sec|min|hour|day|week)`,
  "i",
);

/** By name, less its hyphens. */
const FORMATS = new Map<string, Format>(
  Object.entries({
    bsonobjectid: /^[\da-f]{24}$/i,
    byte: (text) => text !== "" && isBase64(text),
    cidr: isCidr,
    creditcard: isCardNumber,
    date: isDate,
    datetime: isDateTime,
    duration: (text) => GO_DURATION.test(text) || SPOKEN_DURATION.test(text),
    // Mail allows names, comments and quoting, so this asks only for the least.
    email: /[^\s@]@[^\s@]/,
    hexcolor: /^#?([\da-f]{3}){1,2}$/i,
    hostname: isHostname,
    ipv4: (text) => isIpAddress(text) && text.includes("."),
    ipv6: (text) => isIPv6(text) && !text.includes("%"),
    isbn: (text) => isIsbn10(text) || isIsbn13(text),
    isbn10: isIsbn10,
    isbn13: isIsbn13,
    mac: isMac,
    rgbcolor: new RegExp(String.raw`^rgb\(${BYTE},${BYTE},${BYTE}\)$`),
    ssn: /^\d{3}[- ]\d\d[- ]\d{4}$/,
    uri: (text) =>
      /^([a-z][a-z\d+.-]*:|\/|\*$)/i.test(text) && !/[^ -~\x80-\uffff]|^[^/]*:\/\/[^/?@]* [^/?@]*([/?]|$)/.test(text),
    uuid: uuid(),
    uuid3: uuid("3"),
    uuid4: uuid("4", "[89ab]"),
    uuid5: uuid("5", "[89ab]"),
  } satisfies Record<string, Format>),
);

export function hasFormat(name: string, text: string): boolean {
  const format = FORMATS.get(name.replaceAll("-", ""));
  return format instanceof RegExp ? format.test(text) : (format?.(text) ?? true);
}

export function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text);
}

function isDate(text: string): boolean {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  // JavaScript takes 30 February as a day in March.
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text);
}

function isDateTime(text: string): boolean {
  const [date = "", time = ""] = text.toLowerCase().split("t");
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/.test(time);
}

function isHostname(text: string): boolean {
  const isLabel = (label: string): boolean =>
    Buffer.byteLength(label) <= 63 &&
    /^(?!-)[-\d\p{L}\p{S}]+$/u.test(label) &&
    (label === text || !label.endsWith("-"));
  return Buffer.byteLength(text) <= 255 && text.split(".").every(isLabel);
}

function isMac(text: string): boolean {
  const isGrouped = /^[\da-f]{2}([:-])[\da-f]{2}(\1[\da-f]{2})+$|^[\da-f]{4}(\.[\da-f]{4})+$/i.test(text);
  return isGrouped && [12, 16, 40].includes(text.replace(/[:.-]/g, "").length);
}

function checksum(digits: string, weigh: (digit: number, index: number) => number): number {
  return [...digits].reduce((sum, digit, index) => sum + weigh(digit === "X" ? 10 : Number(digit), index), 0);
}

function isIsbn10(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{9}[\dX]$/.test(digits) && checksum(digits, (digit, index) => digit * (index + 1)) % 11 === 0;
}

function isIsbn13(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{13}$/.test(digits) && checksum(digits, (digit, index) => digit * (index % 2 ? 3 : 1)) % 10 === 0;
}

/** By its check digit. A server also knows the issuers' prefixes. */
function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D/g, "");
  const luhn = (digit: number, index: number): number =>
    (digits.length - index) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return /^\d{13,16}$/.test(digits) && checksum(digits, luhn) % 10 === 0;
}
