import { existsSync, readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import type { KubeConfigLike } from "../kube-config-like.js";
import { routeTo, type Route } from "../network/route.js";
import { badKubeConfig } from "../no-reply.js";
import type { ApiOptions } from "../options.js";
import type { Context } from "./context.js";

/** A context, with its addresses parsed. */
export interface Target extends Context, Route {
  /** The path of the server's URL, with no slash at its end. */
  readonly prefix: string;
  readonly namespace: string;
}

/** Which configuration to use. With none of these, it is the one that kubectl would use. */
export type TargetChoice = Pick<ApiOptions, "kubeConfig" | "kubeConfigFile" | "context">;

const NO_CONFIGURATION = "No Kubernetes configuration was found";
const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

export async function loadTarget(choice: TargetChoice): Promise<Target> {
  const context = choice.kubeConfig ? givenContext(choice.kubeConfig) : await findContext(choice);
  const { cluster, proxyFromEnvironment } = context;
  const proxyChoice = { proxyUrl: cluster.proxyUrl, proxyFromEnvironment };
  const route = routeTo("The kubeconfig's server", serverUrl(context), proxyChoice);
  const prefix = route.url.pathname.replace(/\/+$/, "");
  return { ...context, ...route, prefix, namespace: context.namespace?.trim() || "default" };
}

/** To kubectl, an address with no scheme is plain HTTP. Beside TLS settings it can only have been meant as HTTPS. */
function serverUrl({ cluster, user }: Context): string {
  if (cluster.server.includes("://")) return cluster.server;
  const { caData, caFile, skipTLSVerify, tlsServerName } = cluster;
  const secure = [caData, caFile, skipTLSVerify, tlsServerName, user.certData, user.certFile].some(Boolean);
  return `${secure ? "https" : "http"}://${cluster.server}`;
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
async function findContext({ kubeConfigFile, context: name }: TargetChoice): Promise<Context> {
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const candidates = listed.length > 0 ? listed : [join(homedir(), ".kube", "config")];
  const files = kubeConfigFile === undefined ? candidates.filter((file) => existsSync(file)) : [kubeConfigFile];
  const pod = podContext();
  if (files.length > 0) {
    // A pod has no use for the YAML parser.
    const { contextFromFiles } = await import("./files.js");
    const paths = files.map((file) => resolve(file));
    const context = contextFromFiles(paths, name);
    if (context) return { ...context, namespace: context.namespace ?? pod?.namespace };
  }
  if (kubeConfigFile !== undefined) throw badKubeConfig(`${NO_CONFIGURATION}: ${kubeConfigFile} is empty.`);
  if (pod && name === undefined) return pod;
  const looked = `${candidates.join(", ")}${listed.length > 0 ? " (from KUBECONFIG)" : ""}`;
  throw badKubeConfig(
    `${NO_CONFIGURATION} in ${looked}, or from a pod's service account. Set KUBECONFIG to a kubeconfig file.`,
  );
}

/** The pod's service account, if this is a pod that has one. */
function podContext(): Context | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = process.env;
  const tokenFile = `${SERVICE_ACCOUNT}/token`;
  const namespaceFile = `${SERVICE_ACCOUNT}/namespace`;
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  return {
    cluster: { server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`, caFile: `${SERVICE_ACCOUNT}/ca.crt` },
    user: { tokenFile },
    namespace: POD_NAMESPACE || (existsSync(namespaceFile) ? readFileSync(namespaceFile, "utf8") : undefined),
  };
}
