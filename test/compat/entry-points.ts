import { readdirSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "../support/run-program.js";

/** Each file at the top of `src` is an entry point. */
export const ENTRY_POINTS = readdirSync(join(PROJECT_ROOT, "src"))
  .filter((name) => name.endsWith(".ts"))
  .map((name) => name.replace(/\.ts$/, ""))
  .sort();

/** How users import an entry point. */
export function specifierOf(entry: string): string {
  return entry === "index" ? "gen-applyconfig" : `gen-applyconfig/${entry}`;
}

/** The source of a module that imports them all. */
export const EVERY_ENTRY_POINT = ENTRY_POINTS.map(
  (entry, index) => `export * as entry${index} from "${specifierOf(entry)}";`,
).join("\n");
