import { resolve } from "node:path";
import { InputError } from "../reader/input-error.js";
import { isUrl } from "../reader/url-source.js";
import type { GenerateOptions } from "../generator/config/options.js";
import { EXIT, say, showProblems } from "./terminal.js";
import { watchFiles } from "./watch-files.js";

/** An editor's save, or a `git checkout`, is several events. */
const SETTLE_MILLISECONDS = 100;

/** Generates now and after every change, until a signal. A fault is shown and waits for its correction. */
export async function watch(
  resolveOptions: () => Promise<GenerateOptions>,
  generate: (options: GenerateOptions) => Promise<unknown>,
): Promise<number> {
  let options = await resolveOptions();
  const local = (options.sources ?? []).filter((source) => !isUrl(source));
  if (local.includes("-")) throw new InputError("--watch cannot follow standard input. Name a file or a folder.");
  if (local.length === 0 && !options.cluster) throw new InputError("--watch follows files and clusters, not URLs.");

  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  let [dirty, wake] = [true, (): void => undefined];
  const changed = (): void => {
    dirty = true;
    wake();
  };
  stop.signal.addEventListener("abort", changed);

  let watched: { targets: string; close: () => Promise<void> } | undefined;
  try {
    while (!stop.signal.aborted) {
      dirty = false;
      try {
        // The config may have changed, and with it what there is to watch.
        options = await resolveOptions();
        const targets = JSON.stringify([
          options.sources,
          options.out,
          options.cluster,
          options.kubeconfig,
          options.context,
        ]);
        if (targets !== watched?.targets) {
          await watched?.close();
          watched = { targets, close: await follow(options, changed) };
        }
        await generate({ ...options, signal: stop.signal });
      } catch (error) {
        if (stop.signal.aborted) break;
        showProblems(error);
      }
      say("Watching for changes.");
      if (!dirty) await new Promise<void>((resume) => (wake = resume));
      await new Promise((resume) => setTimeout(resume, SETTLE_MILLISECONDS));
    }
  } finally {
    await watched?.close();
  }
  return EXIT.done;
}

/** Resolves once nothing can be missed, with the way to stop. */
async function follow(options: GenerateOptions, changed: () => void): Promise<() => Promise<void>> {
  const paths = [
    ...(options.sources ?? []).filter((source) => !isUrl(source)),
    ...(options.config ? [options.config] : []),
  ];
  const stops = [await watchFiles(paths, resolve(options.out ?? "generated"), changed)];
  if (options.cluster) stops.push(await (await import("./watch-cluster.js")).watchCluster(options, changed));
  return async () => void (await Promise.all(stops.map((close) => close())));
}
