import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { checkInstalled } from "../generator/optional-package.js";
import { InputError } from "../reader/input-error.js";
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
    .addOption(choice("--emit <language>", "ts by default; js and cjs write .js and .d.ts", "ts", "js", "cjs"))
    .addOption(choice("--import-extension <ending>", "of relative imports; js by default", "js", "ts", "none"))
    .option("--format", "run prettier (default: if a prettier config covers the output and does not ignore it)")
    .option("--no-format", "do not run prettier")
    .option("--docs", "make comments of the schema's descriptions (default)")
    .option("--no-docs", "leave the schema's descriptions out")
    .addOption(
      choice(
        "--int64 <type>",
        "of 64-bit integers in replies; number-or-bigint by default",
        "number",
        "number-or-bigint",
      ),
    )
    .addOption(
      choice(
        "--defaults <presence>",
        "of a CRD's defaulted fields in replies; optional by default",
        "optional",
        "present",
      ),
    )
    .option("--config <file>", "flags win over it (default: gen-applyconfig.yaml)")
    .addHelpText("after", GENERATE_EXAMPLES)
    .action(lazily(async () => (await import("./generate-command.js")).generateCommand));

  addObjectCommands(program);
  addSchemaCommands(program);

  // Generating needs no command name, so its flags belong in the main help too.
  program.addHelpText(
    "after",
    () => `\n${generate.helpInformation().replace("generate", "[generate]")}${GENERATE_EXAMPLES}`,
  );
  return program;
}

const LINT_EXAMPLES = `
Examples:
  gen-applyconfig lint config/crd/
  gen-applyconfig lint crds/widget.yaml --fix
  gen-applyconfig lint src/operator.ts
  gen-applyconfig lint tsconfig.json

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
function addSchemaCommands(program: Command): void {
  const lint = program
    .command("lint")
    .description("find what makes a CRD behave badly under server-side apply, and code that discards builders")
    .argument("[source...]", "file, folder, glob, http(s) URL, or - for standard input (default: the config's)")
    .option("--fix", "add list markers to the files, where the result is a valid CRD")
    .option("--json", "report as JSON")
    .option("--all", "list every place, not just the first few of each finding")
    .option("--cluster", "read a cluster's CRDs");
  addSourceFlags(lint, "--cluster")
    .option("--config <file>", "flags win over it (default: gen-applyconfig.yaml)")
    .addHelpText("after", LINT_EXAMPLES)
    .action(lazily(async () => (await import("./lint-command.js")).lintCommand));

  const diff = program
    .command("diff")
    .description("tell what an upgrade of CRDs changes, and whether it breaks anything")
    .argument("<old>", "file, folder, glob, http(s) URL, - for standard input, or cluster for the live one")
    .argument("<new>", "the same")
    .option("--json", "report as JSON");
  addSourceFlags(diff, "cluster")
    .addHelpText("after", DIFF_EXAMPLES)
    .action(lazily(async () => (await import("./diff-command.js")).diffCommand));
}

const CONVERT_EXAMPLES = `
Examples:
  gen-applyconfig convert deploy.yaml > src/objects.ts
  kubectl get deploy,svc -n prod -o yaml | gen-applyconfig convert -
  gen-applyconfig convert route.yaml --schemas crds/ --import-from ./generated`;

const OWNERS_EXAMPLES = `
Examples:
  gen-applyconfig owners deploy/web -n prod
  kubectl get deploy/web -o yaml --show-managed-fields | gen-applyconfig owners -f -`;

const MIGRATE_EXAMPLES = `
It changes no value, and is safe to run again. Afterwards, what the new manager's next apply leaves out is removed.
Without --from, it only repairs managedFields that name a version which the CRD has dropped.

Examples:
  gen-applyconfig migrate deploy/web -n prod --from kubectl-client-side-apply --to web-operator --dry-run
  gen-applyconfig migrate widgets.example.com -A --from old-controller before-first-apply --to widget-operator
  gen-applyconfig migrate widgets.example.com -A`;

/** The commands that work on objects, as opposed to schemas. */
function addObjectCommands(program: Command): void {
  const convert = program
    .command("convert")
    .description("turn manifests or kubectl dumps into builder code, on standard output")
    .argument("<manifest...>", "file, folder, glob, http(s) URL, or - for standard input")
    .option("--schemas <source...>", "the CRDs of custom kinds, or cluster (default: the config's sources)")
    .option("--import-from <path>", "the generated folder, as the code will import it (default: ./generated)")
    .addOption(choice("--import-extension <ending>", "of those imports (default: js)", "js", "ts", "none"))
    .option("-n, --namespace <name>", "for objects that name none")
    .option("--no-format", "do not run prettier")
    .option("--config <file>", "flags win over it (default: gen-applyconfig.yaml)");
  addClusterFlags(convert, "--schemas cluster")
    .addHelpText("after", CONVERT_EXAMPLES)
    .hook("preAction", () => {
      checkInstalled("ts-morph", "convert");
      checkInstalled("yaml", "convert");
    })
    .action(lazily(async () => (await import("./convert-command.js")).convertCommand));

  const owners = program
    .command("owners")
    .description("show an object as YAML, with each line's field managers beside it")
    .argument("[kind/name]", "an object in the cluster, named as in kubectl")
    .option("-n, --namespace <name>", "default: the context's")
    .addOption(
      new Option("-f, --file <file>", "read saved objects instead; - is standard input").conflicts([
        "namespace",
        "kubeconfig",
        "context",
      ]),
    )
    .option("--json", "print the report as JSON");
  addClusterFlags(owners)
    .addHelpText("after", OWNERS_EXAMPLES)
    .action(lazily(async () => (await import("./owners-command.js")).ownersCommand));

  const migrate = program
    .command("migrate")
    .description("hand the fields of former managers to one that uses server-side apply")
    .argument("<kind[/name]>", "every object of a kind, or one, named as in kubectl")
    .option("--from <manager...>", "the former managers; before-first-apply stands for untracked objects")
    .option("--to <manager>", "with --from: the field manager that applies from now on")
    .option("-n, --namespace <name>", "default: the context's")
    .addOption(new Option("-A, --all-namespaces", "in every namespace").conflicts("namespace"))
    .option("-l, --selector <labels>", "only objects with these labels, as in app=web")
    .option("--dry-run", "change nothing; list what the next apply would remove unless it sets it")
    .option("--json", "print the report as JSON");
  addClusterFlags(migrate)
    .addHelpText("after", MIGRATE_EXAMPLES)
    .action(lazily(async () => (await import("./migrate-command.js")).migrateCommand));
}

/** An action that loads a command, runs it, and exits with its code. */
function lazily<Args extends unknown[]>(load: () => Promise<(...args: Args) => Promise<number>>) {
  return async (...args: Args): Promise<void> => {
    process.exitCode = await (await load())(...args);
  };
}

const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function choice(flags: string, description: string, ...choices: string[]): Option {
  return new Option(flags, description).choices(choices);
}

/** The flags that choose a cluster. `cluster` is how the command is told to read one, unless it always does. */
function addClusterFlags(command: Command, cluster?: string): Command {
  const condition = cluster === undefined ? "" : `with ${cluster}: `;
  return command
    .option("--kubeconfig <file>", `${condition}the kubeconfig file`)
    .option("--context <name>", `${condition}the kubeconfig context`);
}

/** The same, and the flags that choose some of the kinds. */
function addSourceFlags(command: Command, cluster: string): Command {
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
function checkValues(command: Command): void {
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
