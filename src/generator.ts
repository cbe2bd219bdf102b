import { checkOptions } from "./generator/config/check-options.js";
import type { GenerateOptions, GenerateResult, GenerateTarget } from "./generator/config/options.js";
import { resolveTargets } from "./generator/config/config.js";
import { combinedResult, generateTargets } from "./generator/generate.js";

export type { GenerateOptions, GenerateResult, GenerateTarget };
export { InputError, type Problem } from "./reader/input-error.js";
export type { PinnedUrl } from "./reader/pinned-url.js";

/**
 * Generates builders, as the command line does. Only changed files are written, and only generated ones are removed.
 *
 * Rejects with an `InputError` that lists every problem, and then leaves the output as it was.
 */
export async function generate(options: GenerateOptions): Promise<GenerateResult> {
  const checked: GenerateOptions = { onWarning: (message) => process.emitWarning(message), ...checkOptions(options) };
  return combinedResult(await generateTargets(await resolveTargets(checked), checked));
}
