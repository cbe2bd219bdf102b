import { unescape } from "node:querystring";
import { types } from "node:util";
import type { Clock } from "../../base/clock.js";
import { member } from "../../base/json.js";
import { textAt } from "../kubeconfig/entries.js";
import type { KubeConfigLike } from "../kube-config-like.js";
import type { Target } from "../kubeconfig/target.js";
import type { TlsIdentity } from "../network/tls.js";
import { basicAuthorization } from "../network/route.js";
import { credentialsFailed, errorCode } from "../no-reply.js";
import { FILE_LIFETIME, readPem, readSecretFile, type Login } from "./login.js";
import { oidcLogin } from "./oidc.js";
import { cloudProviderLogin, execLogin } from "./plugins.js";

type Headers = Record<string, string | string[]>;

export interface Credentials extends Pick<Login, "renewAt" | "expiresAt"> {
  /** Names are in lower case. */
  readonly headers: Readonly<Headers>;
  readonly identity: TlsIdentity;
}

/** A KubeConfig does not say when its credentials expire, but it caches them, so asking often is cheap. */
const KUBE_CONFIG_LIFETIME = 10_000;

export async function fetchCredentials(target: Target, clock: Clock, signal: AbortSignal): Promise<Credentials> {
  const { user, url, secure, cluster } = target;
  const headers: Headers = { ...user.impersonation };
  if (user.impersonateUser) headers["impersonate-user"] = user.impersonateUser;
  if (url.username) headers.authorization = basicAuthorization(unescape(url.username), unescape(url.password));

  // A user's credentials are not sent in the clear, unless TLS checks are waived.
  const own = secure || cluster.skipTLSVerify ? await userCredentials(target, clock, signal) : undefined;
  Object.assign(headers, own?.headers);
  for (const [name, value] of Object.entries(headers)) {
    if (/\p{Cc}/u.test(String(value))) throw credentialsFailed(`The ${name} header would hold a control character.`);
  }
  return { headers, identity: own?.identity ?? {}, renewAt: own?.renewAt ?? Infinity, expiresAt: own?.expiresAt };
}

async function userCredentials(target: Target, clock: Clock, signal: AbortSignal): Promise<Credentials> {
  const { cluster, user, kubeConfig } = target;
  const provider = textAt(user.authProvider, "name");
  const providerConfig = member(user.authProvider, "config");
  const tokenFile = user.tokenFile ?? textAt(providerConfig, "tokenFile");
  const exec = user.exec ?? member(providerConfig, "exec");
  const ca = readPem("certificate-authority", cluster.caData, cluster.caFile);
  const now = clock.date().getTime();
  const stored: Login = {
    token: tokenFile ? readToken(tokenFile, user.token) : user.token,
    cert: readPem("client-certificate", user.certData, user.certFile),
    key: readPem("client-key", user.keyData, user.keyFile),
    renewAt: now + FILE_LIFETIME,
  };
  const from = (login: Login): Credentials => credentialsOf(target, ca, { ...stored, ...login });

  if (exec && !stored.token && !stored.cert) return from(await execLogin(exec, cluster, ca, clock, signal));
  if (exec || tokenFile) return from(stored);
  if (provider === "oidc" && !stored.token) return from(await oidcLogin(user, clock));
  if (kubeConfig) return requireLogin(provider, await askKubeConfig(kubeConfig, target, from(stored), now));
  if ((provider === "gcp" || provider === "azure") && !stored.token) {
    return from(await cloudProviderLogin(provider, providerConfig, clock, signal));
  }
  return requireLogin(provider, from(stored));
}

/** As with kubectl, a `token` stands in for a file that cannot be read or is empty. */
function readToken(file: string, fallback: string | undefined): string {
  try {
    const token = readSecretFile("token file", file).trim();
    if (!token) throw credentialsFailed(`The token file ${file} is empty.`);
    return token;
  } catch (error) {
    if (fallback) return fallback;
    throw error;
  }
}

function credentialsOf({ user }: Target, ca: string | undefined, { token, cert, key, ...times }: Login): Credentials {
  if (cert && !key) throw credentialsFailed("The kubeconfig's client certificate needs its key.");
  const headers: Headers = {};
  if (token) headers.authorization = `Bearer ${token.trim()}`;
  else if (user.username) headers.authorization = basicAuthorization(user.username, user.password ?? "");
  return { headers, identity: { ca, cert, key }, ...times };
}

/** Adds what the user's KubeConfig knows: its auth-providers, and authenticators of the user's own. */
async function askKubeConfig(
  kubeConfig: KubeConfigLike,
  target: Target,
  own: Credentials,
  now: number,
): Promise<Credentials> {
  // Once its context is switched, a KubeConfig hands out credentials that are meant for another server.
  const switched =
    kubeConfig.getCurrentCluster()?.server !== target.cluster.server ||
    kubeConfig.getCurrentUser()?.name !== target.user.name;
  if (switched) {
    if (!target.user.authProvider) return own;
    throw credentialsFailed("The KubeConfig's context has changed since its first use. Make a new applier.");
  }

  const options: TlsIdentity & { headers: Headers } = { headers: {} };
  try {
    await kubeConfig.applyToHTTPSOptions(options);
  } catch (error) {
    const kind = errorCode(error) || (types.isNativeError(error) ? error.name : "unknown error");
    throw credentialsFailed(
      `The KubeConfig gave no credentials (${kind}). Its message is withheld, as it may hold secrets.`,
    );
  }
  const headers = { ...own.headers };
  for (const [name, value] of Object.entries(options.headers)) {
    headers[name.toLowerCase()] = typeof value === "string" ? value.trim() : value;
  }
  const { ca = own.identity.ca, cert = own.identity.cert, key = own.identity.key, pfx, passphrase } = options;
  return { headers, identity: { ca, cert, key, pfx, passphrase }, renewAt: now + KUBE_CONFIG_LIFETIME };
}

/** Going on without what an auth-provider should give would make us anonymous, with refusals that do not say why. */
function requireLogin(provider: string | undefined, credentials: Credentials): Credentials {
  const { headers, identity } = credentials;
  if (!provider || headers.authorization || identity.cert || identity.pfx) return credentials;
  throw credentialsFailed(`The auth-provider "${provider}" gave no credentials: it is unknown, or needs a new login.`);
}
