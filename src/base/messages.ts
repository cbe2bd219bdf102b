import { printable } from "./printable.js";
import { warnOnce } from "./warn.js";

/** The words of anything that was thrown. */
export function messageOf(thrown: unknown): string {
  const message = (thrown as { message?: unknown } | null | undefined)?.message;
  if (typeof message === "string") return message;
  // An object may have no prototype, and then `String` throws.
  return typeof thrown === "object" && thrown !== null ? "An object that is not an Error was thrown." : String(thrown);
}

/** The first few items and then, if there are more, a last one that says how many, as in `and 3 more`. */
export function firstFew(items: readonly string[], shown: number): string[] {
  return items.length > shown ? [...items.slice(0, shown), `and ${items.length - shown} more`] : [...items];
}

/** Calls a user's hook. What it throws, or rejects with, becomes a warning and fails nothing. */
export function callHook<Args extends unknown[]>(
  name: string,
  hook: ((...args: Args) => unknown) | undefined,
  ...args: Args
): void {
  const complain = (error: unknown): void => warnOnce(`The ${name} hook threw: ${printable(messageOf(error))}`);
  try {
    const result = hook?.(...args);
    if (result !== undefined) Promise.resolve(result).catch(complain);
  } catch (error) {
    complain(error);
  }
}
