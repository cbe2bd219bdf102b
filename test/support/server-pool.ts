// Vitest's global set-up. It lends each server to one suite at a time, and starts one only when none is free.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { TestProject } from "vitest/node";
import type { Login } from "../../src/testing/real/control-plane.js";
import { temporaryFolder } from "../../src/testing/real/daemon.js";
import { ReusableServer } from "./reusable-server.js";

declare module "vitest" {
  interface ProvidedContext {
    /** The socket at which the pool listens. Without one, each suite starts a server. */
    serverPool?: string;
  }
}

export interface Loan {
  readonly login: Login;
  readonly kubeconfig: string;
  readonly etcdUrl: string;
}

/** A server on loan is named by its URL. */
export class ServerPool {
  readonly #free = new Map<string, ReusableServer[]>();
  readonly #lent = new Map<string, { server: ReusableServer; version: string; killed: boolean }>();

  async borrow(version: string): Promise<Loan> {
    let server: ReusableServer | undefined;
    while ((server = this.#free.get(version)?.pop()) && !(await server.reset())) await server.plane.stop();
    server ??= await ReusableServer.start(version);
    const { login, kubeconfig, etcdUrl } = server.plane;
    this.#lent.set(login.url, { server, version, killed: false });
    return { login, kubeconfig, etcdUrl };
  }

  async giveBack(url: string): Promise<void> {
    const { server, version, killed } = this.#lent.get(url)!;
    this.#lent.delete(url);
    if (killed) await server.plane.stop();
    else this.#free.set(version, [...(this.#free.get(version) ?? []), server]);
  }

  async killApiServer(url: string, signal?: "SIGKILL" | "SIGTERM"): Promise<void> {
    const loan = this.#lent.get(url)!;
    loan.killed = true;
    await loan.server.plane.killApiServer(signal);
  }

  async restartApiServer(url: string): Promise<void> {
    await this.killApiServer(url);
    await this.#lent.get(url)!.server.plane.restartApiServer();
  }

  async stop(): Promise<void> {
    const servers = [...[...this.#free.values()].flat(), ...[...this.#lent.values()].map(({ server }) => server)];
    await Promise.all(servers.map(({ plane }) => plane.stop()));
  }
}

export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  const pool = new ServerPool();
  const folder = temporaryFolder();
  const socket = join(folder.path, "pool");
  const listener = createServer(async (request, response) => {
    try {
      const [method, ...args] = (await json(request)) as [keyof ServerPool, string];
      response.end(JSON.stringify({ result: await pool[method](...args) }));
    } catch (error) {
      response.end(JSON.stringify({ error: String(error) }));
    }
  });
  await once(listener.listen(socket), "listening");
  project.provide("serverPool", socket);
  return async () => {
    listener.close();
    await pool.stop();
    await folder.remove();
  };
}
