import { join } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import type { ControlPlane } from "../../src/testing/real/control-plane.js";
import { temporaryFolder } from "../../src/testing/real/daemon.js";
import { installCrds } from "../../src/testing/real/crds.js";
import { programsIn } from "../../src/testing/real/programs.js";
import { readCrds } from "../../src/testing/crd-sources.js";
import { launchTestCluster, type TestCluster } from "../../src/testing/real/test-cluster.js";
import { auditArgs, readAuditLog, type AuditedRequest } from "./audit-log.js";
import { findBinaries, type Binaries } from "./binaries.js";
import { sendTo, type Send } from "./raw-request.js";
import { runCommand, type CommandResult } from "./run-program.js";

export interface ClusterOptions {
  /** Default: KUBERNETES_VERSION, else whatever KUBEBUILDER_ASSETS holds, else 1.34.3. */
  readonly version?: string | undefined;
  readonly apiServerArgs?: readonly string[] | undefined;
  /** Files, folders or objects. */
  readonly crds?: readonly (string | object)[] | undefined;
  /** Run kube-controller-manager. Without it nothing is garbage-collected. */
  readonly controllers?: boolean | undefined;
  /** Record requests for `auditLog`. */
  readonly audit?: boolean | undefined;
}

/** The cluster that `startTestCluster` gives, with what only the project's own tests need. */
export interface Cluster {
  readonly url: string;
  /** As in `1.34.3`. */
  readonly version: string;
  /** Of `admin`, in `system:masters`. */
  readonly token: string;
  readonly caFile: string;
  readonly etcdUrl: string;
  readonly kubeConfigFile: string;
  readonly kubeConfig: KubeConfig;
  readonly transport: TestCluster;
  kubectl(args: readonly string[], options?: { input?: string }): Promise<CommandResult>;
  /** A request as `admin`, with the user agent `test`. */
  readonly request: Send;
  /** Resolves with the name of a fresh namespace. */
  createNamespace(): Promise<string>;
  /** Creates or replaces the CRDs, and waits until they are served and known to the garbage collector. */
  installCrds(crds: readonly object[]): Promise<void>;
  /** Every request so far, but for the server's own and its controllers'. It needs the option `audit`. */
  auditLog(): AuditedRequest[];
  /** Default: SIGKILL. */
  killApiServer(signal?: "SIGKILL" | "SIGTERM"): Promise<void>;
  /** Kills the server if it runs, starts it on the same port and data, and waits until it is ready. */
  restartApiServer(): Promise<void>;
  stop(): Promise<void>;
}

interface Launched {
  readonly cluster: TestCluster;
  readonly plane: Pick<ControlPlane, "login" | "etcdUrl" | "killApiServer" | "restartApiServer" | "restartControllers">;
}

export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const binaries = await findBinaries(options.version);
  const programs = await programsIn([binaries.folder], options.controllers ?? false);
  const crds = await readCrds(options.crds ?? []);
  return clusterOn(binaries, (folder) =>
    launchTestCluster(programs, crds, [...(options.audit ? auditArgs(folder) : []), ...(options.apiServerArgs ?? [])]),
  );
}

/** `launch` is given a folder that lasts as long as the cluster. */
export async function clusterOn(binaries: Binaries, launch: (folder: string) => Promise<Launched>): Promise<Cluster> {
  const folder = temporaryFolder();
  const [{ cluster, plane }, { KubeConfig }] = await Promise.all([
    launch(folder.path),
    import("@kubernetes/client-node"),
  ]);
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromFile(cluster.kubeconfig);
  const request = sendTo(cluster);

  return {
    ...plane.login,
    etcdUrl: plane.etcdUrl,
    version: binaries.version,
    kubeConfigFile: cluster.kubeconfig,
    kubeConfig,
    transport: cluster,
    request,
    kubectl(args, { input } = {}) {
      // kubectl keeps its caches under HOME.
      const home = { HOME: folder.path, KUBECACHEDIR: join(folder.path, "cache") };
      const env = { ...process.env, ...home, KUBECONFIG: cluster.kubeconfig };
      return runCommand(join(binaries.folder, "kubectl"), args, { env, input });
    },
    async createNamespace() {
      const reply = await request("POST", "/api/v1/namespaces", { metadata: { generateName: "test-" } });
      if (reply.status !== 201) throw new Error(`Could not create a namespace: ${reply.text}`);
      return reply.body.metadata.name;
    },
    async installCrds(crds) {
      await installCrds(cluster, await readCrds(crds));
      await plane.restartControllers();
    },
    auditLog: () => readAuditLog(folder.path),
    killApiServer: (signal) => plane.killApiServer(signal),
    restartApiServer: () => plane.restartApiServer(),
    async stop() {
      await cluster.stop();
      await folder.remove();
    },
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
