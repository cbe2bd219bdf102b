import { ApiError } from "../../http/api-error.js";
import { isObject, type JsonObject } from "../../base/json.js";

export const MASK = "***";

/** A refusal can quote what was sent: a value, or the whole patched object. */
export function maskSecretError(error: unknown, secret: JsonObject): unknown {
  if (!(error instanceof ApiError) || error.status === 0) return error;
  const sent = Object.values(isObject(secret.data) ? secret.data : {}).filter((value) => typeof value === "string");
  // Masking a very short value would garble the words around it.
  const values = sent.flatMap((value) => [value, Buffer.from(value, "base64").toString()]).filter((v) => v.length > 5);
  const mask = (text: string): string =>
    values
      .reduce((masked, value) => masked.replaceAll(value, MASK), text)
      .replace(/(?<=Invalid value: )"\{(?:[^"\\]|\\.)*"|(?<=, got )&.*\}/g, MASK);
  const message = mask(error.message);
  if (message === error.message) return error;
  const { status, reason, retryable } = error;
  const causes = error.causes.map((cause) => ({ ...cause, message: mask(cause.message) }));
  return new ApiError(message, { status, reason, retryable, causes, details: { ...error.details, causes } });
}
