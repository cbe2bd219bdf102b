import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { printable } from "../base/printable.js";
import { configFile, resolveTargets, type Target } from "../generator/config/config.js";
import type { GenerateOptions, GenerateResult, RunOptions } from "../generator/config/options.js";
import { generateTargets } from "../generator/generate.js";
import { displayPath } from "../reader/find-sources.js";
import { count, EXIT, progressLine, say, warn, write } from "./terminal.js";

type GenerateFlags = GenerateOptions & { readonly watch?: boolean };

/** Resolves with the exit code. */
export async function generateCommand(sources: string[], { watch, ...flags }: GenerateFlags): Promise<number> {
  const options = { ...flags, sources, config: configFile(flags.config) };
  if (watch) return (await import("./watch.js")).watch(options, generateOnce);
  // V8 would spend a quarter of a usual run's CPU time on inlining the recursive walks, and the run ends before that pays.
  setFlagsFromString("--no-turbo-inlining");
  return generateOnce(await resolveTargets(options), options);
}

async function generateOnce(targets: readonly Target[], { check = false, signal }: RunOptions): Promise<number> {
  const startedAt = performance.now();
  const results = await generateTargets(targets, { check, signal, onWarning: warn, onProgress: progressLine() });
  const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
  // The time is that of the whole run.
  for (const result of results) report(result, check, result === results.at(-1) ? ` (${seconds} s)` : "");
  return check && results.some(({ stale }) => stale) ? EXIT.found : EXIT.done;
}

function report(result: GenerateResult, check: boolean, time: string): void {
  const { written, removed, unchanged, stale } = result;
  const out = printable(displayPath(result.out));
  const kinds = count(result.kinds, "kind");
  const files = count(written.length, "file");
  if (!stale) {
    say(`${out} is up to date: ${kinds}${time}.`);
  } else if (check) {
    say(`${out} is stale. A run without --check would write ${files} and remove ${removed.length}:`);
    const paths = [...written, ...removed].sort();
    write(paths.map((path) => `${join(out, path)}\n`).join(""));
  } else {
    say(
      `Generated ${kinds} in ${out}: ${files} written, ${removed.length} removed, ${unchanged.length} unchanged${time}.`,
    );
  }
}
