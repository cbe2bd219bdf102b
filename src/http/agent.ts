import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent, type AgentOptions } from "node:https";
import { createSecureContext } from "node:tls";
import type { TlsIdentity } from "./credentials/credentials.js";
import { errorCode } from "./no-reply.js";
import { badKubeConfig } from "./kubeconfig/bad-kube-config.js";
import type { Target } from "./kubeconfig/target.js";

/** More requests than this wait for a connection, which is cheaper for both ends than a handshake each. */
const MAX_CONNECTIONS = 64;

/** A pool of kept-alive connections to the target. Idle ones do not keep the process running. */
export async function createAgent({ url, proxy, cluster }: Target, identity: TlsIdentity): Promise<HttpAgent> {
  const secure = url.protocol === "https:";
  const options: AgentOptions = { keepAlive: true, keepAliveMsecs: 30_000, maxSockets: MAX_CONNECTIONS };
  if (secure) {
    try {
      // Made once: given PEM text, an agent parses it for each connection and copies it for each request.
      // kubectl trusts any certificate in the CA bundle, not only a root.
      options.secureContext = createSecureContext({ ...identity, allowPartialTrustChain: true });
    } catch (error) {
      throw badKubeConfig(`The client certificate and key cannot be used (${errorCode(error)}).`);
    }
    options.rejectUnauthorized = !cluster.skipTLSVerify;
    if (cluster.tlsServerName) options.servername = cluster.tlsServerName;
  }
  if (!proxy) return secure ? new HttpsAgent(options) : new HttpAgent(options);
  const { createProxyAgent } = await import("./proxy-agent.js");
  return createProxyAgent(proxy, secure, options);
}

/** Closes a pool's connections as each falls idle. */
export function retireAgent(agent: HttpAgent): void {
  agent.maxFreeSockets = 0;
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}
