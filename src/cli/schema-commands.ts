import type { Command } from "commander";
import type { DiffFlags } from "./diff-command.js";
import type { LintFlags } from "./lint-command.js";
import { addSourceFlags } from "./flags.js";

const LINT_EXAMPLES = `
Examples:
  gen-applyconfig lint config/crd/
  gen-applyconfig lint crds/widget.yaml --fix

Rules and paths are turned off under "lint" in gen-applyconfig.yaml.
Exit codes: 0 nothing found or all fixed, 1 findings, 2 bad usage, bad input or an unreachable source.`;

const DIFF_EXAMPLES = `
Examples:
  gen-applyconfig diff v1.2/crds v1.3/crds
  gen-applyconfig diff cluster crds/
  git show main:crds/widget.yaml | gen-applyconfig diff - crds/widget.yaml

Beside "cluster", only the other side's kinds are compared, unless --include chooses.
Exit codes: 0 no breaking change, 1 a breaking change, 2 bad usage, bad input or an unreachable source.`;

/** `lint` and `diff`, the commands for those who write and upgrade CRDs. */
export function addSchemaCommands(program: Command): void {
  const lint = program
    .command("lint")
    .description("find what makes a CRD behave badly under server-side apply")
    .argument("[source...]", "file, folder, glob, http(s) URL, or - for standard input (default: the config's)")
    .option("--fix", "add list markers to the files, where the result is a valid CRD")
    .option("--json", "report as JSON")
    .option("--all", "list every place, not just the first few of each sort")
    .option("--cluster", "read a cluster's CRDs");
  addSourceFlags(lint, "--cluster")
    .option("--config <file>", "flags win over it (default: gen-applyconfig.yaml)")
    .addHelpText("after", LINT_EXAMPLES)
    .action(async (sources: string[], flags: LintFlags) => {
      process.exitCode = await (await import("./lint-command.js")).lintCommand(sources, flags);
    });

  const diff = program
    .command("diff")
    .description("tell what an upgrade of CRDs changes, and whether it breaks anything")
    .argument("<old>", "file, folder, glob, http(s) URL, - for standard input, or cluster for the live one")
    .argument("<new>", "the same")
    .option("--json", "report as JSON");
  addSourceFlags(diff, "cluster")
    .addHelpText("after", DIFF_EXAMPLES)
    .action(async (before: string, after: string, flags: DiffFlags) => {
      process.exitCode = await (await import("./diff-command.js")).diffCommand(before, after, flags);
    });
}
