import { request as httpRequest, type ClientRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import type { Channel, Exchange, Outgoing } from "./channel.js";
import { loadTarget, type Target } from "./kubeconfig/target.js";
import { credentialsFailed } from "./credentials/credentials-failed.js";
import { noReply, timedOut } from "./no-reply.js";
import type { ApiOptions } from "./options.js";
import { readResponse } from "./read-response.js";
import { Sessions, type Session } from "./sessions.js";
import type { TransportResponse } from "./transport.js";
import { Turnstile } from "./turnstile.js";

/**
 * More requests than this wait, which is cheaper for both ends than a handshake each. An agent's `maxSockets` would
 * not do: it does not count tunnels that are being opened, and a request's token could expire in its queue.
 */
const MAX_CONNECTIONS = 64;

/** The built-in way to a server: Node's HTTP client, set up from a kubeconfig on first use. */
export class HttpChannel implements Channel {
  #peer = "the API server";
  #runsPlugin = false;
  readonly #options: ApiOptions;
  readonly #sessions = new Sessions(() => this.#loadTarget());
  readonly #turnstile = new Turnstile(MAX_CONNECTIONS);
  #target: Promise<Target> | undefined;

  constructor(options: ApiOptions) {
    this.#options = options;
  }

  start(request: Outgoing): Exchange {
    let session: Promise<Session> | undefined;
    let sent: ClientRequest | undefined;
    let cancelled = false;
    let begin!: () => void;
    const response = new Promise<TransportResponse>((resolve, reject) => {
      const fail = (error: unknown): void => reject(noReply(request.label, this.#peer, error));
      const send = (current: Session): void => {
        if (!cancelled) sent = this.#send(current, request, resolve, fail);
      };
      begin = () => void (session = this.#sessions.current()).then(send).catch(fail);
    });
    const leave = (): void => this.#turnstile.leave(begin);
    this.#turnstile.enter(begin);
    response.then(leave, leave);

    return {
      response,
      timeoutError: (timeout) =>
        session && !sent && this.#runsPlugin
          ? credentialsFailed(`The kubeconfig's credential plugin gave no credentials within ${timeout} ms.`)
          : timedOut(request.label, this.#peer, timeout),
      cancel: () => {
        cancelled = true;
        if (sent) sent.destroy();
        else if (session) this.#sessions.stopWaiting(session);
        leave();
      },
    };
  }

  async defaultNamespace(): Promise<string> {
    return (await this.#loadTarget()).namespace;
  }

  close(): Promise<void> {
    this.#sessions.close();
    return Promise.resolve();
  }

  #send(
    session: Session,
    request: Outgoing,
    resolve: (response: TransportResponse) => void,
    fail: (error: unknown) => void,
  ): ClientRequest {
    const sent = open(session, request).on("error", fail);
    sent.on("response", (message) => {
      const { statusCode, headers } = message;
      if (statusCode === 401) this.#sessions.reject(session);
      if (headers.location) headers.location = fromApiRoot(headers.location, session.target);
      readResponse(message, request, (reply) => resolve(withoutCredentials(reply, session)), fail);
    });
    return sent.end(request.body);
  }

  /** A failure is not remembered, so a kubeconfig that appears later is found. */
  #loadTarget(): Promise<Target> {
    return (this.#target ??= loadTarget(this.#options).then(
      (target) => {
        this.#peer =
          target.url.origin + target.prefix + (target.proxy ? ` through the proxy ${target.proxy.host}` : "");
        this.#runsPlugin = Boolean(target.user.exec);
        return target;
      },
      (error: unknown) => {
        this.#target = undefined;
        throw error;
      },
    ));
  }
}

function open({ target, agent, headerList }: Session, { method, path, body, headers: own }: Outgoing): ClientRequest {
  // Given as a list, headers go straight to the wire.
  const headers = headerList.slice();
  for (const name in own) headers.push(name, own[name] as string);
  if (body !== undefined) headers.push("content-length", String(Buffer.byteLength(body)));
  if (method === "GET") headers.push("accept-encoding", "gzip");
  const { host, port, secure, prefix } = target;
  return (secure ? httpsRequest : httpRequest)({ agent, host, port, method, path: prefix + path, headers });
}

/** A gateway's error page may echo the request's headers, and error pages end up in messages. */
function withoutCredentials(response: TransportResponse, { headers }: Session): TransportResponse {
  const secret = response.status >= 300 ? String(headers.authorization).split(" ")[1] : undefined;
  // A toy token such as "test" would match ordinary words.
  return secret && secret.length >= 12 ? { ...response, body: response.body.replaceAll(secret, "***") } : response;
}

/** Spells a redirect within the server as a request's path is spelled. Any other stays absolute, and is not followed. */
function fromApiRoot(location: string, { url, prefix }: Target): string {
  if (!URL.canParse(location, url.href)) return location;
  const { origin, pathname, search, href } = new URL(location, url);
  if (origin !== url.origin) return href;
  // A server behind a gateway does not know the prefix, so its own redirects lack it.
  return (pathname.startsWith(`${prefix}/`) ? pathname.slice(prefix.length) : pathname) + search;
}
