import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { connect, createServer, type Socket } from "node:net";
import { pipeline, type Duplex } from "node:stream";
import type { Certificate } from "../../support/certificates.js";
import { listen } from "../../support/https-server.js";

/** Whatever host a client names, the tunnel leads to this port on loopback. */
function tunnel(client: Duplex, port: number): void {
  pipeline(client, connect(port, "127.0.0.1"), client, () => {});
}

/** An HTTP proxy that wants the login `me:p@ss-hunter2`. */
export async function startConnectProxy(port: number, certificate?: Certificate) {
  const hosts: string[] = [];
  const server = (certificate ? createHttpsServer(certificate) : createHttpServer()).on(
    "connect",
    (request, client) => {
      if (request.headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss-hunter2")}`) {
        return void client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
      }
      hosts.push(request.url!.replace(/:\d+$/, ""));
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      tunnel(client, port);
    },
  );
  const listener = await listen(server);
  return {
    ...listener,
    hosts,
    url: `${certificate ? "https" : "http"}://me:p%40ss-hunter2@127.0.0.1:${listener.port}`,
  };
}

/** A SOCKS5 proxy with the same login, for clients that give it a host's name. */
export async function startSocksProxy(port: number) {
  const hosts: string[] = [];
  async function greet(client: Socket) {
    const next = async (): Promise<Buffer> => (await once(client, "data"))[0];
    await next();
    client.write(Buffer.of(5, 2));
    if (!(await next()).includes("p@ss-hunter2")) return void client.end(Buffer.of(1, 1));
    client.write(Buffer.of(1, 0));
    hosts.push((await next()).subarray(5, -2).toString());
    client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    tunnel(client, port);
  }
  const listener = await listen(createServer((client) => void greet(client).catch(() => client.destroy())));
  return { ...listener, hosts, url: `socks5://me:p%40ss-hunter2@127.0.0.1:${listener.port}` };
}
