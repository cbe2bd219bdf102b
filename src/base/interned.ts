/**
 * An equal string that is stored only once, however often it is kept: the engine does that for the names of properties.
 * Each reply brings its own copy of a uid, and a string that was joined from parts holds on to them.
 */
export function interned(text: string): string {
  // With no prototype the object is a dictionary, so the engine makes no class for each name.
  const holder = Object.create(null) as Record<string, true>;
  holder[text] = true;
  return Object.keys(holder)[0] as string;
}
