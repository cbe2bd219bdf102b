import { readFileSync } from "node:fs";
import { Agent, request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import type { Json } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { ApiError } from "../../http/api-error.js";
import { readReply } from "../../http/reply.js";
import type { Transport, TransportRequest, TransportResponse, TransportStream } from "../../http/transport.js";

export interface Login {
  readonly url: string;
  readonly token: string;
  /** The server writes this file as it starts. */
  readonly caFile: string;
}

const MAX_CONNECTIONS = 64;

/** The transport to a control plane on loopback. */
export class AdminClient implements Transport {
  readonly #login: Login;
  readonly #requests = new Agent({ keepAlive: true, maxSockets: MAX_CONNECTIONS });
  /** A stream holds its connection, so streams do not count against the limit. */
  readonly #streams = new Agent();
  #ca: Buffer | undefined;

  constructor(login: Login) {
    this.#login = login;
  }

  async request(request: TransportRequest): Promise<TransportResponse> {
    const response = await this.#open(request, this.#requests);
    return { ...response, body: await text(response.body) };
  }

  stream(request: TransportRequest): Promise<TransportStream> {
    return this.#open(request, this.#streams);
  }

  disconnect(): void {
    this.#requests.destroy();
    this.#streams.destroy();
  }

  #open({ method, path, headers, body, signal }: TransportRequest, agent: Agent): Promise<TransportStream> {
    const { url, token, caFile } = this.#login;
    const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
    const allHeaders = { "user-agent": "gen-applyconfig", ...headers, ...length, authorization: `Bearer ${token}` };
    return new Promise((resolve, reject) => {
      const ca = this.#ca ?? readFileSync(caFile);
      httpsRequest(url, { method, path, headers: allHeaders, agent, ca, signal }, (response) => {
        // Only a handshake shows that the file was read whole.
        this.#ca = ca;
        resolve({ status: response.statusCode ?? 0, headers: response.headers, body: response });
      })
        .on("error", reject)
        .end(body);
    });
  }
}

/** One request in JSON. A refusal is returned, not thrown. */
export async function sendJson(
  transport: Transport,
  method: TransportRequest["method"],
  path: string,
  body?: Json,
): Promise<Json | ApiError> {
  const response = await transport.request({
    method,
    path,
    headers: { "content-type": "application/json" },
    body: body === undefined ? undefined : stringifyJson(body),
    signal: AbortSignal.timeout(90_000),
  });
  const reply = readReply(`${method} ${path}`, response);
  return reply instanceof ApiError ? reply : reply.body;
}
