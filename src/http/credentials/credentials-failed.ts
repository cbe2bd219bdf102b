import { printable } from "../../base/printable.js";
import { ApiError } from "../api-error.js";

/** It takes no cause, because other people's errors quote tokens and the output of plugins. */
export function credentialsFailed(problem: string): ApiError {
  return new ApiError(printable(problem), { status: 0, reason: "CredentialsFailed" });
}
