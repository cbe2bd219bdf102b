import { textAt } from "../kubeconfig/entries.js";
import type { KubeConfigLike } from "../kubeconfig/kube-config-like.js";
import type { Target } from "../kubeconfig/target.js";
import { errorCode } from "../no-reply.js";
import { credentialsFailed } from "./credentials-failed.js";
import type { Credentials, TlsIdentity } from "./credentials.js";

/** A KubeConfig does not say when its credentials expire, but it caches them, so asking often is cheap. */
const LIFETIME = 10_000;

const made = new WeakMap<Target, KubeConfigLike>();

/** Adds what a KubeConfig knows: `auth-provider` plugins, and authenticators of the user's own. */
export async function askKubeConfig(target: Target, own: Credentials): Promise<Credentials> {
  const kubeConfig = target.kubeConfig ?? made.get(target) ?? (await makeKubeConfig(target));
  // Once its context is switched, a KubeConfig hands out credentials that are meant for another server.
  const switched =
    kubeConfig.getCurrentCluster()?.server !== target.cluster.server ||
    kubeConfig.getCurrentUser()?.name !== target.user.name;
  if (switched && target.user.authProvider) {
    throw credentialsFailed(
      "The KubeConfig's context has changed since the applier first used it. Make a new applier.",
    );
  }
  if (switched) return own;

  const provider = textAt(target.user.authProvider, "name");
  const options: TlsIdentity & { headers: Record<string, string> } = { headers: {} };
  try {
    await kubeConfig.applyToHTTPSOptions(options);
  } catch (error) {
    const who = provider ? `The auth-provider "${provider}"` : "The KubeConfig";
    const kind = errorCode(error) || (error instanceof Error ? error.name : "unknown error");
    throw credentialsFailed(`${who} gave no credentials (${kind}). Its message is withheld, as it may hold secrets.`);
  }
  const headers = { ...own.headers };
  for (const [name, value] of Object.entries(options.headers)) {
    headers[name.toLowerCase()] = typeof value === "string" ? value.trim() : value;
  }
  const { ca = own.identity.ca, cert = own.identity.cert, key = own.identity.key, pfx, passphrase } = options;
  // Going on would make us an anonymous user, with refusals that do not say why.
  if (provider && !headers.authorization && !cert && !pfx) {
    throw credentialsFailed(
      `The auth-provider "${provider}" gave no credentials: it is unknown, or needs a new login.`,
    );
  }
  return { headers, identity: { ca, cert, key, pfx, passphrase }, renewAt: Date.now() + LIFETIME };
}

/** Importing the package takes most of a second, so it waits until an `auth-provider` needs it. */
async function makeKubeConfig(target: Target): Promise<KubeConfigLike> {
  const { KubeConfig } = await import("@kubernetes/client-node");
  const kubeConfig = new KubeConfig();
  const contexts = [{ name: "current", cluster: target.cluster.name, user: target.user.name }];
  kubeConfig.loadFromOptions({ clusters: [target.cluster], users: [target.user], contexts, currentContext: "current" });
  made.set(target, kubeConfig);
  return kubeConfig;
}
