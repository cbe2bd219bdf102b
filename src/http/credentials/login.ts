import { readFileSync } from "node:fs";
import type { Clock } from "../../base/clock.js";
import { credentialsFailed, errorCode } from "../no-reply.js";

/** What one way of logging in gives: a token, or a certificate and its key. */
export interface Login {
  readonly token?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** In milliseconds since 1970. */
  readonly renewAt: number;
  /** Given where renewing may be slow. Until then the credential serves while it is being renewed. */
  readonly expiresAt?: number | undefined;
}

/** Files are read again this often, as by kubectl. A 401 does not wait for it. */
export const FILE_LIFETIME = 60_000;
/** A token is renewed this long before it expires, or half way through a shorter life. */
export const EXPIRY_MARGIN = 10_000;
/** With a wrong clock every token looks expired, which must not mean a login for each request. */
const SHORTEST_LIFE = 1000;

/** When to renew a credential. With no expiry (NaN), it lasts until the server refuses it. */
export function renewalTime(expiresAt: number, clock: Clock): number {
  const now = clock.date().getTime();
  const life = expiresAt - now;
  return Number.isNaN(life) ? Infinity : now + Math.max(life - EXPIRY_MARGIN, life / 2, SHORTEST_LIFE);
}

/** A certificate or key that a kubeconfig holds as base64, or names the file of. */
export function readPem(what: string, data: string | undefined, file: string | undefined): string | undefined {
  const text = data ? Buffer.from(data, "base64").toString() : file ? readSecretFile(what, file) : undefined;
  if (text === undefined || text.includes("-----BEGIN ")) return text;
  throw credentialsFailed(
    data ? `The ${what}-data is not base64 of PEM text.` : `The ${what} ${file} is not PEM text.`,
  );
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
