import { brandError } from "../../base/error-brand.js";
import { firstFew } from "../../base/messages.js";
import { describeObject } from "../../cluster/identity.js";
import { readIntent } from "../intent/intent.js";
import type { ApplyAllResult } from "./types.js";

const SHOWN = 10;

/** `applyAll` or `deleteSet` tried every object, and some failed. `errors` has each failure. */
export class ApplyAllError extends AggregateError {
  declare readonly errors: Error[];
  /** What was done, and what was not. For `deleteSet`, `results` is empty. */
  declare readonly result: ApplyAllResult;

  constructor(call: "applyAll" | "deleteSet", result: ApplyAllResult) {
    const configOf = new Map(result.results.map(({ error, config }) => [error, config]));
    const lines = result.errors.map((error) => {
      const config = configOf.get(error);
      if (!config) return error.message;
      const { identity } = readIntent(config, false);
      // A message may give the namespace that the config left out.
      const text = identity.namespace ? error.message : error.message.replace(/ [a-z0-9-]+\//g, " ");
      return text.includes(describeObject(identity)) ? error.message : `${describeObject(identity)}: ${error.message}`;
    });
    const count = lines.length === 1 ? "one object" : `${lines.length} objects`;
    const list = firstFew(lines, SHOWN).map((line) => `\n  ${line.replaceAll("\n", "\n  ")}`);
    const waiting = firstFew(result.waiting.map(describeObject), SHOWN).join(", ");
    const held = waiting && `\nNot applied, since a prerequisite is not ready: ${waiting}.`;
    super(result.errors, `${call} failed for ${count}:${list.join("")}${held}`);
    // Not enumerable, since printing the error would then print Secrets.
    Object.defineProperty(this, "result", { value: result });
  }

  static {
    brandError(this, "ApplyAllError");
  }
}
