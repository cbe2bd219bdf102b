import { BlockList, isIP } from "node:net";

const LOOPBACK = ["127.0.0.0/8", "::1"];

/** The proxy that HTTPS_PROXY or HTTP_PROXY names for a host, unless it is loopback or NO_PROXY exempts it. */
export function environmentProxy(
  env: NodeJS.ProcessEnv,
  secure: boolean,
  host: string,
  port: number,
): string | undefined {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const proxy = read(secure ? "HTTPS_PROXY" : "HTTP_PROXY");
  if (!proxy || host === "localhost") return undefined;
  const exemptions = [...LOOPBACK, ...read("NO_PROXY").toLowerCase().split(",")];
  if (exemptions.some((entry) => covers(entry.trim(), host, port))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

/** An entry is `*`, a CIDR block, or an address or domain with an optional port. `.a.b` covers only subdomains. */
function covers(entry: string, host: string, port: number): boolean {
  if (entry === "*") return true;
  const [, inBrackets, plain, onlyPort] = /^(?:\[(.*)\]|([^:]*)):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== undefined && Number(onlyPort) !== port) return false;
  const [name = "", bits] = (inBrackets ?? plain ?? entry).replace(/^\*(?=\.)/, "").split("/");
  if (!isIP(name)) return name !== "" && (host === name || host.endsWith(name.startsWith(".") ? name : `.${name}`));

  const [family, width] = isIP(name) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const prefix = bits === undefined ? width : /^\d+$/.test(bits) ? Number(bits) : Infinity;
  if (prefix > width || isIP(host) !== isIP(name)) return false;
  const block = new BlockList();
  block.addSubnet(name, prefix, family);
  return block.check(host, family);
}
