import { brandError } from "../../base/error-brand.js";

/** The server cannot be trusted to do what was asked, so nothing was written. */
export class UnsupportedServerError extends Error {
  /** As the server reports it, such as `v1.18.8`. */
  readonly serverVersion: string;

  constructor(serverVersion: string, problem: string) {
    super(`Kubernetes ${serverVersion} ${problem}`);
    this.serverVersion = serverVersion;
  }

  static {
    brandError(this, "UnsupportedServerError");
  }
}
