// Symptom: an object is refused although what it needs was stored a moment ago. Admission, authorization and the
// handler of a CRD each read from a cache, which trails the write. All versions.
import { ApiError } from "../../http/api-error.js";

/** How long after a write a refusal may be the fault of a cache, in milliseconds. */
export const CACHE_LAG = 5000;

/** Whether admission refused for want of the object of this name, such as a Role or a PriorityClass. */
export function missesObject(error: unknown, name: string): boolean {
  if (!(error instanceof ApiError) || ![403, 404].includes(error.status)) return false;
  const { message } = error;
  return (
    message.includes(`"${name}" not found`) ||
    message.includes(`with name ${name} was found`) ||
    message.includes(`status unknown for quota: ${name}`)
  );
}

/** Whether a refusal may come from a CRD's earlier schema. */
export function mayBeOldSchema(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  const unknownField = error.status === 500 && error.message.includes("failed to create typed patch object");
  return unknownField || error.status === 404 || error.status === 422;
}
