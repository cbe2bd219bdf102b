import { request as httpRequest, type ClientRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import type { ApiError } from "./api-error.js";
import type { Channel, Exchange, Outgoing } from "./channel.js";
import { loadTarget, type Target } from "./kubeconfig/target.js";
import { credentialsFailed } from "./credentials/credentials-failed.js";
import { noReply, timedOut } from "./no-reply.js";
import type { ApiOptions } from "./options.js";
import { readResponse } from "./read-response.js";
import { Sessions, type Session } from "./sessions.js";
import type { TransportResponse } from "./transport.js";

/** The built-in way to a server: Node's HTTP client, set up from a kubeconfig on first use. */
export class HttpChannel implements Channel {
  #peer = "the API server";
  #runsPlugin = false;
  readonly #options: ApiOptions;
  readonly #sessions = new Sessions(() => this.#loadTarget());
  #target: Promise<Target> | undefined;

  constructor(options: ApiOptions) {
    this.#options = options;
  }

  start(request: Outgoing): Exchange {
    let sent: ClientRequest | undefined;
    let cancelled = false;
    const session = this.#sessions.current();
    const response = new Promise<TransportResponse>((resolve, reject) => {
      const fail = (error: unknown): void => reject(noReply(request.label, this.#peer, error));
      const send = (session: Session): void => {
        if (cancelled) return;
        sent = open(session, request).on("error", fail);
        sent.on("response", (message) => {
          if (message.statusCode === 401) this.#sessions.reject(session);
          if (message.headers.location)
            message.headers.location = fromApiRoot(message.headers.location, session.target);
          readResponse(message, request, (reply) => resolve(withoutCredentials(reply, session)), reject);
        });
        sent.end(request.body);
      };
      session.then(send).catch(fail);
    });
    const cancel = (): void => {
      cancelled = true;
      if (sent) sent.destroy();
      else this.#sessions.stopWaiting(session);
    };
    const timeoutError = (timeout: number): ApiError =>
      !sent && this.#runsPlugin
        ? credentialsFailed(`The kubeconfig's credential plugin gave no credentials within ${timeout} ms.`)
        : timedOut(request.label, this.#peer, timeout);
    return { response, timeoutError, cancel };
  }

  async defaultNamespace(): Promise<string> {
    return (await this.#loadTarget()).namespace;
  }

  close(): Promise<void> {
    this.#sessions.close();
    return Promise.resolve();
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
