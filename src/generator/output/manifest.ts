import { appendFileSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MARK } from "../emit/templates.js";

/** Lists the files that the generator wrote, one a line, so that a merge or a kill can spoil only single lines. */
export const MANIFEST = ".gen-applyconfig-files";

/** Only a path that the generator could have made counts, so no line can name a file outside the folder. */
const OWN_PATH =
  /^(?:[a-z0-9_][a-z0-9.-]*\/[a-z0-9][a-z0-9.-]*\/(?:index|kinds\/[A-Za-z0-9]+)\.(?:ts|js|d\.ts)|README\.md|package\.json)$/;

export function readManifest(folder: string): Set<string> {
  try {
    const lines = readFileSync(join(folder, MANIFEST), "utf8").split(/\r?\n/);
    return new Set(lines.filter((line) => OWN_PATH.test(line)));
  } catch {
    return new Set();
  }
}

export function manifestText(paths: readonly string[]): string {
  return [`# ${MARK}: the files that it may overwrite and remove.`, ...paths.toSorted(), ""].join("\n");
}

/** Lists files before they are written, so that the run after a kill knows a half-written one for its own. */
export function announce(folder: string, paths: readonly string[]): void {
  if (paths.length > 0) appendFileSync(join(folder, MANIFEST), `\n${paths.join("\n")}\n`);
}

export function writeManifest(folder: string, paths: readonly string[]): void {
  const draft = join(folder, `${MANIFEST}.new`);
  writeFileSync(draft, manifestText(paths));
  renameSync(draft, join(folder, MANIFEST));
}
