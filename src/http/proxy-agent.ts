import type { Agent } from "node:http";
import type { AgentOptions } from "node:https";
import { HttpProxyAgent, HttpsProxyAgent } from "hpagent";
import { SocksProxyAgent } from "socks-proxy-agent";

export function createProxyAgent(proxy: URL, secure: boolean, options: AgentOptions): Agent {
  if (proxy.protocol.startsWith("socks")) return new SocksProxyAgent(proxy, options);
  return secure ? new HttpsProxyAgent({ ...options, proxy }) : new HttpProxyAgent({ ...options, proxy });
}
