// Symptom: an object is refused although what it needs was stored a moment ago. Admission, authorization and the
// handler of a CRD each read from a cache, which trails the write. All versions.
import { ApiError } from "../../http/api-error.js";

/** How long after a write a refusal may be the fault of a cache, in milliseconds. */
export const CACHE_LAG = 5000;

const MISSED = /"([^"]+)" not found|with name (\S+) was found|status unknown for quota: ([^\s,]+)/;

/** The name of the object for want of which admission refused, such as a Role or a PriorityClass. */
export function missedName(error: unknown): string | undefined {
  if (!(error instanceof ApiError) || ![403, 404].includes(error.status)) return undefined;
  const match = MISSED.exec(error.message);
  return match?.[1] ?? match?.[2] ?? match?.[3];
}

/** Whether a refusal may come from a CRD's earlier schema. */
export function mayBeOldSchema(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  const unknownField = error.status === 500 && error.message.includes("failed to create typed patch object");
  return unknownField || error.status === 404 || error.status === 422;
}
