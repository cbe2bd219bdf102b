const LONGEST = 80;

/** A value from a schema, cut to fit in a line of a report. */
export function brief(text: string): string {
  return text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text;
}
