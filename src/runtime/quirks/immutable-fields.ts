// Symptom: a change to an immutable field gets the same 422 as an invalid config, in words that differ from kind to
// kind, and often without "immutable". All versions.
import { hasStatus } from "../../cluster/refusals.js";

const WORDS =
  /immutable|oldSelf|updates to .* are forbidden|updates may not|(may|must|can) ?not (be )?(chang|modif|updat|mutat)/i;

/** Whether a refusal says that something cannot change. It may have other causes too. */
export function saysImmutable(error: unknown): boolean {
  return (
    hasStatus(error, 422) && error.causes.some(({ field, message }) => field !== "metadata.uid" && WORDS.test(message))
  );
}
