import { printable } from "../../base/printable.js";
import { ApiError } from "../api-error.js";

/** It takes no cause, because a parser's error quotes the file, secrets included. */
export function badKubeConfig(problem: string): ApiError {
  return new ApiError(printable(problem), { status: 0, reason: "BadKubeConfig" });
}
