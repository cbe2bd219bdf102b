import { resolveOptions } from "./generator/config/config.js";
import { runGeneration } from "./generator/generate.js";
import type { GenerateOptions, GenerateResult } from "./generator/config/options.js";

export type { GenerateOptions, GenerateResult };
export { InputError, type Problem } from "./reader/input-error.js";

/**
 * Generates builders, as the command line does. Only changed files are written, and only generated ones are removed.
 *
 * Rejects with an `InputError` that lists every problem, and then leaves the output as it was.
 */
export async function generate(options: GenerateOptions): Promise<GenerateResult> {
  const onWarning = options.onWarning ?? ((message) => process.emitWarning(message));
  return runGeneration(await resolveOptions({ ...options, onWarning }));
}
