import type { Json, JsonObject } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { splitApiVersion, type Kind } from "../../schema/kind.js";

/** Ends a request with a `Status`. Clients match on a server's wording, so the messages here keep to it. */
export class Refusal extends Error {
  readonly status: JsonObject & { readonly code: number };

  constructor(code: number, reason: string | undefined, message: string, details?: JsonObject) {
    super(message);
    const optional = { ...(reason && { reason }), ...(details && { details }) };
    this.status = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure", message, ...optional, code };
  }
}

/** One fault of an invalid object. */
export type Cause = Readonly<Record<"reason" | "message" | "field", string>>;

/** What a `Status` is about. `kind` is a plural in some messages and a kind's name in others. */
export type Subject = Readonly<Partial<Record<"name" | "group", string>> & { kind: string }>;

export function subjectOf(kind: Kind, name: string, naming: "plural" | "kind" = "plural"): Subject {
  const { group } = splitApiVersion(kind.apiVersion);
  return { ...(name && { name }), ...(group && { group }), kind: kind[naming] };
}

function describe({ name = "", group, kind }: Subject): string {
  return `${group ? `${kind}.${group}` : kind} ${JSON.stringify(name)}`;
}

export function notFound(subject: Subject): Refusal {
  return new Refusal(404, "NotFound", `${describe(subject)} not found`, subject);
}

export function alreadyExists(subject: Subject, deleting = false): Refusal {
  const message = `${deleting ? "object is being deleted: " : ""}${describe(subject)} already exists`;
  return new Refusal(409, "AlreadyExists", message, subject);
}

export function forbidden(subject: Subject, problem: string, causes?: readonly Cause[]): Refusal {
  const details = { ...subject, ...(causes && { causes }) };
  return new Refusal(403, "Forbidden", `${describe(subject)} is forbidden: ${problem}`, details);
}

export function expired(message: string): Refusal {
  return new Refusal(410, "Expired", message);
}

export function failedPrecondition(subject: Subject, problem: string): Refusal {
  return new Refusal(409, "Conflict", `Operation cannot be fulfilled on ${describe(subject)}: ${problem}`, subject);
}

export function invalid(subject: Subject, causes: readonly Cause[]): Refusal {
  const faults = [...new Set(causes.map(({ field, message }) => `${field}: ${message}`))];
  const summary = faults.length === 1 ? faults.join("") : `[${faults.join(", ")}]`;
  return new Refusal(422, "Invalid", `${describe(subject)} is invalid: ${summary}`, { ...subject, causes });
}

export function invalidValue(field: string, shownValue: string, problem: string): Cause {
  return { reason: "FieldValueInvalid", message: `Invalid value: ${shownValue}: ${problem}`, field };
}

export function required(field: string, problem?: string): Cause {
  return { reason: "FieldValueRequired", message: problem ? `Required value: ${problem}` : "Required value", field };
}

export function tooLong(field: string, bytes: number): Cause {
  return { reason: "FieldValueTooLong", message: `Too long: may not be more than ${bytes} bytes`, field };
}

export function tooMany(field: string, count: number, limit: number): Cause {
  const message = `Too many: ${count}: must have at most ${limit} item${limit === 1 ? "" : "s"}`;
  return { reason: "FieldValueTooMany", message, field };
}

export function unsupported(field: string, value: Json, supported: readonly Json[]): Cause {
  const names = supported.map((each) => JSON.stringify(typeof each === "string" ? each : stringifyJson(each)));
  const message = `Unsupported value: ${stringifyJson(value)}: supported values: ${names.join(", ")}`;
  return { reason: "FieldValueNotSupported", message, field };
}

export function duplicate(field: string, shownValue: string): Cause {
  return { reason: "FieldValueDuplicate", message: `Duplicate value: ${shownValue}`, field };
}

/** `found` is the value's type, or the value itself if it is not of the `expected` format. */
export function wrongType(field: string, expected: string, found: string): Cause {
  const shown = JSON.stringify(found);
  const message = `Invalid value: ${shown}: ${field} in body must be of type ${expected}: ${shown}`;
  return { reason: "FieldValueTypeInvalid", message, field };
}

export function forbiddenChange(field: string, problem: string): Cause {
  return { reason: "FieldValueForbidden", message: `Forbidden: ${problem}`, field };
}

export function badRequest(message: string): Refusal {
  return new Refusal(400, "BadRequest", message);
}

/** A server gives this status to some faults of the request too. They are permanent. */
export function internalError(message: string): Refusal {
  return new Refusal(500, undefined, message);
}

export function notModelled(what: string): Refusal {
  return new Refusal(501, "NotImplemented", `The fake cluster does not model ${what}. Test this on a real server.`);
}
