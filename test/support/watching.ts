import { onTestFinished } from "vitest";
import { CLI, type Project, type RunOptions } from "./project.js";
import { waitFor } from "./wait-for.js";

/** Starts `--watch` for one test, and resolves once its first run is over. */
export async function startWatching(project: Project, args: readonly string[], options?: RunOptions) {
  const { child, result } = project.start([CLI, ...args, "--watch"], options);
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await result;
  });
  let log = "";
  child.stderr!.on("data", (chunk) => (log += chunk));
  const until = (what: string, check: () => unknown) =>
    waitFor(what, () => (child.exitCode === null ? check() : Promise.reject(new Error(`It exited:\n${log}`))), 60_000);
  const said = (words: string) => until(`"${words}"`, () => log.includes(words));
  await said("Watching for changes.");
  return {
    until,
    said,
    interrupt() {
      child.kill("SIGINT");
      return result;
    },
  };
}
