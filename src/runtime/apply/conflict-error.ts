import { parseBracketed } from "../../fieldpath/parse-path.js";
import { fieldStep, formatPath, type Path } from "../../fieldpath/path.js";
import { ApiError, type ApiErrorCause } from "../../http/api-error.js";
import type { Owner } from "../../merge/managed-fields.js";
import { brandError } from "../../base/error-brand.js";
import { isList, isObject, type Json, type JsonObject } from "../../base/json.js";
import { splitApiVersion } from "../../schema/kind.js";
import { printable } from "../../base/printable.js";
import { describeObject, type Identity } from "../live-object.js";

/** A field that another manager owns, and that an apply would change. */
export interface Conflict extends Owner {
  /** As in `spec.containers[name="app"].image`. */
  readonly path: string;
}

const SHOWN = 20;

/** An apply without force would have changed fields that other managers own, so it changed nothing. */
export class ApplyConflictError extends ApiError {
  /** One for each manager and field. */
  readonly conflicts: readonly Conflict[];

  constructor(identity: Identity, conflicts: readonly Conflict[], refusal: ApiError) {
    const { kind, name, namespace } = identity;
    const lines = conflicts.slice(0, SHOWN).map((conflict) => `  ${conflict.path}: ${describeOwner(conflict)}`);
    if (conflicts.length > SHOWN) lines.push(`  and ${conflicts.length - SHOWN} more`);
    // Alone, a CRD's kind may be taken for another group's.
    const { group } = splitApiVersion(identity.apiVersion);
    const type = `${kind.toLowerCase()}${group.includes(".") ? `.${group}` : ""}`;
    const command = `npx gen-applyconfig owners ${type}/${name}${namespace ? ` -n ${namespace}` : ""}`;
    const message = [
      `Applying ${describeObject(identity)} would change fields that other managers own:`,
      ...lines,
      "Leave them out of the config, or take them with force: true.",
      `To see who owns what: ${printable(command)}`,
    ];
    super(message.join("\n"), { ...refusal });
    this.conflicts = conflicts;
  }

  static {
    brandError(this, "ApplyConflictError");
  }
}

/** As in `"hpa" (Update, scale)`. */
export function describeOwner({ manager, operation, subresource }: Owner): string {
  return printable(`${JSON.stringify(manager)} (${operation}${subresource ? `, ${subresource}` : ""})`);
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const OWNER = new RegExp(`^conflict with (${QUOTED})(?: with subresource (${QUOTED}))?( using )?`);
const BRACKETED = new RegExp(String.raw`^\[((?:${QUOTED}|[^\]"])*)\]`);

/** The conflicts in a refusal of `body`; none if it is about something else. */
export function readConflicts(refusal: ApiError, body: JsonObject): Conflict[] {
  const causes = refusal.status === 409 ? refusal.causes : [];
  return causes.filter(({ reason }) => reason === "FieldManagerConflict").map((cause) => readConflict(cause, body));
}

function readConflict({ message, field }: ApiErrorCause, body: JsonObject): Conflict {
  const [, manager, subresource, using] = OWNER.exec(message) ?? [];
  const path = follow(field, [body]);
  return {
    manager: manager === undefined ? message : (JSON.parse(goToJson(manager)) as string),
    path: path ? formatPath(path) : printable(field.replace(/^\./, "")),
    operation: using ? "Update" : "Apply",
    subresource: subresource && (JSON.parse(goToJson(subresource)) as string),
  };
}

/** A server does not quote keys, so `.labels.a.b` is ambiguous. The values that were sent at this place decide. */
function follow(text: string, sent: readonly Json[]): Path | undefined {
  if (text === "") return [];
  const [bracketed, inside] = BRACKETED.exec(text) ?? [];
  if (bracketed !== undefined && inside !== undefined) {
    const step = parseBracketed(goToJson(inside));
    const rest = step && follow(text.slice(bracketed.length), sent.filter(isList).flat());
    return step && rest ? [step, ...rest] : undefined;
  }
  const objects = sent.filter(isObject);
  const keys = new Set(objects.flatMap(Object.keys).filter((key) => text.startsWith(`.${key}`)));
  for (const key of [...keys].sort((a, b) => b.length - a.length)) {
    const children = objects.flatMap((object) => (Object.hasOwn(object, key) ? [object[key] as Json] : []));
    const rest = follow(text.slice(key.length + 1), children);
    if (rest) return [fieldStep(key), ...rest];
  }
  return undefined;
}

/** Respells the escapes that Go has and JSON lacks. */
function goToJson(text: string): string {
  return text.replace(/\\(x[\da-f]{2}|U[\da-f]{8}|.)/g, (escape, code: string) => {
    if (code.length === 1) return { a: "\\u0007", v: "\\u000b" }[code] ?? escape;
    return JSON.stringify(String.fromCodePoint(parseInt(code.slice(1), 16))).slice(1, -1);
  });
}
