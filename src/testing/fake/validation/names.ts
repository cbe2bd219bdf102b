// What Kubernetes takes as a name, a key or a label, in the words of its messages.
import { isIP, isIPv4 } from "node:net";
import { all, between, each, fields, oneOf, required, type Field, type Rule } from "./rules.js";

/** Why a text is not of some form; undefined if it is. */
type Form = (text: string) => string | undefined;

function form(limit: number, pattern: string, rule: string, samples: string): Form {
  const matcher = new RegExp(`^(?:${pattern})$`);
  return (text) => {
    if (text.length > limit) return `must be no more than ${limit} characters`;
    return matcher.test(text) ? undefined : `${rule} (e.g. ${samples}, regex used for validation is '${pattern}')`;
  };
}

function ruleOf(problemOf: Form): Rule {
  return (field) => {
    const problem = typeof field.value === "string" ? problemOf(field.value) : undefined;
    if (problem) field.invalid(problem);
  };
}

const LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const WORD = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const ENDS = "and must start and end with an alphanumeric character";
const LOWER_CASE = "must consist of lower case alphanumeric characters";
const WORD_RULE = `consist of alphanumeric characters, '-', '_' or '.', ${ENDS}`;

export const labelProblem = form(
  63,
  LABEL,
  `a lowercase RFC 1123 label ${LOWER_CASE} or '-', ${ENDS}`,
  "'my-name',  or '123-abc'",
);

const subdomainProblem = form(
  253,
  `${LABEL}(\\.${LABEL})*`,
  `a lowercase RFC 1123 subdomain ${LOWER_CASE}, '-' or '.', ${ENDS}`,
  "'example.com'",
);

const wordProblem = form(63, WORD, `must ${WORD_RULE}`, "'MyName',  or 'my.name',  or '123-abc'");

function qualifiedNameProblem(text: string): string | undefined {
  const slash = text.indexOf("/");
  const ofPrefix = slash < 0 ? undefined : subdomainProblem(text.slice(0, slash));
  if (ofPrefix) return `prefix part ${ofPrefix}`;
  const ofName = wordProblem(text.slice(slash + 1));
  return ofName && `name part ${ofName}`;
}

const keyProblem = form(
  253,
  "[-._a-zA-Z0-9]+",
  "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
  "'key.name',  or 'KEY_NAME',  or 'key-name'",
);

export const dnsLabel = ruleOf(labelProblem);
export const subdomain = ruleOf(subdomainProblem);
export const qualifiedName = ruleOf(qualifiedNameProblem);
export const annotationKey = ruleOf((text) => qualifiedNameProblem(text.toLowerCase()));
export const wildcardSubdomain = ruleOf((text) => subdomainProblem(text.replace(/^\*\./, "")));
export const ipAddress = ruleOf((text) => (isIpAddress(text) ? undefined : "must be a valid IP address"));
export const cidr = ruleOf((text) => (isCidr(text.trim()) ? undefined : "must be a valid CIDR value"));

export const serviceName = ruleOf(
  form(
    63,
    "[a-z]([-a-z0-9]*[a-z0-9])?",
    `a DNS-1035 label ${LOWER_CASE} or '-', start with an alphabetic character, and end with an alphanumeric character`,
    "'my-name',  or 'abc-123'",
  ),
);

export const labelValue = ruleOf(
  form(
    63,
    `(${WORD})?`,
    `a valid label must be an empty string or ${WORD_RULE}`,
    "'MyValue',  or 'my_value',  or '12345'",
  ),
);

/** Of a ConfigMap or a Secret. It becomes the name of a file. */
export const configKey = ruleOf((text) => {
  if (text === "." || text === "..") return `must not be '${text}'`;
  return text.startsWith("..") ? "must not start with '..'" : keyProblem(text);
});

/** The least that is asked of any object's name. */
export const pathSegment = ruleOf((text) => {
  if (text === "." || text === "..") return `may not be '${text}'`;
  const [character] = /[/%]/.exec(text) ?? [];
  return character && `may not contain '${character}'`;
});

export const portName = ruleOf((text) => {
  if (text.length > 15) return "must be no more than 15 characters";
  if (!/^[-a-z0-9]+$/.test(text)) return "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)";
  if (!/[a-z]/.test(text)) return "must contain at least one letter (a-z)";
  if (text.includes("--")) return "must not contain consecutive hyphens";
  return /^-|-$/.test(text) ? "must not begin or end with a hyphen" : undefined;
});

export const portNumber = between(1, 65_535);
export const portNumberOrName = all(portNumber, portName);
export const protocol = oneOf("SCTP", "TCP", "UDP");

export function labels(field: Field): void {
  for (const key of field.keys()) {
    qualifiedName(field.holding(key));
    labelValue(field.holding(field.text(key)));
  }
}

/** A requirement has values if, and only if, its operator compares. */
export function valuesFitOperator(requirement: Field): void {
  const operator = requirement.text("operator");
  const values = requirement.at("values");
  if (operator === "In" || operator === "NotIn") {
    if (!values.value) values.missing("must be specified when `operator` is 'In' or 'NotIn'");
  } else if (operator === "Gt" || operator === "Lt") {
    if (values.items().length !== 1) values.missing("must be specified single value when `operator` is 'Lt' or 'Gt'");
  } else if (operator === "Exists" || operator === "DoesNotExist") {
    if (values.value) values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
  }
}

export const labelSelector = fields({
  matchLabels: labels,
  matchExpressions: each(
    fields(
      { key: qualifiedName, operator: required(oneOf("In", "NotIn", "Exists", "DoesNotExist")) },
      fields({ values: each(labelValue) }),
      valuesFitOperator,
    ),
  ),
});

/** A server still takes leading zeros, but no zone. */
export function isIpAddress(text: string): boolean {
  if (isIPv4(text)) return true;
  return !text.includes("%") && isIP(text.replace(/(?<![\da-f])0+(?=[\da-f])/gi, "")) !== 0;
}

export function isCidr(text: string): boolean {
  const [, address = "", bits] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  return isIpAddress(address) && Number(bits) <= (address.includes(":") ? 128 : 32);
}
