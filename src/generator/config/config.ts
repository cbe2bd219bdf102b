import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { documentsOf } from "../../reader/document.js";
import { displayPath } from "../../reader/find-sources.js";
import { guardFile, InputError } from "../../reader/input-error.js";
import { isUrl } from "../../reader/url-source.js";
import type { LintSettings } from "../../tools/lint/settings.js";
import { checkSettings } from "./config-schema.js";
import type { GenerateOptions } from "./options.js";

const DEFAULT_CONFIG = "gen-applyconfig.yaml";

/** What a config file may hold; `config.schema.json` says the same. */
export type Config = Omit<GenerateOptions, "check" | "config" | "signal" | "onWarning" | "onProgress"> & {
  readonly lint?: LintSettings;
};

/** The file that `--config` names or, without the flag, the default one if it is there. */
export function configFile(flag: string | undefined): string | undefined {
  return flag ?? (existsSync(DEFAULT_CONFIG) ? DEFAULT_CONFIG : undefined);
}

/** Reads and checks a config, and makes its paths absolute. */
export async function readConfig(file: string): Promise<Config> {
  const name = displayPath(resolve(file));
  const read = (): Buffer => guardFile(name, "the config cannot be read", () => readFileSync(file));
  const [document, extra] = (await documentsOf({ name, read })).filter((each) => each.parse() !== null);
  if (!document) return {};
  if (extra) throw new InputError([{ ...extra.locate(0), message: "a config holds one document." }]);
  const value = document.parse();
  const problems = checkSettings(value).map(({ path, message }) => ({ ...document.locate(path), message }));
  if (problems.length > 0) throw new InputError(problems);

  const { $schema, ...config } = value as Config & { $schema?: string };
  const locate = (path: string): string => resolve(dirname(file), path);
  return {
    ...config,
    sources: config.sources?.map((source) => (source === "-" || isUrl(source) ? source : locate(source))),
    kubeconfig: config.kubeconfig && locate(config.kubeconfig),
    out: locate(config.out ?? "generated"),
  };
}

/** Lays options over their config file, and checks that the whole makes sense. */
export async function resolveOptions(given: GenerateOptions): Promise<GenerateOptions & Config> {
  const { check, config: file, signal, onWarning, onProgress, ...settings } = given;
  const problems = checkSettings(settings).map(({ message }) => ({ message }));
  if (problems.length > 0) throw new InputError(problems);
  const config = file === undefined ? {} : await readConfig(file);
  // Where to read from is one choice, so naming any source sets aside all of the config's.
  const chosen = settings.sources?.length || settings.cluster ? { sources: [], cluster: false } : {};
  const flags = Object.entries(given).filter(
    ([key, value]) => value !== undefined && (key !== "sources" || settings.sources?.length),
  );
  const options: GenerateOptions = { ...config, ...chosen, ...Object.fromEntries(flags) };

  if (!options.cluster && (settings.kubeconfig ?? settings.context) !== undefined) {
    throw new InputError("--kubeconfig and --context choose a cluster, so add --cluster.");
  }
  if (!options.cluster && !options.sources?.length) {
    throw new InputError(
      `Nothing to read. Name a file, folder, glob or URL of CRDs, pass --cluster, or list sources in ${DEFAULT_CONFIG}.`,
    );
  }
  if (options.emit === "js" && options.importExtension === "ts") {
    throw new InputError("--emit js writes no .ts files, so it cannot go with --import-extension ts.");
  }
  return options;
}
