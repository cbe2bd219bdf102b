import { isUtf8 } from "node:buffer";
import { InputError } from "./input-error.js";
import { LineCounter } from "./positions.js";
import type { PinnedUrl } from "./pinned-url.js";

const GZIP = Buffer.of(0x1f, 0x8b);
export const BOM = Buffer.from("\ufeff");

/** Something that holds YAML or JSON documents. */
export interface Source {
  /** As messages show it. */
  readonly name: string;
  /** Set if it is a file on disk. */
  readonly path?: string;
  /** It came from a cluster, so nobody can open it at a line. */
  readonly live?: boolean;
  /** Kinds to pass over, as `apiVersion kind`, because their CRDs are read instead. */
  readonly shadowed?: readonly string[];
  /** May be called again. Rejects with an `InputError`. */
  read(): Buffer | Promise<Buffer>;
}

/** A file, folder, glob or URL, or `-` for standard input. */
export type SourceSpec = string | PinnedUrl;

/** A source that can be fetched only once. */
export function onceOnly(name: string, fetch: () => Promise<Buffer>): Source {
  let bytes: Promise<Buffer> | undefined;
  return { name, read: () => (bytes ??= fetch()) };
}

/** A source's text as UTF-8, with no byte-order mark at its start. As one string it could take twice the memory. */
export function utf8Of(bytes: Buffer, file: string): Buffer {
  if (bytes.subarray(0, 2).equals(GZIP)) {
    const message =
      "is a compressed archive, not YAML or JSON. If it is a Helm chart, pipe it in: helm template CHART --include-crds | gen-applyconfig -";
    throw new InputError([{ file, message }]);
  }
  // YAML has no zero character, so a zero byte is half of one in UTF-16, which PowerShell saves.
  if (bytes.subarray(0, 4).includes(0)) {
    return Buffer.from(new TextDecoder(bytes[0] === 0 || bytes[0] === 0xfe ? "utf-16be" : "utf-16le").decode(bytes));
  }
  const utf8 = bytes.subarray(0, BOM.length).equals(BOM) ? bytes.subarray(BOM.length) : bytes;
  if (isUtf8(utf8)) return utf8;
  const text = utf8.toString();
  const place = { file, ...new LineCounter(text).at(text.indexOf("\ufffd")) };
  throw new InputError([{ ...place, message: "this is not UTF-8 or UTF-16 text. Save the file as UTF-8." }]);
}
