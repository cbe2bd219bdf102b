import type { KubeConfigCluster, KubeConfigLike, KubeConfigUser } from "./kube-config-like.js";

/** A kubeconfig context with its cluster and user looked up, wherever it came from. */
export interface Context {
  readonly cluster: KubeConfigCluster;
  readonly user: User;
  readonly namespace?: string | undefined;
  /** Set for kubeconfig files, where kubectl heeds HTTPS_PROXY too. @kubernetes/client-node never does. */
  readonly proxyFromEnvironment?: boolean | undefined;
  /** The user's own `KubeConfig`, which may know ways to authenticate that we do not. */
  readonly kubeConfig?: KubeConfigLike | undefined;
}

/** Adds what kubectl reads and @kubernetes/client-node drops. */
export interface User extends KubeConfigUser {
  readonly tokenFile?: string | undefined;
  /** Headers for `as-groups`, `as-uid` and `as-user-extra`. */
  readonly impersonation?: Readonly<Record<string, string | string[]>> | undefined;
}
