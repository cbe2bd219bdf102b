import { relative, sep } from "node:path";
import { ancestors, isInside } from "../reader/find-sources.js";
import { collect, InputError, type Problem } from "../reader/input-error.js";
import type { GenerateResult, RunOptions } from "./config/options.js";
import type { Target } from "./config/config.js";
import { Generation } from "./generation.js";
import { findFormatter } from "./output/formatter.js";
import { FolderLock } from "./output/lock.js";

/** Runs the generator once, with a result for each target. A fault in any of them leaves all of them as they were. */
export async function generateTargets(targets: readonly Target[], options: RunOptions): Promise<GenerateResult[]> {
  const lock = new FolderLock(targets.map(({ out }) => out));
  try {
    await lock.acquire(options);
    const problems: Problem[] = [];
    const planned: { generation: Generation; result: GenerateResult }[] = [];
    for (const target of targets) {
      await collect(problems, async () => {
        const generation = new Generation(target, options, await findFormatter(target.out, target.format));
        planned.push({ generation, result: await generation.plan() });
      });
    }
    if (problems.length > 0) throw new InputError(problems);
    options.signal?.throwIfAborted();
    if (!options.check) {
      lock.confirm();
      for (const { generation, result } of planned) generation.commit(result);
    }
    return planned.map(({ result }) => result);
  } finally {
    lock.release();
  }
}

/** The results of several targets as that of one folder: the nearest that holds them all. */
export function combinedResult(results: readonly GenerateResult[]): GenerateResult {
  const above = results.flatMap((result) => ancestors(result.out));
  const out = above.find((folder) => results.every((result) => isInside(folder, result.out))) ?? process.cwd();
  const files = (list: "written" | "removed" | "unchanged"): string[] =>
    results.flatMap((result) => {
      const prefix = relative(out, result.out).replaceAll(sep, "/");
      return result[list].map((path) => (prefix ? `${prefix}/${path}` : path));
    });
  return {
    out,
    kinds: results.reduce((sum, { kinds }) => sum + kinds, 0),
    written: files("written"),
    removed: files("removed"),
    unchanged: files("unchanged"),
    stale: results.some(({ stale }) => stale),
    ...(results.length > 1 && { targets: results }),
  };
}
