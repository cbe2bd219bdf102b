import { once } from "node:events";
import type { RequestListener } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo, Server, Socket } from "node:net";
import { authority, serverCertificate, type Certificate } from "./certificates.js";

export interface Listener {
  readonly port: number;
  /** How many connections it has accepted so far. */
  connections(): number;
  /** The connections that are still open. */
  readonly sockets: ReadonlySet<Socket>;
  close(): Promise<void>;
}

export interface HttpsServer extends Listener {
  readonly url: string;
  /** PEM text. */
  readonly ca: string;
  /** The `cluster` of a kubeconfig file that trusts this server. */
  readonly entry: { readonly server: string; readonly "certificate-authority-data": string };
}

/** Puts a server on a free loopback port. */
export async function listen(server: Server): Promise<Listener> {
  const sockets = new Set<Socket>();
  let connections = 0;
  server.on("connection", (socket: Socket) => {
    connections++;
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    connections: () => connections,
    sockets,
    close() {
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
}

/** An HTTPS server on loopback, with a certificate for `host`. Like an API server, it keeps idle connections. */
export async function startHttpsServer(
  handler: RequestListener,
  options: { host?: string; issuer?: Certificate } = {},
): Promise<HttpsServer> {
  const issuer = options.issuer ?? (await authority("test-ca"));
  const certificate = await serverCertificate(issuer, options.host);
  const server = createServer({ ...certificate, keepAliveTimeout: 0 }, async (request, response) => {
    try {
      await handler(request, response);
    } catch (error) {
      // An API server may hang up on a webhook while the body is being read. That is no fault of the handler.
      if (error !== request.errored) throw error;
    }
  });
  const listener = await listen(server);
  const url = `https://127.0.0.1:${listener.port}`;
  const entry = { server: url, "certificate-authority-data": Buffer.from(issuer.cert).toString("base64") };
  return { ...listener, url, ca: issuer.cert, entry };
}
