import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { documentsOf } from "../../reader/document.js";
import { displayPath, isLocal } from "../../reader/find-sources.js";
import { guardFile, InputError } from "../../reader/input-error.js";
import { checkSettings } from "./config-schema.js";
import type { GenerateTarget, LintSettings } from "./options.js";

export const DEFAULT_CONFIG = "gen-applyconfig.yaml";
export const DEFAULT_OUT = "generated";

/** What a config file may hold; `config.schema.json` says the same. */
export interface Config extends GenerateTarget {
  readonly targets?: readonly GenerateTarget[] | undefined;
  readonly lint?: LintSettings;
}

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

  const config = value as Config;
  const folder = dirname(file);
  return {
    ...startingAt(folder, { out: DEFAULT_OUT, ...config }),
    targets: config.targets?.map((target) => startingAt(folder, target)),
  };
}

function startingAt(folder: string, target: GenerateTarget): GenerateTarget {
  const { sources, kubeconfig, out } = target;
  return {
    ...target,
    sources: sources?.map((source) =>
      typeof source === "string" && isLocal(source) ? resolve(folder, source) : source,
    ),
    kubeconfig: kubeconfig && resolve(folder, kubeconfig),
    out: out && resolve(folder, out),
  };
}
