import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import { withDeadline, type Clock } from "../../base/clock.js";
import { isObject, member, type JsonObject } from "../../base/json.js";
import { tryParseJson } from "../../base/json-text.js";
import type { User } from "../kubeconfig/context.js";
import { textAt } from "../kubeconfig/entries.js";
import { createAgent } from "../network/agent.js";
import { basicAuthorization, routeTo } from "../network/route.js";
import { credentialsFailed, errorCode } from "../no-reply.js";
import { EXPIRY_MARGIN, FILE_LIFETIME, readPem, renewalTime, type Login } from "./login.js";

type Tokens = Readonly<Record<"id-token" | "refresh-token", string>>;
type Fields = Record<string, string>;

interface Answer {
  readonly status: number;
  readonly body: unknown;
}

const PROVIDER = 'The auth-provider "oidc"';
const ISSUER_TIMEOUT = 30_000;

/** By refresh token. An issuer may honour one only once, so appliers that share a kubeconfig share its use. */
const refreshing = new Map<string, Promise<Tokens>>();

/** The `oidc` auth-provider: the stored ID token, refreshed and stored again when it expires. */
export async function oidcLogin(user: User, clock: Clock): Promise<Login> {
  const config = member(user.authProvider, "config");
  if (!isObject(config)) throw credentialsFailed(`${PROVIDER} has no config.`);
  // kubectl, or a new login, may have renewed the tokens since the file was read.
  const stored = user.authProviderStore?.read();
  if (expiryOf(stored) > expiryOf(config)) Object.assign(config, stored);
  const refreshToken = textAt(config, "refresh-token");
  const now = clock.date().getTime();
  if (refreshToken && expiryOf(config) - EXPIRY_MARGIN < now) {
    const refresh = refreshing.get(refreshToken) ?? refreshAndStore(config, refreshToken, user, clock);
    refreshing.set(refreshToken, refresh);
    Object.assign(config, await refresh.finally(() => refreshing.delete(refreshToken)));
  } else if (expiryOf(config) < now) {
    throw credentialsFailed(`${PROVIDER} has no id-token that is valid, and no refresh-token. Log in again.`);
  }
  const renewAt = Math.min(renewalTime(expiryOf(config), clock), now + FILE_LIFETIME);
  return { token: textAt(config, "id-token"), renewAt };
}

/** When the ID token expires, in milliseconds since 1970. 0 if there is none, or it does not say. */
function expiryOf(config: unknown): number {
  const [, payload = ""] = textAt(config, "id-token")?.split(".") ?? [];
  const expiry = member(tryParseJson(Buffer.from(payload, "base64url").toString()), "exp");
  return Number(expiry) * 1000 || 0;
}

/** It takes no signal: a refresh that is abandoned half way would lose the only valid refresh token. */
async function refreshAndStore(config: JsonObject, refreshToken: string, user: User, clock: Clock): Promise<Tokens> {
  const tokens = await refresh(config, refreshToken, clock);
  await user.authProviderStore?.update(tokens, clock).catch((error: unknown) => {
    const problem = `The refreshed OIDC tokens could not be saved in the kubeconfig (${errorCode(error)}).`;
    process.emitWarning(`${problem} Other programs may need a new login.`);
  });
  return tokens;
}

async function refresh(config: JsonObject, refreshToken: string, clock: Clock): Promise<Tokens> {
  const issuer = textAt(config, "idp-issuer-url");
  const clientId = textAt(config, "client-id");
  if (!issuer || !clientId) throw credentialsFailed(`${PROVIDER} needs idp-issuer-url and client-id to refresh.`);
  const caKey = "idp-certificate-authority";
  const ca = readPem(caKey, textAt(config, `${caKey}-data`), textAt(config, caKey));

  const ask = (address: string, form?: Fields, headers?: Fields): Promise<Answer> =>
    withDeadline(clock, ISSUER_TIMEOUT, undefined, (signal) =>
      askIssuer(address, { ca, clock, signal }, form, headers),
    );

  const discovery = await ask(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`);
  const endpoint = textAt(discovery.body, "token_endpoint");
  if (!endpoint) throw credentialsFailed(`${PROVIDER} found no token_endpoint at its issuer (${discovery.status}).`);

  // Issuers differ in where they want the client's name and secret. Like kubectl, try the header and then the form.
  const grant = { grant_type: "refresh_token", refresh_token: refreshToken };
  const secret = textAt(config, "client-secret") ?? "";
  const authorization = basicAuthorization(encodeURIComponent(clientId), encodeURIComponent(secret));
  let answer = await ask(endpoint, grant, { authorization });
  if (answer.status !== 200) {
    answer = await ask(endpoint, { ...grant, client_id: clientId, ...(secret && { client_secret: secret }) });
  }
  const idToken = textAt(answer.body, "id_token");
  if (idToken) return { "id-token": idToken, "refresh-token": textAt(answer.body, "refresh_token") ?? refreshToken };
  // Only the standard's own codes are quoted: an issuer's other words may hold the token.
  const code = /^(invalid|unauthorized|unsupported)_[a-z_]+$/.exec(textAt(answer.body, "error") ?? "")?.[0];
  throw credentialsFailed(
    `${PROVIDER} got no id_token for its refresh-token (${code ?? answer.status}). Log in again.`,
  );
}

/** `fetch` would not do: it can be given neither a CA nor a proxy. */
async function askIssuer(
  address: string,
  { ca, clock, signal }: { ca: string | undefined; clock: Clock; signal: AbortSignal },
  form?: Fields,
  headers?: Fields,
): Promise<Answer> {
  const route = routeTo("The OIDC issuer's address", address, { proxyFromEnvironment: true });
  const agent = createAgent(route, clock, { ca });
  try {
    const request = (route.secure ? httpsRequest : httpRequest)(route.url, {
      agent,
      method: form ? "POST" : "GET",
      headers: { ...headers, ...(form && { "content-type": "application/x-www-form-urlencoded" }) },
      signal,
    });
    request.end(form && new URLSearchParams(form).toString());
    const [response] = (await once(request, "response")) as [IncomingMessage];
    request.on("error", (error) => response.destroy(error));
    return { status: response.statusCode ?? 0, body: tryParseJson(await text(response)) };
  } catch (error) {
    const advice = "Check idp-issuer-url and idp-certificate-authority.";
    throw credentialsFailed(`${PROVIDER} could not reach ${route.url.origin} (${errorCode(error)}). ${advice}`);
  } finally {
    agent.destroy();
  }
}
