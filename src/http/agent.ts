import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent, type AgentOptions } from "node:https";
import { isIP } from "node:net";
import { createSecureContext } from "node:tls";
import type { TlsIdentity } from "./credentials/credentials.js";
import { errorCode } from "./no-reply.js";
import { badKubeConfig } from "./kubeconfig/bad-kube-config.js";
import type { Target } from "./kubeconfig/target.js";

/** A pool of kept-alive connections to the target. Idle ones do not keep the process running. */
export async function createAgent(target: Target, identity: TlsIdentity): Promise<HttpAgent> {
  const { secure, proxy } = target;
  const pooling = { keepAlive: true, keepAliveMsecs: 30_000 };
  const options = secure ? { ...pooling, ...tlsOptions(target, identity) } : pooling;
  const agent = proxy
    ? (await import("./proxy-agent.js")).createProxyAgent(proxy, secure, options)
    : new (secure ? HttpsAgent : HttpAgent)(options);
  // All connections are alike. Naming them takes time, and the SOCKS agent's names never match, so it would reuse none.
  return Object.assign(agent, { getName: () => "server" });
}

function tlsOptions({ cluster, host }: Target, identity: TlsIdentity): AgentOptions {
  try {
    return {
      // Made once, not for each connection. kubectl trusts any certificate in the CA bundle, not only a root.
      secureContext: createSecureContext({ ...identity, allowPartialTrustChain: true }),
      rejectUnauthorized: !cluster.skipTLSVerify,
      servername: cluster.tlsServerName || (isIP(host) ? "" : host),
    };
  } catch (error) {
    throw badKubeConfig(`The client certificate and key cannot be used (${errorCode(error)}).`);
  }
}

/** Closes a pool's connections as each falls idle. */
export function retireAgent(agent: HttpAgent): void {
  agent.maxFreeSockets = 0;
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}
