import { resolve } from "node:path";
import { displayPath } from "../../reader/find-sources.js";
import { InputError } from "../../reader/input-error.js";
import { DEFAULT_CONFIG, DEFAULT_OUT, readConfig, type Config } from "./config.js";
import { checkSettings } from "./config-schema.js";
import type { GenerateOptions, GenerateTarget, LintSettings } from "./options.js";

/** One output folder, with all that the options and the config say about it. */
export interface Target extends GenerateTarget {
  /** Absolute. */
  readonly out: string;
  readonly lint?: LintSettings;
}

/** Lays options over their config file, and checks that the whole makes sense. */
export async function resolveTargets(options: GenerateOptions): Promise<Target[]> {
  const { check, config: file, signal, onWarning, onProgress, ...settings } = options;
  const problems = checkSettings(settings).map(({ message }) => ({ message }));
  if (problems.length > 0) throw new InputError(problems);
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
