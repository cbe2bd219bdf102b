import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import { findBinaries } from "./binaries.js";
import { ControlPlane, type RawReply } from "./control-plane.js";
import { installCrds } from "./install-crds.js";
import { runCommand, type CommandResult } from "./run-program.js";

export interface ClusterOptions {
  /** Default: KUBERNETES_VERSION, else whatever KUBEBUILDER_ASSETS holds, else 1.34.3. */
  readonly version?: string | undefined;
  readonly apiServerArgs?: readonly string[] | undefined;
}

/** A real etcd and kube-apiserver on loopback. No controllers run, so nothing is garbage-collected. */
export interface Cluster {
  readonly url: string;
  /** As in `1.34.3`. */
  readonly version: string;
  /** Of `admin`, in `system:masters`. */
  readonly token: string;
  readonly caFile: string;
  readonly kubeConfigFile: string;
  readonly kubeConfig: KubeConfig;
  kubectl(args: readonly string[], options?: { input?: string }): Promise<CommandResult>;
  /** A request as `admin` that shares no code with the product. */
  request(method: string, path: string, body?: object | string, contentType?: string): Promise<RawReply>;
  /** Resolves with the name of a fresh namespace. */
  createNamespace(): Promise<string>;
  /** Creates or replaces the CRDs, and waits until they are established and served. */
  installCrds(crds: readonly object[]): Promise<void>;
  /** Default: SIGKILL. */
  killApiServer(signal?: "SIGKILL" | "SIGTERM"): Promise<void>;
  /** Kills the server if it runs, starts it on the same port and data, and waits until it is ready. */
  restartApiServer(): Promise<void>;
  stop(): Promise<void>;
}

export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const { folder: binaries, version } = await findBinaries(options.version);
  const folder = mkdtempSync(join(tmpdir(), "gen-applyconfig-cluster-"));
  const removeFolder = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  process.once("exit", removeFolder);
  const plane = new ControlPlane(binaries, folder);
  const stop = async () => {
    await plane.stop();
    process.off("exit", removeFolder);
    removeFolder();
  };

  // Before 1.20 the server also listens on port 8080 unless told not to.
  const args = [...(Number(version.split(".")[1]) < 20 ? ["--insecure-port=0"] : []), ...(options.apiServerArgs ?? [])];
  const [{ KubeConfig }] = await Promise.all([import("@kubernetes/client-node"), startOnFreePorts(plane, args)]).catch(
    async (error: unknown) => {
      await stop();
      throw error;
    },
  );

  const { url, token, caFile } = plane;
  const kubeConfigFile = join(folder, "kubeconfig");
  writeFileSync(kubeConfigFile, kubeConfigText({ server: url, "certificate-authority": caFile }, { token }));
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromFile(kubeConfigFile);
  const request = plane.request.bind(plane);

  return {
    ...{ url, version, token, caFile, kubeConfigFile, kubeConfig, request, stop },
    kubectl(args, { input } = {}) {
      // kubectl keeps its caches under HOME.
      const env = { ...process.env, KUBECONFIG: kubeConfigFile, HOME: folder, KUBECACHEDIR: join(folder, "cache") };
      return runCommand(join(binaries, "kubectl"), args, { env, input });
    },
    async createNamespace() {
      const reply = await request("POST", "/api/v1/namespaces", { metadata: { generateName: "test-" } });
      if (reply.status !== 201) throw new Error(`Could not create a namespace: ${reply.text}`);
      return reply.body.metadata.name;
    },
    installCrds: (crds) => installCrds(request, crds),
    killApiServer: (signal) => plane.killApiServer(signal),
    restartApiServer: () => plane.restartApiServer(),
  };
}

/** A kubeconfig with one context, `test`. The arguments use the file's own key names. */
export function kubeConfigText(cluster: object, user: object, namespace?: string): string {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
    "current-context": "test",
  });
}

/** Another process can take a port between our check and the server's bind. */
async function startOnFreePorts(plane: ControlPlane, args: readonly string[]): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await plane.start(args);
    } catch (error) {
      await plane.stop();
      if (attempt === 4 || !/address already in use|deadline exceeded|PostStartHook/.test(String(error))) throw error;
    }
  }
}
