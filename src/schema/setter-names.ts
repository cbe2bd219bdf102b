/**
 * The setter of each field. Generated types and the runtime both follow this rule, so it is part of `codegen-v1`.
 *
 * A setter is `with` and the camel-cased field. Where fields would share that name, none of them gets it, so a new
 * field breaks the build instead of taking over a method. Each is then `with_` and its exact wire name, as is a
 * field that has no ASCII spelling.
 */
export function setterNames(fields: Iterable<string>): Map<string, string> {
  const names = new Map<string, string>();
  const uses = new Map<string, number>();
  for (const field of fields) {
    const name = plainSetterName(field);
    names.set(field, name);
    uses.set(name, (uses.get(name) ?? 0) + 1);
  }
  for (const [field, name] of names) if (uses.get(name) !== 1) names.set(field, `with_${field}`);
  return names;
}

/** The setter of a field that clashes with no other. */
export function plainSetterName(field: string): string {
  const word = /[^ -~]/.test(field) ? "" : pascalCase(field);
  return `with${word || `_${field}`}`;
}

/** `auto-scaler` gives `AutoScaler`. The result holds only ASCII letters and digits, and may be empty. */
export function pascalCase(text: string): string {
  let result = "";
  for (const word of text.split(/[^a-z\d]/i)) result += word.charAt(0).toUpperCase() + word.slice(1);
  return result;
}
