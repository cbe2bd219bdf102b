// `config.schema.json` tells editors the same, and a test holds the two together.
import {
  abortSignal,
  callback,
  flag,
  listOf,
  matching,
  oneOf,
  optionsOf,
  refuseArgument,
  text,
  type Check,
  type Checks,
} from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { InputError } from "../../reader/input-error.js";
import { RULES } from "./lint-rules.js";
import type { GenerateOptions, GenerateTarget } from "./options.js";

const url = matching(/^https?:\/\//i, "a URL that starts with http:// or https://");
const sha256 = matching(
  /^[\da-f]{64}$/i,
  "64 hexadecimal digits as sha256sum prints them, in quotes if they look like a number",
);
const pinnedUrl = optionsOf({ url, sha256 }, { required: ["url", "sha256"] });
const rules = listOf(oneOf(...Object.keys(RULES)));

/** For the items of a list, where a dash with nothing after it must not pass for the defaults. */
function mapOf<Options extends object>(checks: Checks<Options>): Check<Options> {
  return (value, path) => optionsOf(checks)(value ?? refuseArgument(path, "an object of options", value), path);
}

const TARGET: Checks<GenerateTarget> = {
  sources: listOf((value, path) => (value && typeof value === "object" ? pinnedUrl : text)(value, path)),
  cluster: flag,
  kubeconfig: text,
  context: text,
  out: text,
  include: listOf(text),
  exclude: listOf(text),
  emit: oneOf("ts", "js", "cjs"),
  importExtension: oneOf("js", "ts", "none"),
  format: flag,
  docs: flag,
  int64: oneOf("number", "number-or-bigint"),
  defaults: oneOf("optional", "present"),
};

const targets: Check<GenerateTarget[]> = (value, path) => {
  const list = listOf(mapOf<GenerateTarget>(TARGET))(value, path);
  if (list.length === 0) throw new InvalidConfigError(path, "expected at least one target, got an empty list.");
  return list;
};

const lint = optionsOf({ disable: rules, ignore: listOf(mapOf({ path: text, kind: text, rules })) });
const CONFIG = { ...TARGET, targets, lint, $schema: text };
const RUN = { check: flag, config: text, signal: abortSignal, onWarning: callback, onProgress: callback };

export const checkConfig: Check<object> = optionsOf(CONFIG);

/** Checks what a program passes to `generate`, and throws an `InputError` as for any other error of the generator's. */
export function checkOptions(options: unknown): GenerateOptions {
  try {
    return optionsOf<GenerateOptions>({ ...CONFIG, ...RUN })(options, "");
  } catch (error) {
    throw error instanceof InvalidConfigError ? new InputError(error.message) : error;
  }
}
