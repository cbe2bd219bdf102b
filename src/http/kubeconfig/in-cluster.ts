import { existsSync, readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import type { Context } from "./context.js";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The pod's service account, if this is a pod that has one. */
export function inClusterContext(): Context | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = process.env;
  const [tokenFile, namespaceFile] = [`${SERVICE_ACCOUNT}/token`, `${SERVICE_ACCOUNT}/namespace`];
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  return {
    cluster: { server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`, caFile: `${SERVICE_ACCOUNT}/ca.crt` },
    user: { tokenFile },
    namespace: POD_NAMESPACE || (existsSync(namespaceFile) ? readFileSync(namespaceFile, "utf8") : undefined),
  };
}
