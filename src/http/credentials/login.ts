import { readFileSync } from "node:fs";
import { credentialsFailed, errorCode } from "../no-reply.js";

/** What one way of logging in gives: a token, or a certificate and its key. */
export interface Login {
  readonly token?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** As `Date.now()` counts. */
  readonly renewAt: number;
}

/** Files are read again this often, as by kubectl. A 401 does not wait for it. */
export const FILE_LIFETIME = 60_000;
/** A token is renewed this long before it expires, or half way through a shorter life. */
export const EXPIRY_MARGIN = 10_000;
/** With a wrong clock every token looks expired, which must not mean a login for each request. */
const SHORTEST_LIFE = 1000;

/** When to renew a credential. With no expiry (NaN), it lasts until the server refuses it. */
export function renewalTime(expiresAt: number): number {
  const life = expiresAt - Date.now();
  return Number.isNaN(life) ? Infinity : Date.now() + Math.max(life - EXPIRY_MARGIN, life / 2, SHORTEST_LIFE);
}

/** A certificate or key that a kubeconfig holds as base64, or names the file of. */
export function readPem(what: string, data: string | undefined, file: string | undefined): string | undefined {
  if (data) return checkedPem(Buffer.from(data, "base64").toString(), `The ${what}-data is not base64 of PEM text.`);
  return file ? checkedPem(readSecretFile(what, file), `The ${what} ${file} is not PEM text.`) : undefined;
}

function checkedPem(text: string, problem: string): string {
  if (!text.includes("-----BEGIN ")) throw credentialsFailed(problem);
  return text;
}

export function readSecretFile(what: string, file: string): string {
  // Pasted in place of a file's name, a key would be quoted in the message below.
  if (/-----BEGIN |LS0tLS1CRUdJTi/.test(file)) {
    throw credentialsFailed(`The ${what} must name a file, not hold its contents.`);
  }
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    throw credentialsFailed(`Cannot read the ${what} ${file} (${errorCode(error)}).`);
  }
}

/** Undefined for text that is not JSON. The parser's error would quote it, secrets included. */
export function parseSecretJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
