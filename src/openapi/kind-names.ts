const LABEL = "[a-z0-9](?:[a-z0-9-]*[a-z0-9])?";
const NAME = "[a-z](?:[a-z0-9-]{0,61}[a-z0-9])?";

/** A server's own rules. These names become paths, URLs and identifiers, so nothing else may pass. */
const RULES = {
  group: [new RegExp(`^(?=.{1,253}$)${LABEL}(?:\\.${LABEL})*$`), "a lower-case DNS name, such as example.com"],
  version: [new RegExp(`^${NAME}$`), "a lower-case DNS label, such as v1"],
  kind: [new RegExp(`^${NAME}$`, "i"), "up to 63 letters, digits and hyphens, starting with a letter"],
  plural: [new RegExp(`^${NAME}$`), "a lower-case DNS label, such as widgets"],
} as const;

export type NamePart = keyof typeof RULES;

/** What is wrong with one of a kind's names, if anything is. */
export function nameFault(part: NamePart, value: unknown): string | undefined {
  const [pattern, expected] = RULES[part];
  if (typeof value === "string" && pattern.test(value)) return undefined;
  const given =
    typeof value === "string" ? `${JSON.stringify(value.slice(0, 80))} is invalid` : "is missing or not a string";
  return `the ${part} ${given}. It must be ${expected}.`;
}
