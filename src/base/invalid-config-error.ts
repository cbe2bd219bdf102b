import { brandError } from "./error-brand.js";

/** A config or an argument was refused before anything was written. */
export class InvalidConfigError extends Error {
  /** Where the fault is, as in `spec.containers[name="app"].image`. Empty if it is the object as a whole. */
  readonly path: string;

  constructor(path: string, problem: string) {
    super(path ? `${path}: ${problem}` : problem);
    this.path = path;
  }

  static {
    brandError(this, "InvalidConfigError");
  }
}
