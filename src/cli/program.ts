import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { addSourceFlags, checkValues } from "./flags.js";
import type { GenerateFlags } from "./generate-command.js";
import { addObjectCommands } from "./object-commands.js";
import { addSchemaCommands } from "./schema-commands.js";
import { write } from "./terminal.js";

const { version } = createRequire(import.meta.url)("gen-applyconfig/package.json") as { version: string };

const GENERATE_EXAMPLES = `
Examples:
  gen-applyconfig crds/ -o src/generated
  gen-applyconfig --cluster --include 'cert-manager.io' --include 'apps/v1/Deployment'
  helm template ./chart --include-crds | gen-applyconfig -

Exit codes: 0 done, 1 a check found something, 2 bad usage, bad input or an unreachable source.`;

/** The commands and their flags. Each action imports its own file, so that `--help` loads nothing heavy. */
export function createProgram(): Command {
  const program = new Command("gen-applyconfig")
    .description("Typed, sparse builders for Kubernetes server-side apply.")
    .version(version)
    .exitOverride()
    .configureOutput({ writeOut: write })
    .hook("preAction", (_program, command) => checkValues(command))
    .showHelpAfterError("Run it with --help for the options.");

  const generate = program
    .command("generate", { isDefault: true })
    .description("write builders for CRDs, OpenAPI documents or a cluster (the default)")
    .argument("[source...]", "file, folder, glob, http(s) URL, or - for standard input")
    .option("-o, --out <dir>", "the output folder (default: generated)")
    .option("--cluster", "read the kinds that a cluster serves");
  addSourceFlags(generate, "--cluster")
    .addOption(
      new Option("--check", "write nothing; exit 1 and list the files if the output is stale").conflicts("watch"),
    )
    .option("--watch", "regenerate when a source file, or a CRD in the cluster, changes")
    .addOption(
      new Option("--emit <language>", "ts by default; js and cjs write .js and .d.ts").choices(["ts", "js", "cjs"]),
    )
    .addOption(
      new Option("--import-extension <ending>", "of relative imports; js by default").choices(["js", "ts", "none"]),
    )
    .option("--format", "run prettier (default: if a prettier config covers the output and does not ignore it)")
    .option("--no-format", "do not run prettier")
    .option("--docs", "make comments of the schema's descriptions (default)")
    .option("--no-docs", "leave the schema's descriptions out")
    .addOption(
      new Option("--int64 <type>", "of 64-bit integers in replies; number-or-bigint by default").choices([
        "number",
        "number-or-bigint",
      ]),
    )
    .addOption(
      new Option("--defaults <presence>", "of a CRD's defaulted fields in replies; optional by default").choices([
        "optional",
        "present",
      ]),
    )
    .option("--config <file>", "flags win over it (default: gen-applyconfig.yaml)")
    .addHelpText("after", GENERATE_EXAMPLES)
    .action(async (sources: string[], flags: GenerateFlags) => {
      process.exitCode = await (await import("./generate-command.js")).generateCommand(sources, flags);
    });

  addObjectCommands(program);

  addSchemaCommands(program);

  // Generating needs no command name, so its flags belong in the main help too.
  program.addHelpText(
    "after",
    () => `\n${generate.helpInformation().replace("generate", "[generate]")}${GENERATE_EXAMPLES}`,
  );
  return program;
}
