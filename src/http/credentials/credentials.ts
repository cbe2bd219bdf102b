import { readFileSync } from "node:fs";
import type { SecureContextOptions } from "node:tls";
import { member } from "../../base/json.js";
import { textAt } from "../kubeconfig/entries.js";
import type { Target } from "../kubeconfig/target.js";
import { errorCode } from "../no-reply.js";
import { credentialsFailed } from "./credentials-failed.js";
import { askKubeConfig } from "./kube-config-credentials.js";

export type TlsIdentity = Pick<SecureContextOptions, "ca" | "cert" | "key" | "pfx" | "passphrase">;

export interface Credentials {
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly identity: TlsIdentity;
  /** As `Date.now()` counts. */
  readonly renewAt: number;
}

/** Files are read again this often, as by kubectl. A 401 does not wait for it. */
const FILE_LIFETIME = 60_000;

export async function fetchCredentials(target: Target, signal: AbortSignal): Promise<Credentials> {
  const { cluster, user, secure } = target;
  // kubectl sends no credentials in the clear; @kubernetes/client-node does once TLS checks are waived.
  if (!secure && !cluster.skipTLSVerify) return { headers: {}, identity: {}, renewAt: Infinity };

  const providerConfig = member(user.authProvider, "config");
  const tokenFile = user.tokenFile ?? textAt(providerConfig, "tokenFile");
  const exec = user.exec ?? member(providerConfig, "exec");
  const ca = readPem("certificate-authority", cluster.caData, cluster.caFile);
  let cert = readPem("client-certificate", user.certData, user.certFile);
  let key = readPem("client-key", user.keyData, user.keyFile);
  let token = tokenFile ? readSecret("token file", tokenFile) : user.token;
  if (tokenFile && !token?.trim()) throw credentialsFailed(`The token file ${tokenFile} is empty.`);
  let renewAt = Date.now() + FILE_LIFETIME;
  if (exec && !token && !cert) {
    const { runExecPlugin } = await import("./exec-plugin.js");
    ({ token, cert, key, renewAt } = await runExecPlugin(exec, cluster, ca, signal));
  }

  const headers: Record<string, string | string[]> = { ...user.impersonation };
  if (user.impersonateUser) headers["impersonate-user"] = user.impersonateUser;
  if (token) headers.authorization = `Bearer ${token.trim()}`;
  else if (user.username) {
    headers.authorization = `Basic ${Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64")}`;
  }
  if (cert && !key) throw credentialsFailed("The kubeconfig's client certificate needs its key.");
  const own = { headers, identity: { ca, cert, key }, renewAt };
  const ask = !exec && !tokenFile && (target.kubeConfig || user.authProvider);
  const credentials = ask ? await askKubeConfig(target, own) : own;
  for (const [name, value] of Object.entries(credentials.headers)) {
    if (/\p{Cc}/u.test(String(value))) throw credentialsFailed(`The ${name} header would hold a control character.`);
  }
  return credentials;
}

function readPem(what: string, data: string | undefined, file: string | undefined): string | undefined {
  const text = data ? Buffer.from(data, "base64").toString() : file ? readSecret(what, file) : undefined;
  if (text === undefined || text.includes("-----BEGIN ")) return text;
  throw credentialsFailed(`The ${what}${data ? "-data is not base64 of" : ` ${file} is not`} PEM text.`);
}

function readSecret(what: string, file: string): string {
  // Pasted in place of a file's name, a key would be quoted in the message below.
  if (/-----BEGIN |LS0tLS1CRUdJTi/.test(file))
    throw credentialsFailed(`The ${what} must name a file, not hold its contents.`);
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    throw credentialsFailed(`Cannot read the ${what} ${file} (${errorCode(error)}).`);
  }
}
