import { InputError } from "./input-error.js";

/** Of one file, URL or standard input. */
export const MAX_SOURCE_BYTES = 256 * 2 ** 20;

/** Of maps and lists in a document. A schema takes two levels for each of its own. */
export const MAX_NESTING = 256;

/** How many values the aliases of one document may add to it. */
export const MAX_ALIAS_VALUES = 1_000_000;

export function refuseSize(file: string): never {
  throw new InputError([{ file, message: `is larger than the limit of ${MAX_SOURCE_BYTES / 2 ** 20} MiB. Split it.` }]);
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
