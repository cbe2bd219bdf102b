import { join } from "node:path";

/** A file that release 0.1.0 made or offered. */
export function frozen(...path: string[]): string {
  return join(import.meta.dirname, "fixtures", "0.1.0", ...path);
}
