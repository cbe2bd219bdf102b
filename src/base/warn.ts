const REMEMBERED = 1000;

/** Passes each text on once. Texts can hold names without number, so the memory of them is bounded. */
export function oncePerText(emit: (text: string) => void): (text: string) => void {
  const seen = new Set<string>();
  return (text) => {
    if (seen.has(text)) return;
    if (seen.size >= REMEMBERED) seen.clear();
    seen.add(text);
    emit(text);
  };
}

/** Warns of a slip in the caller's code. `node --trace-warnings` shows where it was made. */
export const warnOnce = /*@__PURE__*/ oncePerText((text) =>
  // Builders also run where there is no Node.
  typeof process === "undefined" ? console.warn(text) : process.emitWarning(text, "ApplyConfigWarning"),
);
