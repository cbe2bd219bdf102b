import { existsSync } from "node:fs";
import { isAbsolute, relative, sep } from "node:path";
import { printable } from "../base/printable.js";
import type { ClusterAccess } from "../generator/loader/cluster-api.js";
import { formatProblem, InputError } from "../reader/input-error.js";
import { identityOf } from "../runtime/intent/live-object.js";
import { convert, type Conversion, type ConvertTarget, type SchemaOptions } from "../tools/convert/convert.js";
import { configFile, readConfig, targetsOf, type Target } from "../generator/config/config.js";
import { findFormatter } from "../generator/output/formatter.js";
import { count, EXIT, say, warn, write } from "./terminal.js";

interface ConvertFlags extends ClusterAccess {
  readonly schemas?: readonly string[];
  readonly importFrom?: string;
  readonly importExtension?: ConvertTarget["importExtension"];
  readonly namespace?: string;
  readonly format: boolean;
  readonly config?: string;
}

/** Resolves with the exit code. */
export async function convertCommand(sources: string[], flags: ConvertFlags): Promise<number> {
  if (sources.includes("-") && flags.schemas?.includes("-")) {
    throw new InputError("Standard input can hold the manifests or the schemas, but not both.");
  }
  const file = configFile(flags.config);
  const config = file === undefined ? {} : await readConfig(file);
  // Schemas that are named set the config's sources aside, and its targets with them.
  const targets = targetsOf(flags.schemas ? { ...config, targets: undefined } : config);
  if ((flags.kubeconfig ?? flags.context) !== undefined && !targets.some((target) => readsCluster(flags, target))) {
    throw new InputError("--kubeconfig and --context choose a cluster, so add --schemas cluster.");
  }
  const conversion = await convert(sources, {
    targets: targets.map((target) => ({
      schemas: { ...schemaOptions(flags, target), onWarning: warn },
      importFrom: importPath(flags.importFrom ?? `./${relative(".", target.out)}`),
      importExtension: flags.importExtension ?? target.importExtension ?? "js",
    })),
    namespace: flags.namespace,
  });
  const formatter = await findFormatter(process.cwd(), flags.format);
  write((await formatter?.format("objects.ts", conversion.code)) ?? conversion.code);
  showNotices(conversion);
  return EXIT.done;
}

function readsCluster({ schemas }: ConvertFlags, target: Target): boolean {
  return (schemas?.includes("cluster") ?? target.cluster) === true;
}

function schemaOptions(flags: ConvertFlags, config: Target): SchemaOptions {
  const { schemas, kubeconfig = config.kubeconfig, context = config.context } = flags;
  const access = { cluster: readsCluster(flags, config), kubeconfig, context };
  if (schemas) return { ...access, sources: schemas.filter((source) => source !== "cluster") };
  const sources = config.sources?.filter((source) => source !== "-");
  return { ...config, ...access, sources, skip: config.out, lastResort: true };
}

/** An import would take `src/generated` for a package, so a folder that is here gains `./`. */
function importPath(given: string): string {
  const path = given.replaceAll(sep, "/").replace(/(?<=.)\/+$|^\.\/(?=\.\.\/)/g, "");
  return /^\.\.?(?:\/|$)/.test(path) || isAbsolute(path) || !existsSync(path) ? path : `./${path}`;
}

function showNotices({ states, leftOut, pruned, variables, secretComments }: Conversion): void {
  for (const problem of pruned) warn(formatProblem(problem));
  if (leftOut.size > 0) say("Left out, because they belong to the object in the cluster:");
  for (const [path, times] of leftOut) say(`  ${path}${states.length > 1 ? ` (${count(times, "object")})` : ""}`);
  const untyped = states.filter(({ target }) => !target?.kind).map(({ value }) => identityOf(value));
  for (const type of new Set(untyped.map(({ apiVersion, kind }) => `${kind} (${apiVersion})`))) {
    warn(`No schema for ${type}, so it is written with unstructured(). For typed builders, give its CRD to --schemas.`);
  }
  if (variables.size > 0) say("Secrets' values are not in the code. It reads these environment variables:");
  for (const [name, content] of variables) say(`  ${name}: ${printable(content)}`);
  if (secretComments > 0) say(`Left out ${count(secretComments, "comment")} in Secrets, where one may hold a value.`);
}
