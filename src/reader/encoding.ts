import { isUtf8 } from "node:buffer";
import { InputError } from "./input-error.js";

/** By the byte-order mark or, without one, by the zero half of a first ASCII character. */
export function encodingOf(bytes: Buffer): "utf8" | "utf16le" | "utf16be" {
  const [first, second] = bytes;
  if (bytes.length % 2 !== 0 || bytes.length === 0) return "utf8";
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf16le";
  return (first === 0xfe && second === 0xff) || (first === 0 && second !== 0) ? "utf16be" : "utf8";
}

/** A source's bytes as UTF-8 with no byte-order mark. PowerShell saves UTF-16. */
export function toUtf8(bytes: Buffer, file: string): Buffer {
  const [first, second, third] = bytes;
  const encoding = encodingOf(bytes);
  if (encoding !== "utf8") {
    const text = (encoding === "utf16be" ? Buffer.from(bytes).swap16() : bytes).toString("utf16le");
    return Buffer.from(text.replace(/^\ufeff/, ""));
  }
  if (!isUtf8(bytes)) {
    const before = bytes.toString().split("\ufffd", 1).join("").split("\n");
    const place = { file, line: before.length, column: (before.at(-1)?.length ?? 0) + 1 };
    throw new InputError([{ ...place, message: "this is not UTF-8 or UTF-16 text. Save the file as UTF-8." }]);
  }
  return first === 0xef && second === 0xbb && third === 0xbf ? bytes.subarray(3) : bytes;
}
