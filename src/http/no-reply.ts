import { types } from "node:util";
import { member } from "../base/json.js";
import { printable } from "../base/printable.js";
import { ApiError } from "./api-error.js";

const UNTRUSTED = /CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$/;
const BROKEN_TLS = /^(EPROTO$|ERR_(SSL|TLS|OSSL)_)/;
/** System errors such as ECONNRESET, and those of Node's HTTP parser and of `fetch`. */
const NETWORK = /^(E(?!RR_)[A-Z_]+$|HPE_|UND_ERR_|ERR_SOCKET_|ERR_STREAM_PREMATURE_CLOSE$)/;
/** The code of an error that stands for a proxy's refusal to open a tunnel. */
export const PROXY_REFUSED = "ERR_PROXY_REFUSED";

/** Explains why a transport rejected. `label` names the request, and `peer` what was being reached. */
export function noReply(label: string, peer: string, error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  const code = errorCode(error);
  const said = (types.isNativeError(error) ? error.message : String(error)).trim();
  const problem = printable(said.replace(/\.$/, "") || code);
  // An error of the SOCKS client that a transport may use carries its options, with the proxy's password.
  const cause = member(error, "options") === undefined ? error : undefined;
  const fail = (reason: string, message: string, retryable = false): ApiError =>
    new ApiError(`${message} (${label})`, { status: 0, reason, details: code ? { code } : {}, retryable, cause });

  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    return fail("TlsFailed", `The certificate of ${peer} is for another name: ${problem}. Check tls-server-name.`);
  }
  if (BROKEN_TLS.test(code)) return fail("TlsFailed", `TLS with ${peer} failed: ${problem}.`);
  if (UNTRUSTED.test(code)) {
    const advice = "Check certificate-authority. Without one, SSL_CERT_FILE or NODE_EXTRA_CA_CERTS may name the CA.";
    return fail("TlsFailed", `The certificate of ${peer} is not trusted: ${problem}. ${advice}`);
  }
  if (code === PROXY_REFUSED) {
    return fail("ProxyRefused", `The proxy refused to connect to ${peer}: ${problem}. Check proxy-url.`);
  }
  return fail("Unreachable", `No reply from ${peer}: ${problem}.`, NETWORK.test(code));
}

export function timedOut(label: string, peer: string, timeout: number): ApiError {
  const message = `No complete reply from ${peer} within ${timeout} ms. It may have acted on the request. (${label})`;
  return new ApiError(message, { status: 0, reason: "TimedOut", retryable: true });
}

export function timedOutUnsent(label: string, problem: string): ApiError {
  const message = `${problem} The request was not sent. (${label})`;
  return new ApiError(message, { status: 0, reason: "TimedOut", retryable: true });
}

export function closed(label: string): ApiError {
  return new ApiError(`The applier is closed. (${label})`, { status: 0, reason: "Closed" });
}

/** It takes no cause, because a parser's error quotes the file, secrets included. */
export function badKubeConfig(problem: string): ApiError {
  return new ApiError(printable(problem), { status: 0, reason: "BadKubeConfig" });
}

/** It takes no cause, because other people's errors quote tokens and the output of plugins. */
export function credentialsFailed(problem: string): ApiError {
  return new ApiError(printable(problem), { status: 0, reason: "CredentialsFailed" });
}

export function errorCode(error: unknown): string {
  const code = member(error, "code") ?? member(member(error, "cause"), "code");
  return typeof code === "string" ? code : "";
}
