import { existsSync, statSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { watch } from "chokidar";
import { ancestors, isGlob, isInside, SCHEMA_FILE, splitGlob } from "../reader/find-sources.js";
import { systemFault } from "../reader/input-error.js";
import { warn } from "./terminal.js";

/** Calls `changed` when a file that the patterns could name is written, added or removed. Resolves with the way to stop. */
export async function watchFiles(
  patterns: readonly string[],
  outs: readonly string[],
  changed: () => void,
): Promise<() => Promise<void>> {
  if (patterns.length === 0) return () => Promise.resolve();
  const targets = patterns.map((pattern) => (isGlob(pattern) ? splitGlob(pattern).base : resolve(pattern)));
  const searches = (target: string, path: string): boolean =>
    isInside(target, path) &&
    outs.every((out) => isInside(out, target) || !isInside(out, path)) &&
    !relative(target, path)
      .split(sep)
      .some((part) => part === "node_modules" || part.startsWith("."));
  // Watching from above is what survives a save by rename, and a folder that is deleted and made again.
  const roots = targets.map((target) => ancestors(dirname(target)).find(existsSync) ?? target);
  const watcher = watch([...new Set(roots)], {
    ignoreInitial: true,
    ignored: (path) => !targets.some((target) => isInside(resolve(path), target) || searches(target, resolve(path))),
  });

  let again: NodeJS.Timeout | undefined;
  const stamp = (path: string): string => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return `${stats?.mtimeMs} ${stats?.size}`;
  };
  watcher.on("all", (event, path) => {
    // A run makes and removes the folders above an output that is not there yet.
    if (outs.some((out) => isInside(resolve(path), out)) && !targets.some((target) => isInside(resolve(path), target)))
      return;
    if (!event.endsWith("Dir") && !SCHEMA_FILE.test(path) && !targets.includes(resolve(path))) return;
    changed();
    // Chokidar drops an event that follows another for the same file closely, so look once more.
    const before = stamp(path);
    clearTimeout(again);
    again = setTimeout(() => stamp(path) !== before && changed(), 200);
  });
  watcher.on("error", (error) => warn(`Some changes may be missed: ${systemFault(error)}.`));
  await new Promise<void>((ready) => watcher.once("ready", ready));
  return () => {
    clearTimeout(again);
    return watcher.close();
  };
}
