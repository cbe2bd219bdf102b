import { request as httpRequest, type ClientRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { TLSSocket } from "node:tls";
import type { ApiError } from "./api-error.js";
import { isSuccess, type Channel, type Exchange, type Incoming, type Outgoing, type Settle } from "./channel.js";
import { ConnectionLimit, type Claimant } from "./connection-limit.js";
import type { Target, TargetChoice } from "./kubeconfig/target.js";
import { credentialsFailed, noReply, timedOut, timedOutUnsent } from "./no-reply.js";
import { readResponse } from "./read-response.js";
import { Sessions, type Session } from "./sessions.js";
import { Timeouts, type Timed } from "./timeouts.js";

/** More requests than this wait, which is cheaper for both ends than a handshake each. Streams do not count. */
const MAX_CONNECTIONS = 64;

/** The built-in way to a server: Node's HTTP client, set up from a kubeconfig on first use. */
export function httpChannel(choice: TargetChoice, timeout: number): Channel {
  const sessions = new Sessions(choice);
  const limit = new ConnectionLimit(MAX_CONNECTIONS);
  const timeouts = new Timeouts(timeout);
  return {
    canStream: true,
    start: (request, settle) =>
      new HttpExchange(request, settle, sessions, timeouts, request.streaming ? undefined : limit),
    defaultNamespace: async () => (await sessions.loadTarget()).namespace,
    close: () => Promise.resolve(sessions.close()),
  };
}

/** One request, from its wait for a connection and for credentials to the last byte of its reply. */
class HttpExchange implements Exchange, Claimant, Timed {
  readonly #request: Outgoing;
  readonly #settle: Settle;
  readonly #sessions: Sessions;
  readonly #timeouts: Timeouts;
  readonly #limit: ConnectionLimit | undefined;
  readonly startedAt = performance.now();
  #queued = false;
  #begunAt: number | undefined;
  #begun = false;
  #renewal: Promise<Session> | undefined;
  #sent: ClientRequest | undefined;
  #over = false;

  constructor(
    request: Outgoing,
    settle: Settle,
    sessions: Sessions,
    timeouts: Timeouts,
    limit: ConnectionLimit | undefined,
  ) {
    this.#request = request;
    this.#settle = settle;
    this.#sessions = sessions;
    this.#timeouts = timeouts;
    this.#limit = limit;
    timeouts.start(this);
    if (limit) limit.claim(this);
    else this.begin();
    this.#queued = !this.#begun;
  }

  begin(): void {
    this.#begun = true;
    if (!this.#queued) return this.#logInAndSend();
    this.#begunAt = performance.now();
    // Node puts a connection back in its pool a tick after the reply ends.
    process.nextTick(() => this.#logInAndSend());
  }

  timeQueued(): number {
    if (!this.#queued) return 0;
    // A queue behind a server that has stopped answering is that server's time after all.
    return Math.max((this.#begunAt ?? this.#limit?.lastAnsweredAt ?? 0) - this.startedAt, 0);
  }

  countsFrom(): number {
    return this.startedAt + this.timeQueued();
  }

  timeOut(timeout: number): void {
    this.#settle(this.#timeoutError(timeout));
    this.cancel();
  }

  /** Says what it was still waiting for. */
  #timeoutError(timeout: number): ApiError {
    const { label } = this.#request;
    const peer = describe(this.#sessions.target);
    if (!this.#begun) {
      return timedOutUnsent(label, `All ${MAX_CONNECTIONS} connections to ${peer} had no reply for ${timeout} ms.`);
    }
    if (!this.#sent) {
      const source = this.#sessions.target?.user.exec ? "The kubeconfig's credential plugin" : "The kubeconfig's user";
      return credentialsFailed(`${source} gave no credentials within ${timeout} ms.`);
    }
    if (isConnected(this.#sent)) return timedOut(label, peer, timeout);
    return timedOutUnsent(label, `No connection to ${peer} within ${timeout} ms.`);
  }

  cancel(): void {
    if (this.#sent) this.#sent.destroy();
    else if (this.#renewal && !this.#over) this.#sessions.stopWaiting(this.#renewal);
    this.#end(false);
  }

  #logInAndSend(): void {
    if (this.#over) return;
    const session = this.#sessions.usable();
    if (session) return this.#send(session);
    this.#renewal = this.#sessions.renew();
    this.#renewal.then((renewed) => this.#send(renewed), this.#fail);
  }

  #send(session: Session): void {
    if (this.#over) return;
    try {
      this.#sent = writeRequest(session, this.#request);
    } catch (error) {
      return queueMicrotask(() => this.#fail(error));
    }
    this.#sent.on("error", this.#fail).on("response", (message) => this.#receive(message, session));
  }

  #receive(message: IncomingMessage, session: Session): void {
    const { statusCode: status = 0, headers } = message;
    if (status === 401) this.#sessions.markRefused(session);
    if (headers.location) headers.location = fromApiRoot(headers.location, session.target);
    if (this.#request.streaming && isSuccess(status)) {
      this.#timeouts.stop(this);
      return this.#settle({ status, headers, body: "", chunks: message });
    }
    const succeed = (response: Incoming): void => {
      this.#settle(isSuccess(status) ? response : withoutCredentials(response, session));
      this.#end(true);
    };
    readResponse(message, this.#request, succeed, this.#fail);
  }

  readonly #fail = (error: unknown): void => {
    this.#settle(noReply(this.#request.label, describe(this.#sessions.target), error));
    this.#end(false);
  };

  #end(answered: boolean): void {
    if (this.#over) return;
    this.#over = true;
    this.#timeouts.stop(this);
    this.#limit?.release(this, answered);
  }
}

function writeRequest(
  session: Session,
  { method, path, accept, contentType, body, streaming }: Outgoing,
): ClientRequest {
  const { host, port, secure, prefix, cluster } = session.target;
  // Given as a list, headers go straight to the wire.
  const headers = [...session.headerList, "accept", accept];
  if (body !== undefined) headers.push("content-type", contentType, "content-length", String(Buffer.byteLength(body)));
  if (method === "GET" && !streaming && !cluster.disableCompression) headers.push("accept-encoding", "gzip");
  const agent = streaming ? session.pools.streams : session.pools.requests;
  const request = (secure ? httpsRequest : httpRequest)({ agent, host, port, method, path: prefix + path, headers });
  // Node joins the headers to a body that is a string, which saves a write but encodes their bytes a second time.
  return request.end(body === undefined || session.headersAreAscii ? body : Buffer.from(body));
}

function isConnected({ socket }: ClientRequest): boolean {
  if (!socket || socket.connecting) return false;
  return !(socket instanceof TLSSocket) || socket.getPeerFinished() !== undefined;
}

function describe(target: Target | undefined): string {
  if (!target) return "the API server";
  return target.url.origin + target.prefix + (target.proxy ? ` through the proxy ${target.proxy.host}` : "");
}

/** A gateway's error page may echo the request's headers, and error pages end up in messages. */
function withoutCredentials(response: Incoming, { headers }: Session): Incoming {
  const [, secret = ""] = String(headers.authorization).split(" ");
  // A toy token such as "test" would match ordinary words.
  return secret.length >= 12 ? { ...response, body: response.body.replaceAll(secret, "***") } : response;
}

/** Spells a redirect within the server as a request's path is spelled. Any other stays absolute, and is not followed. */
function fromApiRoot(location: string, { url, prefix }: Target): string {
  if (!URL.canParse(location, url.href)) return location;
  const { origin, pathname, search, href } = new URL(location, url);
  if (origin !== url.origin) return href;
  // A server behind a gateway does not know the prefix, so its own redirects lack it.
  return (pathname.startsWith(`${prefix}/`) ? pathname.slice(prefix.length) : pathname) + search;
}
