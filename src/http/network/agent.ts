import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import { checkServerIdentity, connect, createSecureContext } from "node:tls";
import type { ConnectionOptions, SecureContextOptions } from "node:tls";
import { badKubeConfig, errorCode } from "../no-reply.js";
import { withoutBrackets, type Route } from "./route.js";
import { defaultAuthorities } from "./trust.js";
import { openTunnel } from "./tunnel.js";

/** Whom we trust, and who we are. */
export type TlsIdentity = Pick<SecureContextOptions, "ca" | "cert" | "key" | "pfx" | "passphrase">;

/** How the server's certificate is checked. */
export interface TlsChecks {
  readonly skipTLSVerify?: boolean | undefined;
  readonly tlsServerName?: string | undefined;
}

const KEEP_ALIVE = { keepAlive: true, keepAliveMsecs: 30_000 };

/** Made once for all connections, which then share the parsed certificates. Empty for plain HTTP. */
export function tlsOptions(route: Route, identity: TlsIdentity, checks: TlsChecks = {}): ConnectionOptions {
  if (!route.secure) return {};
  const name = withoutBrackets(checks.tlsServerName || route.host);
  const ca = identity.ca ?? (checks.skipTLSVerify ? undefined : defaultAuthorities());
  try {
    return {
      // kubectl trusts any certificate in the CA bundle, not only a root.
      secureContext: createSecureContext({ ...identity, ca, allowPartialTrustChain: true }),
      rejectUnauthorized: !checks.skipTLSVerify,
      // An address may not be sent as the server's name, but the certificate is still checked against it.
      servername: isIP(name) ? "" : name,
      checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
    };
  } catch (error) {
    throw badKubeConfig(`The client certificate and key cannot be used (${errorCode(error)}).`);
  }
}

/** A pool of kept-alive connections along the route. Idle ones do not keep the process running. */
export function createAgent(route: Route, tls: ConnectionOptions): HttpAgent {
  const { secure, host, proxy } = route;
  const agent = secure ? new HttpsAgent({ ...KEEP_ALIVE, ...tls }) : new HttpAgent(KEEP_ALIVE);
  // All its connections are alike, and Node would work out a name for them several times a request.
  Object.assign(agent, { getName: () => "server" });
  if (!proxy) return agent;

  const authorities = proxy.protocol === "https:" ? defaultAuthorities() : undefined;
  const createConnection = (_options: unknown, done: (error: unknown, socket?: Duplex) => void): void => {
    openTunnel(proxy, route, authorities)
      .then((socket) => (secure ? connect({ ...tls, host, socket }) : socket))
      .then((socket) => done(null, socket), done);
  };
  return Object.assign(agent, { createConnection });
}

/** Closes a pool's connections as each falls idle. */
export function retireAgent(agent: HttpAgent): void {
  agent.maxFreeSockets = 0;
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}
