import { setTimeout as sleep } from "node:timers/promises";
import type { GenerateOptions, RunOptions } from "../generator/config/options.js";
import { resolveTargets, type Target } from "../generator/config/config.js";
import type { ClusterAccess } from "../generator/loader/cluster-api.js";
import { isLocal } from "../reader/find-sources.js";
import { InputError } from "../reader/input-error.js";
import { EXIT, say, showProblems } from "./terminal.js";
import { watchFiles } from "./watch-files.js";

/** An editor's save, or a `git checkout`, is several events. */
const SETTLE_MILLISECONDS = 100;

/** All that can change the output. */
interface Inputs {
  readonly patterns: readonly string[];
  readonly clusters: readonly ClusterAccess[];
  /** Writing to these is no change. */
  readonly outs: readonly string[];
}

/** Generates now and after every change, until a signal. A fault is shown and waits for its correction. */
export async function watch(
  options: GenerateOptions,
  generate: (targets: readonly Target[], options: RunOptions) => Promise<unknown>,
): Promise<number> {
  const first = inputsOf(await resolveTargets(options), undefined);
  if (first.patterns.length + first.clusters.length === 0) {
    throw new InputError("--watch follows files and clusters, not URLs.");
  }

  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  let dirty: boolean;
  let wake: (() => void) | undefined;
  const changed = (): void => {
    dirty = true;
    wake?.();
  };
  stop.signal.addEventListener("abort", changed);

  let watched: { inputs: string; close: () => Promise<unknown> } | undefined;
  try {
    while (!stop.signal.aborted) {
      dirty = false;
      try {
        // The config may have changed, and with it what there is to watch.
        const targets = await resolveTargets(options);
        const inputs = inputsOf(targets, options.config);
        if (JSON.stringify(inputs) !== watched?.inputs) {
          await watched?.close();
          watched = { inputs: JSON.stringify(inputs), close: await follow(inputs, changed) };
        }
        await generate(targets, { signal: stop.signal });
      } catch (error) {
        if (stop.signal.aborted) break;
        showProblems(error);
      }
      say("Watching for changes.");
      if (!dirty) await new Promise<void>((resume) => (wake = resume));
      await sleep(SETTLE_MILLISECONDS);
    }
  } finally {
    await watched?.close();
  }
  return EXIT.done;
}

function inputsOf(targets: readonly Target[], config: string | undefined): Inputs {
  const sources = targets.flatMap((target) => target.sources ?? []).filter((source) => typeof source === "string");
  if (sources.includes("-")) throw new InputError("--watch cannot follow standard input. Name a file or a folder.");
  const clusters = new Map<string, ClusterAccess>();
  for (const { cluster, kubeconfig, context } of targets) {
    if (cluster) clusters.set(JSON.stringify([kubeconfig, context]), { kubeconfig, context });
  }
  return {
    patterns: [...sources.filter(isLocal), ...(config === undefined ? [] : [config])],
    clusters: [...clusters.values()],
    outs: targets.map(({ out }) => out),
  };
}

/** Resolves once nothing can be missed, with the way to stop. */
async function follow({ patterns, clusters, outs }: Inputs, changed: () => void): Promise<() => Promise<unknown>> {
  const stops = [await watchFiles(patterns, outs, changed)];
  for (const cluster of clusters) {
    const { watchCluster } = await import("./watch-cluster.js");
    stops.push(await watchCluster(cluster, changed));
  }
  return () => Promise.all(stops.map((close) => close()));
}
