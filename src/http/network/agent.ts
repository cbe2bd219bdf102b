import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import type { Duplex } from "node:stream";
import { connect } from "node:tls";
import type { Clock } from "../../base/clock.js";
import { addressOf, DIALING, type Route } from "./route.js";
import { proxyTls, serverTls, type TlsChecks, type TlsIdentity } from "./tls.js";
import { openTunnel } from "./tunnel.js";

const POOLING = { ...DIALING, keepAlive: true, keepAliveMsecs: 30_000 };

/** A pool of kept-alive connections along the route. Idle ones do not keep the process running. */
export function createAgent(route: Route, clock: Clock, identity: TlsIdentity = {}, checks: TlsChecks = {}): HttpAgent {
  const { secure, host, proxy } = route;
  const tls = secure ? serverTls(host, identity, checks) : {};
  const agent = secure ? new HttpsAgent({ ...POOLING, ...tls }) : new HttpAgent(POOLING);
  // All its connections are alike, and Node would work out a name for them several times a request.
  Object.assign(agent, { getName: () => "server" });
  if (!proxy) return agent;

  const tlsToProxy = proxy.protocol === "https:" ? proxyTls(addressOf(proxy).host, identity, checks) : {};
  const createConnection = (_options: unknown, done: (error: unknown, socket?: Duplex) => void): void => {
    openTunnel(proxy, route, tlsToProxy, clock)
      .then((socket) => (secure ? connect({ ...tls, host, socket }) : socket))
      .then((socket) => done(null, socket), done);
  };
  return Object.assign(agent, { createConnection });
}

/** Closes a pool's connections as each falls idle. */
export function retireAgent(agent: HttpAgent): void {
  agent.maxFreeSockets = 0;
  dropIdleConnections(agent);
}

export function dropIdleConnections(agent: HttpAgent): void {
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}
