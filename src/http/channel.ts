import type { ApiError } from "./api-error.js";
import { noReply, timedOut } from "./no-reply.js";
import { oversizedReply } from "./reply.js";
import type { Transport, TransportRequest, TransportResponse } from "./transport.js";

/** One request, as `Api` hands it to a channel. */
export interface Outgoing extends Omit<TransportRequest, "signal"> {
  /** Names the request in errors. */
  readonly label: string;
  readonly maxReplyBytes: number;
}

/** A request on its way. */
export interface Exchange {
  /** Rejects with an `ApiError`. */
  readonly response: Promise<TransportResponse>;
  /** Says what it was still waiting for. */
  timeoutError(timeout: number): ApiError;
  cancel(): void;
}

/** What `Api` sends through. Unlike a `Transport` it needs no `AbortSignal`, which is dear to make for each request. */
export interface Channel {
  start(request: Outgoing): Exchange;
  defaultNamespace(): Promise<string>;
  close(): Promise<void>;
}

/** The channel of a user's transport. */
export function transportChannel(transport: Transport): Channel {
  const peer = "the transport";
  async function send({ label, maxReplyBytes, ...request }: Outgoing, signal: AbortSignal): Promise<TransportResponse> {
    try {
      const response = await transport.request({ ...request, signal });
      if (Buffer.byteLength(response.body) > maxReplyBytes) throw oversizedReply(label, response.status, maxReplyBytes);
      return response;
    } catch (error) {
      throw noReply(label, peer, error);
    }
  }
  return {
    start(request) {
      const controller = new AbortController();
      return {
        response: send(request, controller.signal),
        timeoutError: (timeout) => timedOut(request.label, peer, timeout),
        cancel: () => controller.abort(),
      };
    },
    defaultNamespace: async () => (await transport.defaultNamespace?.()) ?? "default",
    close: async () => transport.close?.(),
  };
}
