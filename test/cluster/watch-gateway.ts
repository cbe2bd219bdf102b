import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { request as httpsRequest } from "node:https";
import type { Cluster } from "../support/cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { startHttpsServer } from "../support/https-server.js";

/** Deals with one chunk of a watch's body. */
export type Relay = (chunk: Buffer, response: ServerResponse) => unknown;

/** A gateway on loopback that passes replies on as they arrive, and lets a test interfere with those of watches. */
export async function startWatchGateway(cluster: Cluster) {
  const ca = readFileSync(cluster.caFile);
  const gateway = {
    lists: 0,
    watches: 0,
    open: new Set<ServerResponse>(),
    relay: ((chunk, response) => response.write(chunk)) as Relay,
    /** A status to answer with, in place of the server. */
    refuse: (() => undefined) as (request: IncomingMessage) => number | undefined,
    cut() {
      for (const response of gateway.open) response.destroy();
    },
  };
  const server = await startHttpsServer((request, response) => {
    const url = new URL(request.url!, cluster.url);
    const isWatch = url.searchParams.has("watch");
    const refusal = gateway.refuse(request);
    if (refusal) return void response.writeHead(refusal).end();
    if (url.searchParams.get("limit") === "500") gateway.lists++;
    const { host, ...headers } = request.headers;
    const upstream = httpsRequest(url, { headers, ca }, (reply) => {
      response.writeHead(reply.statusCode!, reply.headers).flushHeaders();
      if (isWatch) {
        gateway.watches++;
        gateway.open.add(response);
      }
      reply.on("data", (chunk) => (isWatch ? gateway.relay(chunk, response) : response.write(chunk)));
      reply.on("end", () => response.end()).on("error", () => response.destroy());
    });
    upstream.on("error", () => response.destroy()).end();
    response.on("error", () => {});
    response.on("close", () => {
      gateway.open.delete(response);
      upstream.destroy();
    });
  });
  return Object.assign(gateway, { entry: closedAfterTest(server).entry });
}
