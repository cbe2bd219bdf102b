import { generateKeyPairSync, randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { LONGEST_TIMER } from "../../base/arguments.js";
import { systemClock } from "../../base/clock.js";
import { Api } from "../../http/api.js";
import { HttpTransport } from "../../http/http-transport.js";
import { freePort, startDaemon, temporaryFolder, type Daemon } from "./daemon.js";
import { poll } from "./poll.js";
import type { Programs } from "./programs.js";

export interface Login {
  readonly url: string;
  readonly token: string;
  /** The server writes this file as it starts. */
  readonly caFile: string;
}

type Ports = Readonly<Record<"apiServer" | "etcd" | "etcdPeers", number>>;

/** Another process can take a port between the check and a server's bind, and these are the signs of it. */
const LOST_PORT = /address already in use|deadline exceeded|PostStartHook/;
const START_ATTEMPTS = 4;

/** etcd, kube-apiserver and, on request, kube-controller-manager, on loopback with their files in one folder. */
export class ControlPlane {
  /** Of `admin`, in `system:masters`. */
  readonly login: Login;
  readonly client: HttpTransport;
  readonly kubeconfig: string;
  readonly etcdUrl: string;
  readonly programs: Programs;
  readonly #folder = temporaryFolder();
  readonly #ports: Ports;
  readonly #extraArgs: readonly string[];
  #etcd: Daemon | undefined;
  #apiServer: Daemon | undefined;
  #controllerManager: Daemon | undefined;

  /** Starts etcd and kube-apiserver. */
  static async start(programs: Programs, apiServerArgs: readonly string[]): Promise<ControlPlane> {
    for (let attempt = 1; ; attempt++) {
      const ports = { apiServer: await freePort(), etcd: await freePort(), etcdPeers: await freePort() };
      const plane = new ControlPlane(programs, ports, apiServerArgs);
      try {
        plane.#writeCredentials();
        plane.#startEtcd();
        await plane.restartApiServer();
        return plane;
      } catch (error) {
        await plane.stop();
        if (attempt === START_ATTEMPTS || !LOST_PORT.test(String(error))) throw error;
      }
    }
  }

  private constructor(programs: Programs, ports: Ports, extraArgs: readonly string[]) {
    this.programs = programs;
    this.#ports = ports;
    this.#extraArgs = extraArgs;
    const url = `https://127.0.0.1:${ports.apiServer}`;
    this.login = { url, token: randomUUID(), caFile: this.file("certs/apiserver.crt") };
    this.kubeconfig = this.file("kubeconfig");
    this.etcdUrl = `http://127.0.0.1:${ports.etcd}`;
    this.client = transportFor(this.kubeconfig);
  }

  /** A path in the control plane's folder. */
  file(name: string): string {
    return join(this.#folder.path, name);
  }

  /** Kills the server if it runs, starts it on the same port and data, and waits until it is ready. */
  async restartApiServer(): Promise<void> {
    await this.killApiServer();
    const args = [
      `--etcd-servers=${this.etcdUrl}`,
      `--cert-dir=${this.file("certs")}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      `--secure-port=${this.#ports.apiServer}`,
      `--token-auth-file=${this.file("tokens.csv")}`,
      "--authorization-mode=RBAC",
      `--service-account-key-file=${this.file("sa.key")}`,
      `--service-account-signing-key-file=${this.file("sa.key")}`,
      "--service-account-issuer=https://localhost",
      "--service-cluster-ip-range=10.0.0.0/16",
      // Without controllers no namespace has its default account, and this plugin would refuse every Pod.
      "--disable-admission-plugins=ServiceAccount",
      ...(this.#isBefore(20) ? ["--insecure-port=0"] : []),
      ...this.#extraArgs,
    ];
    const apiServer = startDaemon(this.programs.apiServer, args, this.file("apiserver.log"));
    this.#apiServer = apiServer;
    await poll("kube-apiserver to be ready", async () => {
      const ready = (await this.#statusOf("/readyz")) === 200;
      const usable = ready && (await this.#statusOf("/api/v1/namespaces/default")) === 200;
      // Checked last: an etcd that lost its port to another would leave this server on a stranger's data.
      this.#etcd?.assertRunning();
      apiServer.assertRunning();
      return usable;
    });
  }

  async killApiServer(signal?: "SIGKILL" | "SIGTERM"): Promise<void> {
    await this.#apiServer?.kill(signal);
  }

  /**
   * Starts the controllers, if any are to run, and waits until garbage is collected. The collector looks for new kinds
   * only every 30 seconds, so this comes after CRDs are installed.
   */
  async restartControllers(): Promise<void> {
    if (!this.programs.controllerManager) return;
    await this.#controllerManager?.kill();
    const args = [
      `--kubeconfig=${this.file("controllers.kubeconfig")}`,
      "--secure-port=0",
      "--leader-elect=false",
      `--service-account-private-key-file=${this.file("sa.key")}`,
      `--root-ca-file=${this.login.caFile}`,
      // The default is a folder under /usr, which it would create.
      `--flex-volume-plugin-dir=${this.file("volume-plugins")}`,
      "--kube-api-qps=500",
      "--kube-api-burst=1000",
      ...(this.#isBefore(22) ? ["--port=0"] : []),
    ];
    const manager = startDaemon(this.programs.controllerManager, args, this.file("controllers.log"));
    this.#controllerManager = manager;

    const [configMaps, name] = ["/api/v1/namespaces/kube-system/configmaps", `garbage-${randomUUID()}`];
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "gone", uid: randomUUID() }];
    const body = JSON.stringify({ metadata: { name, ownerReferences } });
    await new Api({ transport: this.client }).send({ method: "POST", path: configMaps, body });
    await poll("the garbage collector to start", async () => {
      manager.assertRunning();
      return (await this.#statusOf(`${configMaps}/${name}`)) === 404;
    });
  }

  async stop(): Promise<void> {
    await Promise.all([this.#controllerManager?.kill(), this.#apiServer?.kill(), this.#etcd?.kill()]);
    await this.client.close();
    await this.#folder.remove();
  }

  #writeCredentials(): void {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    writeFileSync(this.file("sa.key"), privateKey.export({ type: "sec1", format: "pem" }));
    const controllers = { ...this.login, token: randomUUID() };
    const users = [
      `${this.login.token},admin,1,system:masters`,
      `${controllers.token},system:kube-controller-manager,2,system:masters`,
    ];
    writeFileSync(this.file("tokens.csv"), `${users.join("\n")}\n`);
    writeKubeconfig(this.kubeconfig, this.login);
    writeKubeconfig(this.file("controllers.kubeconfig"), controllers);
  }

  #startEtcd(): void {
    const [clients, peers] = [this.etcdUrl, `http://127.0.0.1:${this.#ports.etcdPeers}`];
    const args = [
      `--data-dir=${this.file("etcd")}`,
      `--listen-client-urls=${clients}`,
      `--advertise-client-urls=${clients}`,
      `--listen-peer-urls=${peers}`,
      `--initial-advertise-peer-urls=${peers}`,
      `--initial-cluster=default=${peers}`,
      "--unsafe-no-fsync",
    ];
    this.#etcd = startDaemon(this.programs.etcd, args, this.file("etcd.log"));
  }

  /** Older releases also listen on a fixed port without TLS, unless told not to. */
  #isBefore(minor: number): boolean {
    const [major, ownMinor] = this.programs.version.split(".");
    return major === "1" && Number(ownMinor) < minor;
  }

  /** Undefined while the server does not answer. */
  async #statusOf(path: string): Promise<number | undefined> {
    const request = this.client.request({ method: "GET", path, headers: {}, signal: AbortSignal.timeout(30_000) });
    return (await request.catch(() => undefined))?.status;
  }
}

/** Whoever sends through it has a timeout of their own. */
export function transportFor(kubeConfigFile: string): HttpTransport {
  return new HttpTransport({ kubeConfigFile }, LONGEST_TIMER, systemClock);
}

function writeKubeconfig(file: string, { url, token, caFile }: Login): void {
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster: { server: url, "certificate-authority": caFile } }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    "current-context": "test",
  };
  writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
}
