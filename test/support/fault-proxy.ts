import { readFileSync } from "node:fs";
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { request as httpsRequest } from "node:https";
import { buffer } from "node:stream/consumers";
import type { Cluster } from "./cluster.js";
import { startHttpsServer, type HttpsServer } from "./https-server.js";

export interface SeenRequest {
  readonly method: string;
  readonly path: string;
  readonly headers: IncomingMessage["headers"];
  readonly body: string;
  /** As `performance.now()` counts. */
  readonly at: number;
}

interface Upstream {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Buffer;
}

/** Deals with one request. `forward` sends it on to the real server. */
export type Fault = (response: ServerResponse, forward: () => Promise<Upstream>, request: SeenRequest) => unknown;

export interface FaultProxy extends HttpsServer {
  readonly requests: SeenRequest[];
  /** The requests that were not a GET. */
  writes(): SeenRequest[];
  /** Each of the next writes meets one of these, in order. */
  inject(...faults: Fault[]): void;
  /** Chooses a fault for any request that `inject` does not cover. */
  choose: (request: SeenRequest) => Fault | undefined;
}

export const pass: Fault = async (response, forward) => {
  const { status, headers, body } = await forward();
  response.writeHead(status, headers).end(body);
};

/** The server never sees the request. */
export const reset: Fault = (response) => response.destroy();

/** The server acts on the request, but its reply is lost. */
export const loseReply: Fault = (response, forward) => forward().then(() => response.destroy());

export const truncate: Fault = async (response, forward) => {
  const { status, headers, body } = await forward();
  response.writeHead(status, headers).write(body.subarray(0, body.length >> 1), () => response.destroy());
};

export const hang: Fault = () => {};

export function answer(status: number, body: string | object, headers: OutgoingHttpHeaders = {}): Fault {
  return (response) => response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
}

/** An HTTPS gateway on loopback in front of the cluster, which it serves under `prefix`. */
export async function startFaultProxy(
  cluster: Cluster,
  options: { host?: string; prefix?: string } = {},
): Promise<FaultProxy> {
  const { prefix = "" } = options;
  const ca = readFileSync(cluster.caFile);
  const queue: Fault[] = [];
  const requests: SeenRequest[] = [];

  const forward = ({ method, path, headers: { host, ...headers }, body }: SeenRequest) =>
    new Promise<Upstream>((resolve, reject) => {
      const upstream = httpsRequest(cluster.url + path.slice(prefix.length), { method, headers, ca }, (reply) => {
        buffer(reply).then((body) => resolve({ status: reply.statusCode!, headers: reply.headers, body }), reject);
      });
      upstream.on("error", reject).end(body);
    });

  async function handle(incoming: IncomingMessage, response: ServerResponse) {
    const body = (await buffer(incoming)).toString();
    const request = {
      method: incoming.method!,
      path: incoming.url!,
      headers: incoming.headers,
      body,
      at: performance.now(),
    };
    requests.push(request);
    const outside = request.path.startsWith(`${prefix}/`) ? undefined : answer(404, "outside the prefix");
    const fault = outside ?? (request.method === "GET" ? undefined : queue.shift()) ?? proxy.choose(request) ?? pass;
    await fault(response, () => forward(request), request);
  }

  const server = await startHttpsServer((incoming, response) => {
    handle(incoming, response).catch(() => response.destroy());
  }, options);
  const proxy: FaultProxy = {
    ...server,
    entry: { ...server.entry, server: server.url + prefix },
    requests,
    writes: () => requests.filter(({ method }) => method !== "GET"),
    inject: (...faults) => void queue.push(...faults),
    choose: () => undefined,
  };
  return proxy;
}
