import type { Command } from "commander";

const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** The flags that choose a cluster. `cluster` is how the command is told to read one, unless it always does. */
export function addClusterFlags(command: Command, cluster?: string): Command {
  const condition = cluster === undefined ? "" : `with ${cluster}: `;
  return command
    .option("--kubeconfig <file>", `${condition}the kubeconfig file`)
    .option("--context <name>", `${condition}the kubeconfig context`);
}

/** The same, and the flags that choose some of the kinds. */
export function addSourceFlags(command: Command, cluster: string): Command {
  return addClusterFlags(command, cluster)
    .option(
      "--include <pattern>",
      "only group, group/version or group/version/Kind, with * wildcards; repeatable",
      repeatable,
    )
    .option("--exclude <pattern>", "leave these out; repeatable", repeatable);
}
