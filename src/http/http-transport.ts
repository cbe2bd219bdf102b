import { request as httpRequest, type ClientRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { Readable } from "node:stream";
import { TLSSocket } from "node:tls";
import { gunzip } from "node:zlib";
import { onAbort } from "../base/abort.js";
import type { Clock } from "../base/clock.js";
import { ApiError } from "./api-error.js";
import { ConnectionLimit } from "./connection-limit.js";
import type { Target, TargetChoice } from "./kubeconfig/target.js";
import { dropIdleConnections } from "./network/agent.js";
import { errorCode, noReply, timedOut, timedOutUnsent } from "./no-reply.js";
import { isSuccess, labelOf, MAX_REPLY_BYTES, oversizedReply, truncatedReply } from "./reply.js";
import { Sessions, type Session } from "./sessions.js";
import type { Transport, TransportRequest, TransportResponse, TransportStream } from "./transport.js";

/** More requests than this wait, which is cheaper for both ends than a handshake each. Streams do not count. */
const MAX_CONNECTIONS = 64;
/** A caller who gives up after this long with no reply has timed the request out, as an attempt at a Lease does. */
const SUSPECT_AFTER = 1000;

interface Incoming extends TransportResponse {
  /** In place of the body, for a stream that has begun. */
  readonly chunks?: IncomingMessage;
}

interface RequestOptions {
  readonly maxReplyBytes?: number | undefined;
  /** Gets the milliseconds that the request waited for credentials, or behind others that were being answered. */
  readonly onQueued?: ((duration: number) => void) | undefined;
}

/**
 * The built-in way to a server: Node's HTTP client, set up from a kubeconfig on first use. It times its own requests
 * out, since only it can say what one was still waiting for.
 */
export class HttpTransport implements Transport {
  readonly #timeout: number;
  readonly #clock: Clock;
  readonly #sessions: Sessions;
  readonly #limit: ConnectionLimit;

  constructor(choice: TargetChoice, timeout: number, clock: Clock) {
    this.#timeout = timeout;
    this.#clock = clock;
    this.#sessions = new Sessions(choice, timeout, clock);
    this.#limit = new ConnectionLimit(MAX_CONNECTIONS, clock);
  }

  async request(request: TransportRequest, options?: RequestOptions): Promise<TransportResponse> {
    // Behind 64 requests that wait for a slow login, the rest would take the server for dead.
    if (!this.#sessions.usable()) await this.#logIn(request, options);
    if (!this.#limit.take()) await this.#waitForConnection(request, options);
    let response: Incoming | undefined;
    try {
      const session = this.#sessions.usable() ?? (await this.#logIn(request, options));
      return (response = await this.#exchange(session, request, false, options?.maxReplyBytes));
    } finally {
      this.#limit.release(response !== undefined);
    }
  }

  async stream(request: TransportRequest): Promise<TransportStream> {
    const session = this.#sessions.usable() ?? (await this.#logIn(request));
    const { status, headers, body, chunks } = await this.#exchange(session, request, true);
    return { status, headers, body: chunks ?? Readable.from([Buffer.from(body)]) };
  }

  async defaultNamespace(): Promise<string> {
    return (await this.#sessions.target.get(undefined)).namespace;
  }

  /** Undefined until the kubeconfig has been read. */
  get host(): string | undefined {
    return this.#sessions.target.known?.url.host;
  }

  close(): Promise<void> {
    return Promise.resolve(this.#sessions.close());
  }

  async #waitForConnection(request: TransportRequest, options: RequestOptions | undefined): Promise<void> {
    request.signal?.throwIfAborted();
    if (await this.#limit.wait(this.#timeout, request.signal, options?.onQueued)) return;
    request.signal?.throwIfAborted();
    const problem = `All ${MAX_CONNECTIONS} connections to ${this.#peer()} had no reply for ${this.#timeout} ms.`;
    throw timedOutUnsent(labelOf(request), problem);
  }

  async #logIn(request: TransportRequest, options?: RequestOptions): Promise<Session> {
    const startedAt = this.#clock.now();
    try {
      return await this.#sessions.renew(request.signal);
    } catch (error) {
      request.signal?.throwIfAborted();
      throw noReply(labelOf(request), this.#peer(), error);
    } finally {
      options?.onQueued?.(this.#clock.now() - startedAt);
    }
  }

  /** From connecting to the reply's last byte or, for a stream that succeeds, to its headers. */
  #exchange(session: Session, request: TransportRequest, streaming: boolean, limit?: number): Promise<Incoming> {
    const { signal } = request;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const sent = writeRequest(session, request, streaming);
      const sentAt = this.#clock.now();
      let answered = false;
      const cancelTimer = this.#clock.after(this.#timeout, () => fail(this.#timeoutError(request, sent)));
      const stopListening = onAbort(signal, () => fail(signal?.reason));
      const fail = (error: unknown): void => {
        cancelTimer();
        stopListening();
        // When a gateway loses its backend, all connections die at once, and each retry would take the next of them.
        const broke = sent.reusedSocket && !signal?.aborted;
        const unanswered = !answered && (broke || this.#clock.now() - sentAt >= SUSPECT_AFTER);
        if (unanswered || (error instanceof ApiError && error.reason === "TimedOut"))
          dropIdleConnections(session.agent);
        reject(signal?.aborted ? (signal.reason as Error) : noReply(labelOf(request), this.#peer(), error));
        sent.destroy();
      };
      sent.on("error", fail).once("response", (message) => {
        const { statusCode: status = 0, headers } = message;
        answered = true;
        if (status === 401) this.#sessions.markRefused(session);
        if (headers.location) headers.location = fromApiRoot(headers.location, session.target);
        if (streaming && isSuccess(status)) {
          cancelTimer();
          return resolve({ status, headers, body: "", chunks: message.once("close", stopListening) });
        }
        readBody(message, request, limit ?? MAX_REPLY_BYTES, fail, (body) => {
          cancelTimer();
          stopListening();
          // A kept-alive socket holds on to its first request, whose listeners would keep both bodies for as long.
          sent.off("error", fail).on("error", ignore);
          resolve({ status, headers, body: isSuccess(status) ? body : withoutCredentials(body, session) });
        });
      });
    });
  }

  #timeoutError(request: TransportRequest, sent: ClientRequest): Error {
    if (isConnected(sent)) return timedOut(labelOf(request), this.#peer(), this.#timeout);
    return timedOutUnsent(labelOf(request), `No connection to ${this.#peer()} within ${this.#timeout} ms.`);
  }

  #peer(): string {
    const target = this.#sessions.target.known;
    if (!target) return "the API server";
    return target.url.origin + target.prefix + (target.proxy ? ` through the proxy ${target.proxy.host}` : "");
  }
}

function ignore(): void {
  // The exchange is over.
}

function writeRequest(session: Session, given: TransportRequest, streaming: boolean): ClientRequest {
  const { agent, target } = session;
  const { host, port, secure, prefix, cluster } = target;
  const { method, path, body } = given;
  // Given as a list, headers go straight to the wire.
  const headers: string[] = [];
  for (const header of session.headerList) if (!(header[0] in given.headers)) headers.push(header[0], header[1]);
  for (const name in given.headers) headers.push(name, given.headers[name] as string);
  if (body !== undefined) headers.push("content-length", String(Buffer.byteLength(body)));
  if (method === "GET" && !streaming && !cluster.disableCompression) headers.push("accept-encoding", "gzip");
  const request = (secure ? httpsRequest : httpRequest)({ agent, host, port, method, path: prefix + path, headers });
  // Node joins the headers to a body that is a string, which saves a write but encodes their bytes a second time.
  return request.end(body === undefined || session.headersAreAscii ? body : Buffer.from(body));
}

/** Reads a whole body, holding no more than `limit` bytes, before or after unpacking. */
function readBody(
  message: IncomingMessage,
  request: TransportRequest,
  limit: number,
  fail: (error: Error) => void,
  succeed: (body: string) => void,
): void {
  const oversized = (): void => fail(oversizedReply(labelOf(request), message.statusCode ?? 0, limit));
  const truncated = (): void => fail(truncatedReply(labelOf(request), message.statusCode ?? 0));
  const chunks: Buffer[] = [];
  let size = 0;
  const collect = (chunk: Buffer): void => {
    size += chunk.length;
    if (size <= limit) chunks.push(chunk);
    else oversized();
  };
  message
    .on("data", collect)
    .on("error", truncated)
    .once("end", () => {
      message.off("data", collect).off("error", truncated);
      const bytes = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      if (message.headers["content-encoding"] !== "gzip") return succeed(bytes.toString());
      delete message.headers["content-encoding"];
      gunzip(bytes, { maxOutputLength: limit }, (error, unpacked) => {
        if (!error) succeed(unpacked.toString());
        else if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") oversized();
        else truncated();
      });
    });
}

function isConnected({ socket }: ClientRequest): boolean {
  if (!socket || socket.connecting) return false;
  return !(socket instanceof TLSSocket) || socket.getPeerFinished() !== undefined;
}

/** A gateway's error page may echo the request's headers, and error pages end up in messages. */
function withoutCredentials(body: string, { headers }: Session): string {
  const [, secret = ""] = String(headers.authorization).split(" ");
  // A toy token such as "test" would match ordinary words.
  return secret.length >= 12 ? body.replaceAll(secret, "***") : body;
}

/** Spells a redirect within the server as a request's path is spelled. Any other stays absolute, and is not followed. */
function fromApiRoot(location: string, { url, prefix }: Target): string {
  if (!URL.canParse(location, url.href)) return location;
  const { origin, pathname, search, href } = new URL(location, url);
  if (origin !== url.origin) return href;
  // A server behind a gateway does not know the prefix, so its own redirects lack it.
  return (pathname.startsWith(`${prefix}/`) ? pathname.slice(prefix.length) : pathname) + search;
}
