import { brandError } from "../../base/error-brand.js";
import { isList, isObject, type Json, type JsonObject } from "../../base/json.js";
import { firstFew } from "../../base/messages.js";
import { printable } from "../../base/printable.js";
import { describeObject, type Identity } from "../../cluster/identity.js";
import { pathsOf } from "../../fieldpath/field-set.js";
import { parseBracketed } from "../../fieldpath/parse-path.js";
import { fieldStep, formatPath, type Path } from "../../fieldpath/path.js";
import { ApiError, type ApiErrorCause, type ApiErrorData } from "../../http/api-error.js";
import type { Owner } from "../../merge/managed-fields.js";
import type { Applied } from "../../merge/ownership.js";
import { splitApiVersion } from "../../schema/kind.js";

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

  constructor(
    identity: Identity,
    conflicts: readonly Conflict[],
    refusal: ApiErrorData = asRefusal(conflicts),
    cure = "Leave them out of the config, or take them with force: true.",
  ) {
    const { kind, name, namespace } = identity;
    // Alone, a CRD's kind may be taken for another group's.
    const { group } = splitApiVersion(identity.apiVersion);
    const type = `${kind.toLowerCase()}${group.includes(".") ? `.${group}` : ""}`;
    const command = `npx gen-applyconfig owners ${type}/${name}${namespace ? ` -n ${namespace}` : ""}`;
    const message = [
      `Applying ${describeObject(identity)} would change fields that other managers own:`,
      ...conflictLines(conflicts),
      cure,
      `To see who owns what: ${printable(command)}`,
    ];
    super(message.join("\n"), { ...refusal });
    this.conflicts = conflicts;
  }

  static {
    brandError(this, "ApplyConflictError");
  }
}

/** As a server would word it. A 409 without causes would pass for a race. */
function asRefusal(conflicts: readonly Conflict[]): ApiErrorData {
  const causes = conflicts.map(({ manager, path }) => ({
    reason: "FieldManagerConflict",
    message: `conflict with ${JSON.stringify(manager)}`,
    field: `.${path}`,
  }));
  return { status: 409, reason: "Conflict", causes };
}

/** The conflicts of an apply that was worked out on the client. */
export function conflictsOf({ conflicts }: Applied): Conflict[] {
  return conflicts.flatMap(({ manager, operation, subresource, fields }) =>
    Array.from(pathsOf(fields), (path) => ({ manager, path: formatPath(path), operation, subresource })),
  );
}

export function conflictLines(conflicts: readonly Conflict[]): string[] {
  const lines = conflicts.map((conflict) => `${conflict.path}: ${describeOwner(conflict)}`);
  return firstFew(lines, SHOWN).map((line) => `  ${line}`);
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
  if (refusal.status !== 409) return [];
  const { causes } = refusal;
  const keys = addKeys(new Map(), body);
  return causes.filter(({ reason }) => reason === "FieldManagerConflict").map((cause) => readConflict(cause, keys));
}

function readConflict({ message, field }: ApiErrorCause, keys: Keys): Conflict {
  const [, manager, subresource, using] = OWNER.exec(message) ?? [];
  const path = follow(field, keys);
  return {
    manager: manager === undefined ? message : (JSON.parse(goToJson(manager)) as string),
    path: path ? formatPath(path) : printable(field.replace(/^\./, "")),
    operation: using ? "Update" : "Apply",
    subresource: subresource && (JSON.parse(goToJson(subresource)) as string),
  };
}

/** The keys that were sent at one place, each with those below it. A list's items count as one place. */
type Keys = Map<string, Keys>;

function addKeys(keys: Keys, value: Json): Keys {
  if (isList(value)) for (const item of value) addKeys(keys, item);
  if (!isObject(value)) return keys;
  for (const [key, child] of Object.entries(value))
    keys.set(key, addKeys(keys.get(key) ?? new Map<string, Keys>(), child));
  return keys;
}

/** A server does not quote keys, so `.labels.a.b` is ambiguous. The keys that were sent decide, the longest first. */
function follow(text: string, keys: Keys): Path | undefined {
  if (text === "") return [];
  const [bracketed, inside] = BRACKETED.exec(text) ?? [];
  if (bracketed !== undefined && inside !== undefined) {
    const step = parseBracketed(goToJson(inside));
    const rest = step && follow(text.slice(bracketed.length), keys);
    return step && rest ? [step, ...rest] : undefined;
  }
  for (let end = text.length; end > 0; end--) {
    if (end < text.length && text[end] !== "." && text[end] !== "[") continue;
    const key = text.slice(1, end);
    const below = keys.get(key);
    const rest = below && follow(text.slice(end), below);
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
