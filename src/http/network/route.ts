import { badKubeConfig } from "../no-reply.js";
import { environmentProxy } from "./environment-proxy.js";

export interface Address {
  readonly secure: boolean;
  /** An IPv6 address has no brackets here. */
  readonly host: string;
  readonly port: number;
}

/** Where a server is, and the proxy that leads to it. */
export interface Route extends Address {
  readonly url: URL;
  readonly proxy: URL | undefined;
}

export interface ProxyChoice {
  readonly proxyUrl?: string | undefined;
  /** Whether HTTPS_PROXY and its kin count where there is no `proxyUrl`. */
  readonly proxyFromEnvironment?: boolean | undefined;
}

/**
 * Node gives up on each but the last of a host's addresses after 250 ms, which a distant server cannot meet
 * (nodejs/node#54359). This also allows for one lost packet.
 */
export const DIALING = { autoSelectFamilyAttemptTimeout: 2000 };

const DEFAULT_PORTS: Readonly<Record<string, number>> = { "http:": 80, "https:": 443 };
const SOCKS_PORT = 1080;
const PROXY_SCHEMES = ["http", "https", "socks5", "socks5h"];

/** `what` names the address in errors. */
export function routeTo(what: string, address: string, { proxyUrl, proxyFromEnvironment }: ProxyChoice): Route {
  const url = parseUrl(what, address, ["https", "http"]);
  const { secure, host, port } = addressOf(url);
  const fromEnvironment = proxyFromEnvironment ? environmentProxy(process.env, secure, host, port) : undefined;
  let proxy: URL | undefined;
  if (proxyUrl) proxy = parseUrl("The kubeconfig's proxy-url", proxyUrl, PROXY_SCHEMES);
  else if (fromEnvironment) {
    proxy = parseUrl(`The variable ${secure ? "HTTPS" : "HTTP"}_PROXY`, fromEnvironment, PROXY_SCHEMES);
  }
  return { url, secure, host, port, proxy };
}

export function addressOf({ protocol, hostname, port }: URL): Address {
  return {
    secure: protocol === "https:",
    host: withoutBrackets(hostname),
    port: Number(port || (DEFAULT_PORTS[protocol] ?? SOCKS_PORT)),
  };
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}

/** The value of an `Authorization` header. */
export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

/** The text stays out of the message, because a URL can hold a password. */
function parseUrl(what: string, text: string, schemes: readonly string[]): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && schemes.includes(url.protocol.slice(0, -1))) return url;
  throw badKubeConfig(`${what} is not a valid URL with one of the schemes ${schemes.join(", ")}.`);
}
