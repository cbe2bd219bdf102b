import { InputError } from "./input-error.js";

/** Of one file, URL or standard input. */
export const MAX_SOURCE_BYTES = 256 * 2 ** 20;

/** Of one source. */
export const MAX_DOCUMENTS = 100_000;

/** Of one document. A YAML parser can take twenty times a text's size, and `JSON.parse` takes little more than it. */
export const MAX_YAML_BYTES = 20 * 2 ** 20;
export const MAX_JSON_BYTES = 128 * 2 ** 20;

/** Of maps and lists in a document. A schema takes two levels for each of its own. */
export const MAX_NESTING = 256;

/** Of maps, lists and scalars in a document, once its aliases are expanded. */
export const MAX_VALUES = 1_000_000;

/** How many times its own size aliases may make a document. kubectl has about the same limit. */
export const MAX_ALIAS_GROWTH = 100;

/** Manifests are all kept in memory, so these hold for all the sources of one call together. */
export const MAX_MANIFESTS = { bytes: 128 * 2 ** 20, values: 2_000_000, objects: 100_000 };

export const mebibytes = (bytes: number): string => `${bytes / 2 ** 20} MiB`;
export const withCommas = (count: number): string => count.toLocaleString("en-US");

export function refuseSize(file: string): never {
  throw new InputError([{ file, message: `is larger than the limit of ${mebibytes(MAX_SOURCE_BYTES)}. Split it.` }]);
}

/** Reads a stream to its end, unless that is past the limit. */
export async function readLimited(file: string, stream: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    if ((size += chunk.length) > MAX_SOURCE_BYTES) refuseSize(file);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
