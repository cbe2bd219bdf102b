import { isObject, type JsonObject } from "../../base/json.js";
import { MASK, printable } from "../../base/printable.js";
import { ApiError } from "../../http/api-error.js";

/** Anything shorter is masked only where it stands alone, or it would garble the words around it. */
const UNMISTAKABLE = 6;
/** Where the server quotes a whole patched object, or a value of the wrong type. */
const QUOTED_BODY = /(?<=Invalid value: )"\{(?:[^"\\]|\\.)*"|(?<=, got )&.*\}/g;

/** Takes the values of these states of a Secret out of a text. A server or a webhook can quote any of them. */
export function maskText(text: string, secrets: readonly JsonObject[]): string {
  const values = secrets.flatMap(({ data }) => Object.values(isObject(data) ? data : {}));
  const spellings = new Set(values.flatMap((value) => (typeof value === "string" ? spellingsOf(value) : [])));
  let masked = text.replace(QUOTED_BODY, MASK);
  for (const spelling of [...spellings].sort((a, b) => b.length - a.length)) {
    if (spelling.length >= UNMISTAKABLE) masked = masked.replaceAll(spelling, MASK);
    else if (spelling.length > 2 && masked.includes(spelling)) masked = masked.replace(standingAlone(spelling), MASK);
  }
  return masked;
}

function standingAlone(text: string): RegExp {
  return new RegExp(`(?<![A-Za-z0-9])${text.replace(/\W/g, "\\$&")}(?![A-Za-z0-9])`, "g");
}

/** Encoded, as Go prints bytes, and line by line as text: raw, quoted, in a URL, and as a header's bytes read. */
function spellingsOf(base64: string): string[] {
  const bytes = Buffer.from(base64, "base64");
  const texts = [bytes.toString(), bytes.toString("latin1")].map((text) => text.trim());
  const lines = texts.flatMap((text) => text.split(/\s*[\r\n]\s*/).filter((line) => line.length >= UNMISTAKABLE));
  const written = [...texts, ...lines].flatMap((text) => [
    text,
    JSON.stringify(text).slice(1, -1),
    encodeURIComponent(text),
  ]);
  const inMessages = written.flatMap((text) => [text, printable(text.replaceAll("\n", " "))]);
  return [base64, `[${bytes.join(" ")}]`, ...inMessages];
}

export function maskError(error: ApiError, secrets: readonly JsonObject[]): ApiError {
  const { status, reason, retryable } = error;
  const message = maskText(error.message, secrets);
  const causes = error.causes.map((cause) => ({ ...cause, message: maskText(cause.message, secrets) }));
  const details = { ...error.details, ...(causes.length > 0 && { causes }) };
  return new ApiError(message, { status, reason, retryable, causes, details });
}
