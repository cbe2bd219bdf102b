/** The part of @kubernetes/client-node's `KubeConfig` that an applier uses. Versions 1.x and 2.x both fit. */
export interface KubeConfigLike {
  getCurrentContext(): string;
  getContextObject(name: string): { readonly namespace?: string | undefined } | null | undefined;
  getCurrentCluster(): KubeConfigCluster | null | undefined;
  getCurrentUser(): KubeConfigUser | null | undefined;
  /** Adds credentials to options for `https.request`. */
  applyToHTTPSOptions(options: object): Promise<void>;
}

/** A kubeconfig's cluster, as @kubernetes/client-node spells it. */
export interface KubeConfigCluster {
  readonly name?: string | undefined;
  readonly server: string;
  readonly caData?: string | undefined;
  readonly caFile?: string | undefined;
  readonly skipTLSVerify?: boolean | undefined;
  readonly tlsServerName?: string | undefined;
  readonly proxyUrl?: string | undefined;
}

/** A kubeconfig's user, as @kubernetes/client-node spells it. */
export interface KubeConfigUser {
  readonly name?: string | undefined;
  readonly token?: string | undefined;
  readonly certData?: string | undefined;
  readonly certFile?: string | undefined;
  readonly keyData?: string | undefined;
  readonly keyFile?: string | undefined;
  readonly username?: string | undefined;
  readonly password?: string | undefined;
  readonly impersonateUser?: string | undefined;
  readonly exec?: unknown;
  readonly authProvider?: unknown;
}
