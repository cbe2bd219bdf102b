import type { Clock } from "../../base/clock.js";
import type { Json } from "../../base/json.js";
import type { KubeConfigCluster, KubeConfigLike, KubeConfigUser } from "../kube-config-like.js";

/** A kubeconfig context with its cluster and user looked up, wherever it came from. */
export interface Context {
  readonly cluster: Cluster;
  readonly user: User;
  readonly namespace?: string | undefined;
  /** Set for kubeconfig files, where kubectl heeds HTTPS_PROXY too. A `KubeConfig` never does. */
  readonly proxyFromEnvironment?: boolean | undefined;
  /** The user's own `KubeConfig`, which may know ways to authenticate that we do not. */
  readonly kubeConfig?: KubeConfigLike | undefined;
}

/** Adds what kubectl reads and a `KubeConfig` drops. */
export interface Cluster extends KubeConfigCluster {
  readonly disableCompression?: boolean | undefined;
  /** The extension that is meant for an `exec` plugin. */
  readonly execExtension?: Json | undefined;
}

/** Adds what kubectl reads and a `KubeConfig` drops. */
export interface User extends KubeConfigUser {
  readonly tokenFile?: string | undefined;
  /** Headers for `as-groups`, `as-uid` and `as-user-extra`. */
  readonly impersonation?: Readonly<Record<string, string[]>> | undefined;
  readonly authProviderStore?: AuthProviderStore | undefined;
}

/** Where the `config` of an `auth-provider` is kept. Other programs read and renew its tokens too. */
export interface AuthProviderStore {
  read(): Json | undefined;
  /** Gives new values to keys that it has. */
  update(values: Readonly<Record<string, string>>, clock: Clock): Promise<void>;
}
