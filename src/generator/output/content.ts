import { digest } from "../loader/digest.js";

/** A file's bytes, which wait outside the heap until they are written. */
export interface Content {
  readonly bytes: Buffer;
  readonly digest: string;
}

/** Digests by their file's path in the output folder. */
export type Digests = Readonly<Record<string, string>>;

export function contentOf(text: string): Content {
  const bytes = Buffer.from(text);
  return { bytes, digest: digest(bytes) };
}

export function digestsOf(contents: ReadonlyMap<string, Content> | undefined): Digests {
  return Object.fromEntries(Array.from(contents ?? [], ([path, content]) => [path, content.digest]));
}
