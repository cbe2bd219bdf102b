import type { Json } from "../base/json.js";
import { printable } from "../base/printable.js";
import { ApiError } from "../http/api-error.js";
import type { Api } from "../http/api.js";
import { describeObject, type Identity, type TypeMeta } from "./identity.js";

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

/** The object has changed since it was read, or it has appeared. A conflict over fields has causes; this has none. */
export function isStale(error: unknown): error is ApiError {
  return hasStatus(error, 409) && error.causes.length === 0 && !error.retryable && !isDenial(error);
}

/** The object is absent. A 404 for a kind that is not served names no object. */
export function isAbsent(error: unknown): error is ApiError {
  return hasStatus(error, 404) && error.details.name !== undefined;
}

/** A webhook or an admission policy refused. It chooses the status and the words. */
export function isDenial({ message }: ApiError): boolean {
  return /denied (the )?request/.test(message);
}

/** Reads a document; undefined if the server has none at that path. */
export async function readUnlessMissing(
  api: Pick<Api, "send">,
  path: string,
  signal: AbortSignal | undefined,
): Promise<Json | undefined> {
  try {
    return (await api.send({ method: "GET", path, signal })).body;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

const SERVER_SAID = " The server said: ";

/** The same refusal, with what to do about it. */
export function withAdvice(error: ApiError, advice: string): ApiError {
  const { status, reason, causes, details, retryable } = error;
  // Earlier advice is ours, not the server's.
  const joint = error.message.includes(SERVER_SAID) ? " " : SERVER_SAID;
  return new ApiError(`${advice}${joint}${error.message}`, { status, reason, causes, details, retryable });
}

export function notServed({ apiVersion, kind }: TypeMeta): ApiError {
  const message = `The server does not serve ${kind} in ${apiVersion}. Check the names, and that its CRD is installed.`;
  return new ApiError(printable(message), { status: 404, reason: "NotFound" });
}

export function absent(identity: Identity): ApiError {
  const details = { name: identity.name };
  return new ApiError(`${describeObject(identity)} does not exist.`, { status: 404, reason: "NotFound", details });
}

export function changedSince(identity: Identity, field: "uid" | "resourceVersion"): ApiError {
  const what = field === "uid" ? "has been deleted, and may have been created again," : "has changed";
  return new ApiError(`${describeObject(identity)} ${what} since it was read: its ${field} differs.`, {
    status: 409,
    reason: "Conflict",
    details: { name: identity.name, kind: identity.kind },
  });
}
