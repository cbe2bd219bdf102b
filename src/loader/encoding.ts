import { isUtf8 } from "node:buffer";
import { InputError } from "./input-error.js";

/** A source's bytes as UTF-8 with no byte-order mark. PowerShell saves UTF-16. */
export function toUtf8(bytes: Buffer, file: string): Buffer {
  const [first, second, third] = bytes;
  if (bytes.length % 2 === 0 && bytes.length > 0) {
    const little = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
    const big = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
    if (little || big) {
      const text = (big ? Buffer.from(bytes).swap16() : bytes).toString("utf16le");
      return Buffer.from(text.replace(/^\ufeff/, ""));
    }
  }
  if (!isUtf8(bytes)) {
    const before = bytes.toString().split("\ufffd", 1).join("").split("\n");
    const place = { file, line: before.length, column: (before.at(-1)?.length ?? 0) + 1 };
    throw new InputError([{ ...place, message: "this is not UTF-8 or UTF-16 text. Save the file as UTF-8." }]);
  }
  return first === 0xef && second === 0xbb && third === 0xbf ? bytes.subarray(3) : bytes;
}
