import { member } from "../base/json.js";
import { printable } from "../base/printable.js";
import { ApiError } from "./api-error.js";

const UNTRUSTED = /CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$/;
const BROKEN_TLS = /^(EPROTO$|ERR_(SSL|TLS|OSSL)_)/;
/** System errors such as ECONNRESET, and those of Node's HTTP parser and of `fetch`. */
const NETWORK = /^(E(?!RR_)[A-Z_]+$|HPE_|UND_ERR_|ERR_SOCKET_|ERR_STREAM_PREMATURE_CLOSE$)/;
/** The proxy agents give no codes. Any other error without one is a fault in a transport, which no retry will mend. */
const UNCODED_NETWORK =
  /\bE(CONN[A-Z]+|TIMEDOUT)\b|^(Bad response: 5|Proxy (connection )?time|Socks5 proxy|[Ss]ocket )/;

/** Explains why a transport rejected. `peer` names what was being reached. */
export function noReply(label: string, peer: string, error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  const code = errorCode(error);
  const problem = printable((error instanceof Error ? error.message : String(error)).trim() || code);
  // An error of the SOCKS client carries its options, with the proxy's password.
  const cause = member(error, "options") === undefined ? error : undefined;
  const fail = (reason: string, message: string, retryable = false): ApiError =>
    new ApiError(`${message} (${label})`, {
      status: 0,
      reason,
      details: code ? { code } : {},
      retryable,
      cause,
    });

  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    return fail("TlsFailed", `The certificate of ${peer} is for another name: ${problem}. Check tls-server-name.`);
  }
  if (BROKEN_TLS.test(code)) return fail("TlsFailed", `TLS with ${peer} failed: ${problem}.`);
  if (UNTRUSTED.test(code)) {
    return fail("TlsFailed", `The certificate of ${peer} is not trusted: ${problem}. Check certificate-authority.`);
  }
  if (/^(Bad response: 4\d\d|Socks5 Authentication failed)/.test(problem)) {
    return fail("ProxyRefused", `The proxy refused to connect to ${peer}: ${problem}. Check proxy-url.`);
  }
  return fail("Unreachable", `No reply from ${peer}: ${problem}.`, NETWORK.test(code) || UNCODED_NETWORK.test(problem));
}

export function timedOut(label: string, peer: string, timeout: number): ApiError {
  const message = `No complete reply from ${peer} within ${timeout} ms. It may have acted on the request. (${label})`;
  return new ApiError(message, { status: 0, reason: "TimedOut", retryable: true });
}

export function errorCode(error: unknown): string {
  const code = member(error, "code") ?? member(member(error, "cause"), "code");
  return typeof code === "string" ? code : "";
}
