import { join } from "node:path";

export const FORMATS = [1, 2];

/** A file that the release which began this format version stored. */
export function frozen(path: string, format = 1): string {
  return join(import.meta.dirname, "fixtures", `format-${format}`, path);
}
