import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { TransportRequest } from "gen-applyconfig";
import type { FakeCluster } from "gen-applyconfig/testing";
import { kubeConfigText } from "../../test/support/cluster.js";
import { startHttpsServer } from "../../test/support/https-server.js";

export interface ServedFake {
  /** The file's path. */
  readonly kubeconfig: string;
  close(): Promise<void>;
}

/** Over HTTPS on loopback, so that the fake's own work does not count as an operator's. */
export async function serveFake(cluster: FakeCluster, scratch: string): Promise<ServedFake> {
  const server = await startHttpsServer(async (incoming, response) => {
    const closed = new AbortController();
    response.on("close", () => closed.abort());
    const { method, url: path, headers } = incoming;
    const request = { method, path, headers, body: (await text(incoming)) || undefined } as TransportRequest;
    cluster.clearRequests();
    if (!request.path.includes("watch=true")) {
      const reply = await cluster.request(request);
      return void response.writeHead(reply.status, { "content-type": "application/json" }).end(reply.body);
    }
    const { status, body } = await cluster.stream({ ...request, signal: closed.signal });
    response.writeHead(status, { "content-type": "application/json" }).flushHeaders();
    // A watch ends when its process does.
    await pipeline(body, response).catch(() => {});
  });
  const kubeconfig = join(mkdtempSync(join(scratch, "fake")), "kubeconfig");
  writeFileSync(kubeconfig, kubeConfigText(server.entry, { token: "bench" }));
  return { kubeconfig, close: () => server.close() };
}
