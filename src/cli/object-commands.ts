import { Option, type Command } from "commander";
import { checkInstalled } from "../generator/optional-package.js";
import type { ConvertFlags } from "./convert-command.js";
import type { MigrateFlags } from "./migrate-report.js";
import type { OwnersFlags } from "./owners-command.js";
import { addClusterFlags } from "./flags.js";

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

Examples:
  gen-applyconfig migrate deploy/web -n prod --from kubectl-client-side-apply --to web-operator --dry-run
  gen-applyconfig migrate widgets.example.com -A --from old-controller before-first-apply --to widget-operator`;

/** The commands that work on objects, as opposed to schemas. */
export function addObjectCommands(program: Command): void {
  const convert = program
    .command("convert")
    .description("turn manifests or kubectl dumps into builder code, on standard output")
    .argument("<manifest...>", "file, folder, glob, http(s) URL, or - for standard input")
    .option("--schemas <source...>", "the CRDs of custom kinds, or cluster (default: the config's sources)")
    .option("--import-from <path>", "the generated folder, as the code will import it (default: ./generated)")
    .addOption(
      new Option("--import-extension <ending>", "of those imports (default: js)").choices(["js", "ts", "none"]),
    )
    .option("-n, --namespace <name>", "for objects that name none")
    .option("--no-format", "do not run prettier")
    .option("--config <file>", "flags win over it (default: gen-applyconfig.yaml)");
  addClusterFlags(convert, "--schemas cluster")
    .addHelpText("after", CONVERT_EXAMPLES)
    .action(async (sources: string[], flags: ConvertFlags) => {
      checkInstalled("ts-morph", "convert");
      checkInstalled("yaml", "convert");
      process.exitCode = await (await import("./convert-command.js")).convertCommand(sources, flags);
    });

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
    .action(async (target: string | undefined, flags: OwnersFlags) => {
      process.exitCode = await (await import("./owners-command.js")).ownersCommand(target, flags);
    });

  const migrate = program
    .command("migrate")
    .description("hand the fields of former managers to one that uses server-side apply")
    .argument("<kind[/name]>", "every object of a kind, or one, named as in kubectl")
    .requiredOption("--from <manager...>", "the former managers; before-first-apply stands for untracked objects")
    .requiredOption("--to <manager>", "the field manager that applies from now on")
    .option("-n, --namespace <name>", "default: the context's")
    .addOption(new Option("-A, --all-namespaces", "in every namespace").conflicts("namespace"))
    .option("-l, --selector <labels>", "only objects with these labels, as in app=web")
    .option("--dry-run", "change nothing; list what the next apply would remove unless it sets it")
    .option("--json", "print the report as JSON");
  addClusterFlags(migrate)
    .addHelpText("after", MIGRATE_EXAMPLES)
    .action(async (target: string, flags: MigrateFlags) => {
      process.exitCode = await (await import("./migrate-command.js")).migrateCommand(target, flags);
    });
}
