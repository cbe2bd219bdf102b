import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { ApiOptions } from "../options.js";
import { badKubeConfig } from "./bad-kube-config.js";
import type { Context } from "./context.js";
import { environmentProxy } from "./environment-proxy.js";
import { inClusterContext } from "./in-cluster.js";
import type { KubeConfigLike } from "./kube-config-like.js";

/** A context, with its addresses parsed. */
export interface Target extends Context {
  readonly url: URL;
  readonly secure: boolean;
  readonly host: string;
  readonly port: number;
  /** The path of the server's URL, with no slash at its end. */
  readonly prefix: string;
  readonly proxy: URL | undefined;
  readonly namespace: string;
}

const NO_CONFIGURATION = "No Kubernetes configuration was found";

export async function loadTarget(options: ApiOptions): Promise<Target> {
  const context = options.kubeConfig ? givenContext(options.kubeConfig) : await findContext(options);
  const { server, proxyUrl } = context.cluster;
  // As for kubectl, an address may leave out its scheme.
  const url = parseUrl("The kubeconfig's server", server.includes("://") ? server : `https://${server}`, [
    "https",
    "http",
  ]);
  const secure = url.protocol === "https:";
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const port = Number(url.port || (secure ? 443 : 80));
  const proxy =
    proxyUrl || (context.proxyFromEnvironment ? environmentProxy(process.env, secure, host, port) : undefined);
  const proxyKey = proxyUrl ? "The kubeconfig's proxy-url" : `The variable ${secure ? "HTTPS" : "HTTP"}_PROXY`;
  return {
    ...context,
    url,
    secure,
    host,
    port,
    prefix: url.pathname.replace(/\/+$/, ""),
    proxy: proxy ? parseUrl(proxyKey, proxy, ["http", "https", "socks5", "socks5h"]) : undefined,
    namespace: context.namespace?.trim() || "default",
  };
}

function givenContext(kubeConfig: KubeConfigLike): Context {
  const cluster = kubeConfig.getCurrentCluster();
  if (!cluster?.server) throw badKubeConfig(`${NO_CONFIGURATION}: the KubeConfig has no current cluster.`);
  // What `loadFromDefault` makes up when it finds nothing.
  if (cluster.name === "cluster" && cluster.server === "http://localhost:8080" && cluster.skipTLSVerify === undefined) {
    throw badKubeConfig(`${NO_CONFIGURATION}: the KubeConfig holds only its fallback address. Set KUBECONFIG.`);
  }
  const namespace = kubeConfig.getContextObject(kubeConfig.getCurrentContext())?.namespace;
  return { cluster, user: kubeConfig.getCurrentUser() ?? {}, namespace, kubeConfig };
}

/** Looks where kubectl does, but never falls back to a default address. */
async function findContext({ kubeConfigFile, context: name }: ApiOptions): Promise<Context> {
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const candidates = listed.length > 0 ? listed : [join(homedir(), ".kube", "config")];
  const files = kubeConfigFile === undefined ? candidates.filter((file) => existsSync(file)) : [kubeConfigFile];
  const fromFiles = files.length > 0 ? (await import("./files.js")).contextFromFiles(files, name) : undefined;
  if (fromFiles) return fromFiles;
  if (kubeConfigFile !== undefined) throw badKubeConfig(`${NO_CONFIGURATION}: ${kubeConfigFile} is empty.`);
  const inCluster = name === undefined ? inClusterContext() : undefined;
  if (inCluster) return inCluster;
  const looked = `${candidates.join(", ")}${listed.length > 0 ? " (from KUBECONFIG)" : ""}`;
  throw badKubeConfig(
    `${NO_CONFIGURATION} in ${looked}, or from a pod's service account. Set KUBECONFIG to a kubeconfig file.`,
  );
}

/** The text stays out of the message, because a URL can hold a password. */
function parseUrl(key: string, text: string, schemes: readonly string[]): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && schemes.includes(url.protocol.slice(0, -1))) return url;
  throw badKubeConfig(`${key} is not a valid URL with one of the schemes ${schemes.join(", ")}.`);
}
