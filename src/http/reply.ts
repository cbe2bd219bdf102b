import { isList, isObject, member, textMember, type Json } from "../base/json.js";
import { parseJson } from "../base/json-text.js";
import { printable } from "../base/printable.js";
import { ApiError, type ApiErrorCause } from "./api-error.js";
import { header, retryAfter } from "./headers.js";
import type { TransportResponse } from "./transport.js";

export interface ApiReply {
  readonly status: number;
  readonly body: Json;
  /** The body as it was sent. */
  readonly text: string;
}

/** For refusals that name no reason, in the server's own words for them. */
const REASONS: Readonly<Record<number, string>> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  406: "NotAcceptable",
  408: "Timeout",
  409: "Conflict",
  410: "Gone",
  413: "RequestEntityTooLarge",
  415: "UnsupportedMediaType",
  422: "Invalid",
  429: "TooManyRequests",
  500: "InternalError",
  502: "BadGateway",
  503: "ServiceUnavailable",
  504: "Timeout",
};

/** A 500 mostly means an object that the server will never take, so the ones that pass are known by name. */
const PASSING_500 =
  /^(Internal error occurred: )?(etcdserver: (leader changed|no leader|request timed out|too many requests)|rpc error: code = (Unavailable|DeadlineExceeded)|failed calling webhook|resource quota evaluation timed out|context deadline exceeded)/;

/** Turns a response into its JSON, or into the error that it stands for. `label` names the request. */
export function readReply(label: string, response: TransportResponse): ApiReply | ApiError {
  const { status } = response;
  const body = status === 204 ? null : tryParse(response.body);
  if (status >= 300 && status < 400) return redirected(label, response);
  if (status < 200 || status >= 400) return refusal(label, response, body);
  if (body !== undefined) return { status, body, text: response.body };
  if (/^\s*(\{|$)/.test(response.body)) return truncatedReply(label, status);
  const message = `${label}: the reply (${status}) is not JSON. Is this a Kubernetes API server? It says: `;
  return new ApiError(message + excerpt(response.body), { status, reason: "InvalidReply" });
}

export function truncatedReply(label: string, status: number): ApiError {
  const message = `${label}: the reply (${status}) was cut short. The server may have acted on the request.`;
  return new ApiError(message, { status, reason: "TruncatedReply", retryable: true });
}

export function oversizedReply(label: string, status: number, limit: number): ApiError {
  const message = `${label}: the reply (${status}) is larger than the limit of ${limit.toLocaleString("en-US")} bytes.`;
  return new ApiError(message, { status, reason: "OversizedReply" });
}

export function refusal(label: string, response: TransportResponse, body: Json | undefined): ApiError {
  const { status } = response;
  const reason = printable(textMember(body, "reason")) || (REASONS[status] ?? "Unknown");
  const said = printable(textMember(body, "message").replaceAll("\n", " ")) || excerpt(response.body);
  const details = member(body, "details");
  const causes = member(details, "causes");
  const retryable =
    [408, 429, 502, 503, 504].includes(status) ||
    (status === 500 && (reason === "ServerTimeout" || retryAfter(response) !== undefined || PASSING_500.test(said)));
  const hint = status === 401 ? " The server does not accept these credentials; they may have expired." : "";
  return new ApiError(`${said || "The server gave no explanation."} (${status} ${reason} from ${label})${hint}`, {
    status,
    reason,
    causes: isList(causes) ? causes.map(readCause) : [],
    details: isObject(details) ? details : {},
    retryable,
  });
}

function redirected(label: string, response: TransportResponse): ApiError {
  // The query of a login page's address can hold a token.
  const target = excerpt((header(response, "location") ?? "nowhere").replace(/[?#].*|(?<=\/\/)[^/]*@/gs, ""));
  const rule = "Only a GET is redirected, a few times at most, and never to another host.";
  const { status } = response;
  return new ApiError(`${label}: redirected (${status}) to ${target}. ${rule}`, { status, reason: "Redirected" });
}

function readCause(cause: Json): ApiErrorCause {
  return {
    reason: textMember(cause, "reason"),
    message: textMember(cause, "message"),
    field: textMember(cause, "field"),
  };
}

function tryParse(body: string): Json | undefined {
  try {
    return parseJson(body);
  } catch {
    return undefined;
  }
}

/** The readable start of a plain-text or HTML body. */
function excerpt(body: string): string {
  const start = body.slice(0, 8192);
  const words = /^\s*</.test(start) ? start.replace(/<(script|style)\b.*?(<\/\1>|$)|<[^<>]*>/gis, " ") : start;
  const line = words.replace(/\s+/g, " ").trim();
  return printable(line.length > 200 ? `${line.slice(0, 200)}…` : line);
}
