import type { Agent } from "node:http";
import type { AgentOptions } from "node:https";
import { HttpProxyAgent, HttpsProxyAgent } from "hpagent";
import { SocksProxyAgent } from "socks-proxy-agent";

/** Cancelling a request does not reach a tunnel that is still being opened, so the tunnel needs a limit of its own. */
const TUNNEL_TIMEOUT = 15_000;

export function createProxyAgent(proxy: URL, secure: boolean, agentOptions: AgentOptions): Agent {
  const options = { ...agentOptions, timeout: TUNNEL_TIMEOUT };
  if (!proxy.protocol.startsWith("socks")) {
    return secure ? new HttpsProxyAgent({ ...options, proxy }) : new HttpProxyAgent({ ...options, proxy });
  }
  // As with kubectl, the proxy resolves the server's name.
  return new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"), options);
}
