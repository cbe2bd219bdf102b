// The proxy agents on npm call `require` as they load, which fails in a program that is bundled as ESM.
import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { connect, isIPv4, isIPv6, type Socket } from "node:net";
import { unescape } from "node:querystring";
import type { ConnectionOptions } from "node:tls";
import type { Cancel, Clock } from "../../base/clock.js";
import { PROXY_REFUSED } from "../no-reply.js";
import { addressOf, basicAuthorization, DIALING, type Address } from "./route.js";

/** Cancelling a request does not reach a tunnel that is still being opened, so the tunnel needs a limit of its own. */
const TUNNEL_TIMEOUT = 15_000;

/** A connection to the server through a proxy. As with kubectl, the proxy resolves the server's name. */
export function openTunnel(proxy: URL, server: Address, tls: ConnectionOptions, clock: Clock): Promise<Socket> {
  return proxy.protocol.startsWith("socks") ? socksTunnel(proxy, server, clock) : httpTunnel(proxy, server, tls, clock);
}

/** Returns the way to cancel it. */
function destroyIfSlow(clock: Clock, opening: { destroy(error: Error): void }): Cancel {
  return clock.after(TUNNEL_TIMEOUT, () => opening.destroy(failure("ETIMEDOUT", "the proxy did not answer")));
}

async function httpTunnel(proxy: URL, server: Address, tls: ConnectionOptions, clock: Clock): Promise<Socket> {
  const { secure, host, port } = addressOf(proxy);
  const path = `${isIPv6(server.host) ? `[${server.host}]` : server.host}:${server.port}`;
  const headers: Record<string, string> = { host: path };
  if (proxy.username || proxy.password) {
    headers["proxy-authorization"] = basicAuthorization(unescape(proxy.username), unescape(proxy.password));
  }
  const options = { ...DIALING, ...tls, method: "CONNECT", host, port, path, headers, agent: false };
  const request = (secure ? httpsRequest : httpRequest)(options).end();
  const answer = once(request, "connect").finally(destroyIfSlow(clock, request));
  const [{ statusCode = 0 }, socket] = (await answer) as [IncomingMessage, Socket];
  if (statusCode >= 200 && statusCode < 300) return socket;
  socket.destroy();
  throw failure(statusCode >= 500 ? "EHOSTUNREACH" : PROXY_REFUSED, `the proxy answered ${statusCode}`);
}

// RFC 1928, and RFC 1929 for the login.
const SOCKS = { version: 5, loginVersion: 1, connect: 1, succeeded: 0, notAllowed: 2 };
const METHOD = { none: 0, login: 2 };
const ADDRESS = { ipv4: 1, name: 3, ipv6: 4 };

async function socksTunnel(proxy: URL, server: Address, clock: Clock): Promise<Socket> {
  const { host, port } = addressOf(proxy);
  const socket = connect({ ...DIALING, host, port });
  const cancelTimer = destroyIfSlow(clock, socket);
  const hungUp = (): void => void socket.destroy(failure("ECONNRESET", "the proxy closed the connection"));
  socket.once("end", hungUp);
  try {
    await logIn(socket, unescape(proxy.username), unescape(proxy.password));
    await askForConnection(socket, server);
    return socket.off("end", hungUp);
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    cancelTimer();
  }
}

async function logIn(socket: Socket, username: string, password: string): Promise<void> {
  const methods = username ? [METHOD.none, METHOD.login] : [METHOD.none];
  socket.write(Buffer.of(SOCKS.version, methods.length, ...methods));
  const [version, method = -1] = await read(socket, 2);
  if (version !== SOCKS.version) throw failure(PROXY_REFUSED, "it does not speak SOCKS5");
  if (!methods.includes(method)) throw failure(PROXY_REFUSED, "it requires another authentication method");
  if (method === METHOD.none) return;
  socket.write(Buffer.of(SOCKS.loginVersion, ...withLength(username), ...withLength(password)));
  const [, status] = await read(socket, 2);
  if (status !== SOCKS.succeeded) throw failure(PROXY_REFUSED, "it does not accept the login");
}

async function askForConnection(socket: Socket, { host, port }: Address): Promise<void> {
  const address = isIPv4(host) ? [ADDRESS.ipv4, ...host.split(".").map(Number)] : [ADDRESS.name, ...withLength(host)];
  socket.write(Buffer.of(SOCKS.version, SOCKS.connect, 0, ...address, port >> 8, port & 0xff));
  const [, status, , type, firstByte = 0] = await read(socket, 5);
  if (status === SOCKS.notAllowed) throw failure(PROXY_REFUSED, "its rules do not allow it");
  if (status !== SOCKS.succeeded) throw failure("EHOSTUNREACH", `the proxy could not connect (SOCKS reply ${status})`);
  // The rest of the proxy's own address, and its port, come before the server's first byte.
  const rest = type === ADDRESS.name ? firstByte : type === ADDRESS.ipv6 ? 15 : 3;
  await read(socket, rest + 2);
}

function withLength(text: string): number[] {
  const bytes = Buffer.from(text);
  if (bytes.length > 255) throw failure(PROXY_REFUSED, "SOCKS5 takes no name or password over 255 bytes");
  return [bytes.length, ...bytes];
}

async function read(socket: Socket, length: number): Promise<Buffer> {
  for (;;) {
    const bytes = socket.read(length) as Buffer | null;
    if (bytes?.length === length) return bytes;
    await once(socket, "readable");
  }
}

function failure(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}
