import { join } from "node:path";
import { displayPath } from "../reader/find-sources.js";
import { printable } from "../base/printable.js";
import { configFile, resolveOptions } from "../generator/config/config.js";
import { runGeneration } from "../generator/generate.js";
import type { GenerateOptions } from "../generator/config/options.js";
import { count, EXIT, progressLine, say, warn, write } from "./terminal.js";

export type GenerateFlags = GenerateOptions & { readonly watch?: boolean };

/** Resolves with the exit code. */
export async function generateCommand(sources: string[], { watch, ...flags }: GenerateFlags): Promise<number> {
  const resolve = (): Promise<GenerateOptions> =>
    resolveOptions({ ...flags, sources, config: configFile(flags.config) });
  if (!watch) return generateOnce(await resolve());
  return (await import("./watch.js")).watch(resolve, generateOnce);
}

async function generateOnce(options: GenerateOptions): Promise<number> {
  const startedAt = performance.now();
  const result = await runGeneration({ ...options, onWarning: warn, onProgress: progressLine() });
  const { written, removed, unchanged, stale } = result;
  const out = printable(displayPath(result.out));
  const kinds = count(result.kinds, "kind");
  const seconds = `${((performance.now() - startedAt) / 1000).toFixed(1)} s`;
  if (!stale) say(`${out} is up to date: ${kinds} (${seconds}).`);
  else if (!options.check) {
    say(
      `Generated ${kinds} in ${out}: ${count(written.length, "file")} written, ${removed.length} removed, ${unchanged.length} unchanged (${seconds}).`,
    );
  } else {
    const files = [...written, ...removed].sort();
    say(
      `${out} is stale. A run without --check would write ${count(written.length, "file")} and remove ${removed.length}:`,
    );
    write(files.map((path) => `${join(out, path)}\n`).join(""));
    return EXIT.found;
  }
  return EXIT.done;
}
