import { isList, isObject, member, textMember, type Json, type JsonObject } from "../base/json.js";
import { stringifyJson, tryParseJson } from "../base/json-text.js";
import { brief, printable } from "../base/printable.js";
import { ApiError, type ApiErrorCause } from "./api-error.js";
import { header } from "./headers.js";
import type { TransportRequest, TransportResponse } from "./transport.js";

export interface ApiReply {
  readonly status: number;
  readonly body: Json;
  /** Of the body's text, in characters. */
  readonly size: number;
}

export const MAX_REPLY_BYTES = 128 * 2 ** 20;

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

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

export function withoutQuery(path: string): string {
  const start = path.indexOf("?");
  return start < 0 ? path : path.slice(0, start);
}

/** Names a request in errors. */
export function labelOf({ method, path }: Pick<TransportRequest, "method" | "path">): string {
  return `${method} ${withoutQuery(path)}`;
}

/** Turns a response into its JSON, or into the error that it stands for. `label` names the request. */
export function readReply(label: string, response: TransportResponse): ApiReply | ApiError {
  const { status } = response;
  const body = status === 204 ? null : tryParseJson(response.body);
  if (status >= 300 && status < 400) return redirected(label, response);
  if (!isSuccess(status)) return refusal(label, response, body);
  if (body !== undefined) return { status, body, size: response.body.length };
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

/** The error that a `Status` stands for, where that is not the body of a reply. */
export function refusalIn(label: string, status: JsonObject): ApiError {
  const code = typeof status.code === "number" ? status.code : 500;
  return refusal(label, { status: code, headers: {}, body: stringifyJson(status) }, status);
}

function refusal(label: string, response: TransportResponse, body: Json | undefined): ApiError {
  const { status } = response;
  const reason = printable(textMember(body, "reason")) || (REASONS[status] ?? "Unknown");
  const said = printable(textMember(body, "message").replaceAll("\n", " ")) || excerpt(response.body);
  const details = member(body, "details");
  const causes = member(details, "causes");
  const retryable =
    [408, 429, 502, 503, 504].includes(status) ||
    (status === 409 && reason === "Conflict" && isRaceForQuota(label, details)) ||
    (status === 500 &&
      (reason === "ServerTimeout" || header(response, "retry-after") !== undefined || PASSING_500.test(said)));
  const hint = status === 401 ? " The server does not accept these credentials; they may have expired." : "";
  return new ApiError(`${said || "The server gave no explanation."} (${status} ${reason} from ${label})${hint}`, {
    status,
    reason,
    causes: isList(causes) ? causes.map(readCause) : [],
    details: isObject(details) ? details : {},
    retryable,
  });
}

/** Admission lost a race to count the write against a quota, and stored nothing. kubernetes/kubernetes#67761. */
function isRaceForQuota(label: string, details: Json | undefined): boolean {
  const kind = textMember(details, "kind");
  if (kind !== "resourcequotas" && kind !== "clusterresourcequotas") return false;
  const quota = `/${kind}/${textMember(details, "name")}`;
  return !label.endsWith(quota) && !label.endsWith(`${quota}/status`);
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

/** The readable start of a plain-text or HTML body. */
function excerpt(body: string): string {
  const start = body.slice(0, 8192);
  const words = /^\s*</.test(start) ? start.replace(/<(script|style)\b.*?(<\/\1>|$)|<[^<>]*>/gis, " ") : start;
  return printable(brief(words.replace(/\s+/g, " ").trim(), 200));
}
