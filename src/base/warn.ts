const REMEMBERED = 1000;
const seen = /*@__PURE__*/ new Set<string>();

/** Warns of a slip in the caller's code, once for each text. `node --trace-warnings` shows where it was made. */
export function warnOnce(text: string): void {
  if (seen.has(text)) return;
  if (seen.size >= REMEMBERED) seen.clear();
  seen.add(text);
  // Builders also run where there is no Node.
  if (typeof process === "undefined") console.warn(text);
  else process.emitWarning(text, "ApplyConfigWarning");
}
