import type { Command } from "commander";

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** The flags that choose a cluster and some of the kinds. `cluster` is how the command is told to read one. */
export function addSourceFlags(command: Command, cluster: string): Command {
  return command
    .option("--kubeconfig <file>", `with ${cluster}: the kubeconfig file`)
    .option("--context <name>", `with ${cluster}: the kubeconfig context`)
    .option(
      "--include <pattern>",
      "only group, group/version or group/version/Kind, with * wildcards; repeatable",
      repeatable,
    )
    .option("--exclude <pattern>", "leave these out; repeatable", repeatable);
}
