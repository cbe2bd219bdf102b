import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { transportFor } from "../../src/testing/real/control-plane.js";
import { installCrds } from "../../src/testing/real/crds.js";
import { readCrds } from "../../src/testing/crd-sources.js";
import { findBinaries } from "./binaries.js";
import { clusterOn, type Cluster, type ClusterOptions } from "./cluster.js";
import type { ServerPool } from "./server-pool.js";

/** As `startCluster`, on a server from the pool at `socketPath`. `stop` gives it back. */
export async function borrowCluster(
  socketPath: string,
  options: Pick<ClusterOptions, "version" | "crds">,
): Promise<Cluster> {
  async function ask<Method extends keyof ServerPool>(...call: [Method, ...Parameters<ServerPool[Method]>]) {
    const body = JSON.stringify(call.filter((each) => each !== undefined));
    const [response] = await once(request({ socketPath, method: "POST", agent: false }).end(body), "response");
    const { result, error } = (await json(response)) as { result: ReturnType<ServerPool[Method]>; error?: string };
    if (error) throw new Error(`The pool of servers failed to ${call[0]}: ${error}`);
    return result;
  }

  const binaries = await findBinaries(options.version);
  const crds = await readCrds(options.crds ?? []);
  return clusterOn(binaries, async () => {
    const { login, kubeconfig, etcdUrl } = await ask("borrow", binaries.version);
    const client = transportFor(kubeconfig);
    await installCrds(client, crds);
    return {
      cluster: {
        kubeconfig,
        request: (request) => client.request(request),
        stream: (request) => client.stream(request),
        async stop() {
          await client.close();
          await ask("giveBack", login.url);
        },
      },
      plane: {
        login,
        etcdUrl,
        killApiServer: (signal) => ask("killApiServer", login.url, signal),
        restartApiServer: () => ask("restartApiServer", login.url),
        restartControllers: async () => {},
      },
    };
  });
}
