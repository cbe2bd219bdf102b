import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { JsonObject } from "../base/json.js";
import { parseJson, stringifyJson } from "../base/json-text.js";
import type { ClusterObject } from "../index.js";

/** Small buffers, since zlib allocates them anew for each object. */
const SIZES = { chunkSize: 2048, memLevel: 4, windowBits: 13 };

/**
 * Turns objects into short strings and back. Objects of one kind are much alike, in their managed fields above all, so
 * the first serves as the dictionary for the rest.
 */
export class Packer {
  #options: (typeof SIZES & { dictionary: Buffer }) | undefined;

  /** A string, as a Buffer would cost more than its few bytes. */
  pack(object: ClusterObject): string {
    const text = stringifyJson(object as unknown as JsonObject);
    this.#options ??= { ...SIZES, dictionary: Buffer.from(text.slice(0, 2 ** SIZES.windowBits)) };
    return deflateRawSync(text, this.#options).toString("latin1");
  }

  unpack(packed: string): ClusterObject {
    const text = inflateRawSync(Buffer.from(packed, "latin1"), this.#options).toString();
    return parseJson(text) as unknown as ClusterObject;
  }
}
