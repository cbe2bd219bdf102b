import type { Command } from "commander";
import { InputError } from "../reader/input-error.js";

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

/**
 * Refuses what an unset shell variable leaves behind. In quotes it is an empty value, which would stand for a default or
 * for everything. Without them the next flag becomes the value, so `--to $MANAGER --dry-run` would write.
 */
export function checkValues(command: Command): void {
  const flags = command.options.flatMap(({ short, long }) => [short, long]);
  for (const option of command.options) {
    const values: unknown[] = [command.getOptionValue(option.attributeName())].flat();
    for (const value of values.filter((each) => typeof each === "string")) {
      if (value.trim() === "") throw new InputError(`--${option.name()} is empty.`);
      const [flag] = value.split("=");
      if (flags.includes(flag)) throw new InputError(`--${option.name()} has no value: ${flag} follows it.`);
    }
  }
  const empty = command.args.findIndex((argument) => argument.trim() === "");
  if (empty >= 0) throw new InputError(`Argument ${empty + 1} of ${command.name()} is empty.`);
}
