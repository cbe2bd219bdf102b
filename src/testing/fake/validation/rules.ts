// The words in which the rules of built-in kinds are written.
import { isEmpty, isList, isObject, member, textMember, type Json } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import { duplicate, forbiddenChange, invalidValue, required as missing, unsupported, type Cause } from "../refusal.js";

/** A place in an object, which may hold nothing. Its faults gather with those of the whole object. */
export class Field {
  readonly value: Json | undefined;
  readonly path: string;
  readonly faults: Cause[];

  constructor(value: Json | undefined, path = "", faults: Cause[] = []) {
    this.value = value;
    this.path = path;
    this.faults = faults;
  }

  at(name: string): Field {
    return new Field(member(this.value, name), this.path ? `${this.path}.${name}` : name, this.faults);
  }

  /** The value of a map's entry. */
  entry(key: string): Field {
    return new Field(member(this.value, key), `${this.path}[${key}]`, this.faults);
  }

  /** Another value, whose faults are reported at this place. */
  holding(value: Json | undefined): Field {
    return new Field(value, this.path, this.faults);
  }

  items(): Field[] {
    if (!isList(this.value)) return [];
    return this.value.map((item, index) => new Field(item, `${this.path}[${index}]`, this.faults));
  }

  keys(): string[] {
    return isObject(this.value) ? Object.keys(this.value) : [];
  }

  has(name: string): boolean {
    return member(this.value, name) !== undefined;
  }

  /** Empty if the member is absent. */
  text(name: string): string {
    return textMember(this.value, name);
  }

  invalid(problem: string): void {
    this.faults.push(invalidValue(this.path, stringifyJson(this.value ?? null), problem));
  }

  missing(problem?: string): void {
    this.faults.push(missing(this.path, problem));
  }

  forbidden(problem: string): void {
    this.faults.push(forbiddenChange(this.path, problem));
  }
}

/** Reports a field's faults. It is not asked about an absent member unless it `isRequired`. */
export type Rule = ((field: Field) => void) & { readonly isRequired?: true };

/** The faults that a rule finds in a whole object. */
export function faultsBy(rule: Rule, object: Json): Cause[] {
  const root = new Field(object);
  rule(root);
  return root.faults;
}

export function all(...rules: Rule[]): Rule {
  return (field) => {
    if (field.value !== undefined) for (const rule of rules) rule(field);
  };
}

/** An object, with rules for its members and then for itself. */
export function fields(members: Readonly<Record<string, Rule>>, ...whole: Rule[]): Rule {
  const entries = Object.entries(members);
  const checkMembers: Rule = (field) => {
    for (const [name, rule] of entries) if (rule.isRequired || field.has(name)) rule(field.at(name));
  };
  return all(checkMembers, ...whole);
}

export function each(...rules: Rule[]): Rule {
  const rule = all(...rules);
  return (field) => field.items().forEach(rule);
}

/** Go cannot tell an empty text or list from none. */
export function required(...rules: Rule[]): Rule {
  const rule = all(...rules);
  const check: Rule = (field) => {
    const { value } = field;
    if (value === undefined || value === "" || (isList(value) && isEmpty(value))) field.missing();
    else rule(field);
  };
  return Object.assign(check, { isRequired: true } as const);
}

export function unlessEmpty(rule: Rule): Rule {
  return (field) => {
    if (field.value !== "") rule(field);
  };
}

export function oneOf(...values: string[]): Rule {
  return ({ value, path, faults }) => {
    if (typeof value === "string" && !values.includes(value)) faults.push(unsupported(path, value, values));
  };
}

export function between(least: number, most: number): Rule {
  const problem =
    most === Infinity ? `must be greater than or equal to ${least}` : `must be between ${least} and ${most}, inclusive`;
  return (field) => {
    const { value } = field;
    if ((typeof value === "number" || typeof value === "bigint") && (value < least || value > most)) {
      field.invalid(problem);
    }
  };
}

export const notNegative = between(0, Infinity);
export const positive = between(1, Infinity);

/** No two of these fields may hold the same text. */
export function checkDistinct(candidates: readonly Field[]): void {
  const seen = new Set<Json>();
  for (const { value, path, faults } of candidates) {
    if (!value) continue;
    if (seen.has(value)) faults.push(duplicate(path, stringifyJson(value)));
    seen.add(value);
  }
}

/** A list whose items differ in this member. */
export function distinct(name: string): Rule {
  return (field) => checkDistinct(field.items().map((item) => item.at(name)));
}

/** An object that has exactly one of these members. */
export function exactlyOne(what: string, ...names: string[]): Rule {
  return all((field) => {
    const [first, second] = names.filter((name) => field.has(name));
    if (!first) field.missing(`must specify a ${what}`);
    if (second) field.at(second).forbidden(`may not specify more than 1 ${what}`);
  });
}
