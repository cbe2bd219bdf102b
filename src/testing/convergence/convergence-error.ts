import { brandError } from "../../base/error-brand.js";

/** `checkConvergence` has found a run that goes wrong. The message tells its story. */
export class ConvergenceError extends Error {
  /** Pass it as the option `replay` to try only that run. */
  readonly replay: string;

  constructor(story: string, replay: string) {
    super(`${story}\nreplay: ${JSON.stringify(replay)}`);
    this.replay = replay;
  }

  static {
    brandError(this, "ConvergenceError");
  }
}
