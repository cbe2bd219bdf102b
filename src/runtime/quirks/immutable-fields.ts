// Symptom: a change to an immutable field gets the same 422 as an invalid config, in words that differ from kind to
// kind, and often without "immutable". A webhook may give any status. All versions.
import { hasStatus, isDenial } from "../../cluster/refusals.js";
import type { ApiError, ApiErrorCause } from "../../http/api-error.js";

/** `never`: the field cannot change. `at times`: it can, but not now or not in this way. */
export type Mutability = "never" | "at times";

const CANNOT_CHANGE =
  /immutable|updates to .* are forbidden|updates may not|(may|must|can) ?not (be )?(chang|modif|updat|mutat)|cannot be (set once created|cleared once set)/i;
const IN_ONE_DIRECTION =
  /\b(shrink|shrunk|decreas|increas|reduc|downgrad|smaller|larger|lower|higher|fewer|(less|greater) than|downward|backward)/i;
const ON_A_CONDITION = /\b(while|until|during|unless|except|without|freeze|frozen|maintenance|a condition)\b/i;
const BETWEEN_TWO_VALUES = /\bfrom .* to\b/i;

/** What words tell of a field. Undefined if they are about something else. */
export function mutabilityIn(words: string): Mutability | undefined {
  const isTransition = BETWEEN_TWO_VALUES.test(words) && !/immutable/i.test(words);
  if (IN_ONE_DIRECTION.test(words)) return "at times";
  if (!CANNOT_CHANGE.test(words)) return undefined;
  return isTransition || ON_A_CONDITION.test(words) ? "at times" : "never";
}

/** A cause's own words, without the value that it quotes and the list of other fields that may change. */
export function wordsOf({ field, message }: ApiErrorCause): string {
  if (field === "metadata.uid") return "";
  const [line = ""] = message.split("\n");
  const words = line.startsWith("Invalid value: ") ? line.replace(/^.*(["}\]\d]|null|true|false|value): /, "") : line;
  return words.replace(/( other than .*?)( are forbidden)?$/, "$2").replace(/ except resources\.requests.*/, "");
}

/** The words of a webhook or a policy, without its name. */
export function wordsOfDenial({ message }: ApiError): string {
  return message.replace(/^.*?denied (the )?request/s, "");
}

/** Whether a refusal says that something cannot change. It may have other causes too. */
export function saysImmutable(error: unknown): boolean {
  if (!hasStatus(error, 422)) return false;
  const all = isDenial(error) ? [wordsOfDenial(error)] : error.causes.map(wordsOf);
  return all.some((words) => mutabilityIn(words) === "never");
}
