import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { request as httpsRequest } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { freePort, startDaemon, type Daemon } from "./daemon.js";
import { waitFor } from "./wait-for.js";

export interface RawReply {
  readonly status: number;
  /** Parsed if it is JSON, else the text. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests reach into replies freely
  readonly body: any;
  readonly text: string;
}

/** etcd and kube-apiserver on loopback, with their files in one folder. */
export class ControlPlane {
  readonly token = randomUUID();
  readonly caFile: string;
  url = "";
  #apiServerArgs: string[] = [];
  #etcd: Daemon | undefined;
  #apiServer: Daemon | undefined;
  readonly #binaries: string;
  readonly #folder: string;

  constructor(binaries: string, folder: string) {
    this.#binaries = binaries;
    this.#folder = folder;
    this.caFile = join(folder, "certs", "apiserver.crt");
  }

  async start(extraArgs: readonly string[]): Promise<void> {
    const file = (name: string) => join(this.#folder, name);
    const [port, etcdPort, peerPort] = [await freePort(), await freePort(), await freePort()];
    const [etcdUrl, peerUrl] = [`http://127.0.0.1:${etcdPort}`, `http://127.0.0.1:${peerPort}`];
    this.url = `https://127.0.0.1:${port}`;
    const etcdArgs = [
      `--data-dir=${file(`etcd-${etcdPort}`)}`,
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      "--unsafe-no-fsync",
    ];
    this.#etcd = startDaemon(join(this.#binaries, "etcd"), etcdArgs, file("etcd.log"));

    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    writeFileSync(file("sa.key"), privateKey.export({ type: "sec1", format: "pem" }));
    writeFileSync(file("tokens.csv"), `${this.token},admin,1,system:masters\n`);
    this.#apiServerArgs = [
      `--etcd-servers=${etcdUrl}`,
      `--cert-dir=${file("certs")}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      `--secure-port=${port}`,
      `--token-auth-file=${file("tokens.csv")}`,
      "--authorization-mode=RBAC",
      `--service-account-key-file=${file("sa.key")}`,
      `--service-account-signing-key-file=${file("sa.key")}`,
      "--service-account-issuer=https://localhost",
      "--service-cluster-ip-range=10.0.0.0/16",
      "--disable-admission-plugins=ServiceAccount",
      ...extraArgs,
    ];
    await this.restartApiServer();
  }

  async restartApiServer(): Promise<void> {
    await this.killApiServer();
    const log = join(this.#folder, "apiserver.log");
    const apiServer = startDaemon(join(this.#binaries, "kube-apiserver"), this.#apiServerArgs, log);
    this.#apiServer = apiServer;
    const answers = async (path: string) => (await this.request("GET", path).catch(() => undefined))?.status === 200;
    await waitFor("kube-apiserver to be ready", async () => {
      const ready = (await answers("/readyz")) && (await answers("/api/v1/namespaces/default"));
      // Checked last: an etcd that lost its port to another would leave this server on a stranger's data.
      this.#etcd?.assertRunning();
      apiServer.assertRunning();
      return ready;
    });
  }

  async killApiServer(signal?: "SIGKILL" | "SIGTERM"): Promise<void> {
    await this.#apiServer?.kill(signal);
  }

  async stop(): Promise<void> {
    await Promise.all([this.#apiServer?.kill(), this.#etcd?.kill()]);
  }

  request(method: string, path: string, body?: object | string, contentType = "application/json"): Promise<RawReply> {
    const payload = typeof body === "object" ? JSON.stringify(body) : body;
    const headers = {
      authorization: `Bearer ${this.token}`,
      ...(payload !== undefined && { "content-type": contentType, "content-length": Buffer.byteLength(payload) }),
    };
    return new Promise((resolve, reject) => {
      const options = { method, headers, ca: readFileSync(this.caFile), timeout: 90_000 };
      const request = httpsRequest(this.url + path, options, (response) => {
        const isJson = response.headers["content-type"]?.includes("json");
        text(response)
          .then((text) => ({ status: response.statusCode!, body: isJson && text ? JSON.parse(text) : text, text }))
          .then(resolve, reject);
      });
      request.on("timeout", () => request.destroy(new Error(`${method} ${path} timed out.`)));
      request.on("error", reject).end(payload);
    });
  }
}
