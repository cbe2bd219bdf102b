import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isObject } from "../../base/json.js";
import { documentsOf } from "../../reader/document.js";
import { displayPath, isLocal } from "../../reader/find-sources.js";
import { guardFile, InputError } from "../../reader/input-error.js";
import { checkEach } from "../../reader/manifests.js";
import { checkConfig } from "./check-options.js";
import type { GenerateOptions, GenerateTarget, LintSettings } from "./options.js";

export const DEFAULT_CONFIG = "gen-applyconfig.yaml";
export const DEFAULT_OUT = "generated";

/** What a config file may hold. */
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
  // Key by key, so that one run reports the mistake in each.
  const parts = isObject(value) ? Object.entries(value).map(([key, each]) => ({ [key]: each })) : [value];
  const located = parts.map((object) => ({ object, locate: document.locate.bind(document) }));
  const checked = checkEach(located, [], ({ object }) => checkConfig(object, ""));
  const config = Object.assign({}, ...checked) as Config;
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

/** One output folder, with all that the options and the config say about it. */
export interface Target extends GenerateTarget {
  /** Absolute. */
  readonly out: string;
  readonly lint?: LintSettings;
}

/** Lays options over their config file, and checks that the whole makes sense. */
export async function resolveTargets(options: GenerateOptions): Promise<Target[]> {
  const { check, config: file, signal, onWarning, onProgress, ...settings } = options;
  const targets = targetsOf(file === undefined ? {} : await readConfig(file), settings);

  if ((settings.kubeconfig ?? settings.context) !== undefined && !targets.some(({ cluster }) => cluster)) {
    throw new InputError("--kubeconfig and --context choose a cluster, so add --cluster.");
  }
  const outs = new Set(targets.map(({ out }) => out));
  if (outs.size < targets.length && settings.out !== undefined && !settings.targets) {
    throw new InputError(`--out names one folder, but the config has ${targets.length} targets. Name the sources too.`);
  }
  for (const { sources, cluster, out, emit, importExtension } of targets) {
    const refuse = (message: string): never => {
      throw new InputError([{ ...(targets.length > 1 && { file: displayPath(out) }), message }]);
    };
    if (!outs.delete(out))
      refuse("two targets have this folder, and each would remove the other's files. Give each its own out.");
    if (!cluster && !sources?.length) {
      refuse(
        `Nothing to read. Name a file, folder, glob or URL of CRDs, pass --cluster, or list sources in ${DEFAULT_CONFIG}.`,
      );
    }
    if ((emit === "js" || emit === "cjs") && importExtension === "ts") {
      refuse(`--emit ${emit} writes no .ts files, so it cannot go with --import-extension ts.`);
    }
  }
  return targets;
}

/** Flags win over a config's target, and that wins over the config's other keys. A config with no targets is one. */
export function targetsOf(config: Config, flags: Config = {}): Target[] {
  const { targets: inConfig = [{}], ...defaults } = config;
  const { targets: inFlags, ...given } = { ...flags, sources: flags.sources?.length ? flags.sources : undefined };
  // Where to read from is one choice, so naming any source sets aside all of the config's, and its targets with them.
  const unsourced = { sources: [], cluster: false };
  if (inFlags) return inFlags.map((target) => overlay(defaults, unsourced, given, target));
  if (given.sources || given.cluster) return [overlay(defaults, unsourced, given)];
  return inConfig.map((target) => overlay(defaults, target, given));
}

/** Each key comes from the last layer that sets it. */
function overlay(...layers: readonly Config[]): Target {
  const entries = layers.flatMap((layer) => Object.entries(layer)).filter(([, value]) => value !== undefined);
  const target: Config = Object.fromEntries(entries);
  return { ...target, out: resolve(target.out ?? DEFAULT_OUT) };
}
